"""Finds the cards whose exact matches fire on a command, a file, an edit or an error."""

import heapq
import os
import threading
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Generic, Literal, TypeVar, get_args

import re2

from cuecard.cards.command_patterns import CommandPattern, command_keys
from cuecard.cards.edit_patterns import EditIndex
from cuecard.cards.error_patterns import ErrorPattern, Output
from cuecard.cards.globs import Glob, path_keys, split_exclusions
from cuecard.cards.store import CardStore
from cuecard.cards.worktree import compiled
from cuecard.errors import InvalidError
from cuecard.files import is_inside
from cuecard.schema.cards import Card, EditMatch
from cuecard.schema.events import Addition
from cuecard.shell import commands as shell
from cuecard.wordlists import word_set

_MAX_CATCH_UP = 200
_MOST_EDIT_MATCHES = 40
_TOO_COMMON = word_set("error errors e err failed failure fail fatal warning a the in line")

Pattern = TypeVar("Pattern")
Found = TypeVar("Found")
On = Literal["error", "command", "edit", "file"]
"""In the order of their urgency."""


@dataclass(frozen=True, slots=True)
class Matched:
    """A card that fired, and the match that made it."""

    card: Card
    on: On
    pattern: str
    weight: float = 0
    """Which goes first among those of one kind."""


@dataclass(frozen=True, slots=True)
class _Match:
    """One match of a card. The card itself is not kept, since feedback changes it unannounced."""

    card_id: str
    on: On
    pattern: str
    weight: float = 0
    excluded: Sequence[Glob] = ()

    def leaves_out(self, relative: str | None, path: str) -> bool:
        whole = path.replace("\\", "/").lstrip("/") if self.excluded else ""
        return any(glob.covers(relative, whole) for glob in self.excluded)


class KeyedIndex(Generic[Pattern, Found]):
    """Files each pattern under one of its keys, so that a cue tries only a few."""

    def __init__(self) -> None:
        self._buckets: dict[Hashable, list[tuple[str, Pattern, Found]]] = {}
        self._keys_of: dict[str, set[Hashable]] = {}

    def __bool__(self) -> bool:
        return bool(self._keys_of)

    def add(
        self, card_id: str, pattern: Pattern, keys: Collection[str | bytes], found: Found
    ) -> None:
        key = min(keys, key=lambda k: (len(self._buckets.get(k, ())), -len(k)), default=None)
        self._buckets.setdefault(key, []).append((card_id, pattern, found))
        self._keys_of.setdefault(card_id, set()).add(key)

    def remove(self, card_id: str) -> None:
        for key in self._keys_of.pop(card_id, ()):
            self._buckets[key] = [e for e in self._buckets[key] if e[0] != card_id]

    def candidates(self, keys: Collection[Hashable]) -> Iterator[tuple[Pattern, Found]]:
        for key in (*(self._buckets.keys() & keys), None):
            yield from (entry[1:] for entry in self._buckets.get(key, ()))


class _ShelfIndex:
    def __init__(self) -> None:
        self.commands = KeyedIndex[CommandPattern, _Match]()
        self.files = KeyedIndex[Glob, _Match]()
        self.errors = KeyedIndex[ErrorPattern, _Match]()
        self.edits = EditIndex[_Match]()

    def add(self, card: Card) -> None:
        if not may_fire(card):
            return
        for text in card.on_error:
            error = ErrorPattern.of(text, exact=card.fix is not None)
            self.errors.add(card.id, error, error.words, _Match(card.id, "error", text))
        for text in card.on_command:
            command = CommandPattern.of(text)
            self.commands.add(card.id, command, command.keys, _Match(card.id, "command", text))
        excluded = _excluded(card.on_file)
        for text in split_exclusions(card.on_file)[0]:
            glob = Glob(text)
            self.files.add(card.id, glob, glob.keys, _Match(card.id, "file", text, 0, excluded))
        for edit in card.on_edit:
            # A guard must never be crowded out, and a narrow match says more than a wide one.
            weight = 4 * card.guard + card.impact + (bool(edit.adds) or edit.new_file) / 100
            match = _Match(card.id, "edit", str(edit), weight, _excluded(edit.files))
            self.edits.add(card.id, edit, match)

    def remove(self, card_id: str) -> None:
        for index in (self.commands, self.files, self.errors, self.edits):
            index.remove(card_id)


def _excluded(patterns: list[str]) -> tuple[Glob, ...]:
    return tuple(map(Glob, split_exclusions(patterns)[1]))


class Matcher:
    """Keeps an index of each shelf's matches, and follows the store's changes."""

    def __init__(self, cards: CardStore) -> None:
        self._cards = cards
        self._lock = threading.Lock()
        self._shelves: dict[str, _ShelfIndex] = {}
        self._change = 0

    def find(
        self,
        shelves: Sequence[str],
        *,
        root: str,
        cwd: str,
        command: str = "",
        paths: Sequence[str] = (),
        output: str = "",
        additions: Sequence[Addition] = (),
    ) -> list[Matched]:
        """Return each card that fires, once: by the kind of its match, and then by impact."""
        with self._lock:
            self._catch_up()
            loaded = [self._shelf(name) for name in shelves]
            found = [
                *_on_error([s.errors for s in loaded if s.errors], command, output),
                *_on_command([s.commands for s in loaded if s.commands], command),
                *_on_edit([s.edits for s in loaded if s.edits], root, additions),
                *_on_file([s.files for s in loaded if s.files], root, cwd, command, paths),
            ]
        if not found:
            return []
        cards, now = self._cards.get_many({match.card_id for match in found}), self._cards.clock()
        first: dict[str, Matched] = {}
        for match in found:
            card = cards.get(match.card_id)
            if card and may_fire(card) and not card.has_expired(now):
                first.setdefault(
                    card.id, Matched(card, match.on, match.pattern, match.weight or card.impact)
                )
        order = get_args(On)
        return sorted(
            first.values(),
            key=lambda m: (order.index(m.on), -m.weight, -m.card.updated_at.timestamp()),
        )

    def _catch_up(self) -> None:
        latest = self._cards.last_change
        if latest == self._change:
            return
        if self._shelves and 0 < latest - self._change <= _MAX_CATCH_UP:
            for change in self._cards.changes_after(self._change, _MAX_CATCH_UP):
                for shelf in self._shelves.values():
                    shelf.remove(change.id)
                if change.card and change.shelf in self._shelves:
                    self._shelves[change.shelf].add(change.card)
        else:
            # After an import it is quicker to read only the cards that have matches.
            self._shelves.clear()
        self._change = latest

    def _shelf(self, name: str) -> _ShelfIndex:
        if name not in self._shelves:
            shelf = _ShelfIndex()
            for card in self._cards.with_matches(name):
                shelf.add(card)
            self._shelves[name] = shelf
        return self._shelves[name]


def may_fire(card: Card) -> bool:
    """Return True if the card's matches count. Capture delivers a fix until the user accepts it."""
    return card.status == "active" and not card.has_unaccepted_fix


def validate_matches(card: Card) -> None:
    """Refuse a match that could never fire, or that would fire on everything."""
    for text in card.on_command:
        parts = CommandPattern.of(text).parts
        if not any("".join((p.program, *p.options, *p.operands)).strip("*-") for p in parts):
            raise _refusal("on_command", text, "names no command. Give its words, as in 'git push'")
    if card.on_file and not split_exclusions(card.on_file)[0]:
        raise _refusal("on_file", card.on_file[0], "only leaves files out. Add the files that fit")
    for text in card.on_file:
        glob = Glob(text.removeprefix("!"))
        if not glob.text.strip("*?/."):
            raise _refusal("on_file", text, "fits every file. Narrow it, as in 'src/**/*.sql'")
        _validate_glob("on_file", text)
    for edit in card.on_edit:
        _validate_edit(edit)
    for text in card.on_error:
        lines = ErrorPattern.of(text).lines
        if all(not line.literals and set(line.signature.split()) <= _TOO_COMMON for line in lines):
            advice = "Paste the line that names the error"
            raise _refusal("on_error", text, f"has no words that tell it from others. {advice}")
    if card.guard and not (card.on_command or card.on_file or card.on_edit):
        advice = "Give the card a match on a command, an edit or a file."
        raise InvalidError(f"guard: it has nothing to stop. {advice}")


def _validate_glob(field: str, text: str) -> None:
    if len(text) > 500:
        raise _refusal(field, text, "is too long. A glob may have 500 characters")
    if ".." in Glob(text.removeprefix("!")).segments or "\n" in text:
        raise _refusal(field, text, "fits no file. Give a glob from the project's root")


def _validate_edit(edit: EditMatch) -> None:
    if not (edit.files or edit.adds or edit.new_file):
        raise InvalidError("on_edit: an entry is empty. Give `files`, `adds` or `new_file`.")
    for text in edit.files:
        _validate_glob("on_edit", text)
    try:
        compiled(edit.adds)
    except re2.error:
        problem = "is not a valid RE2 expression (there are no lookarounds or backreferences)"
        raise _refusal("on_edit", edit.adds, problem) from None


def _refusal(field: str, text: str, problem: str) -> InvalidError:
    return InvalidError(f"{field}: {text[:60]!r} {problem}.")


def _on_error(
    indexes: list[KeyedIndex[ErrorPattern, _Match]], command: str, text: str
) -> Iterator[_Match]:
    if not (indexes and text) or shell.displays_only(command):
        return
    output = Output(text)
    for index in indexes:
        for pattern, matched in index.candidates(output.words):
            if pattern.words <= output.words and pattern.matches(output):
                yield matched


def _on_command(indexes: list[KeyedIndex[CommandPattern, _Match]], text: str) -> Iterator[_Match]:
    commands = shell.read_to_the_end(text) if indexes else ()
    keys = command_keys(commands)
    for index in indexes:
        yield from (found for pattern, found in index.candidates(keys) if pattern.matches(commands))


def _on_edit(
    indexes: list[EditIndex[_Match]], root: str, additions: Sequence[Addition]
) -> list[_Match]:
    found: list[_Match] = []
    for addition in additions if indexes else ():
        relative = path_in(root, addition.path)
        for index in indexes:
            fired = index.find(addition, relative)
            found += (match for match in fired if not match.leaves_out(relative, addition.path))
    return heapq.nlargest(_MOST_EDIT_MATCHES, found, key=attrgetter("weight"))


def _on_file(
    indexes: list[KeyedIndex[Glob, _Match]], root: str, cwd: str, command: str, paths: Sequence[str]
) -> Iterator[_Match]:
    if not indexes:
        return
    # A host may name the worktree through a symbolic link.
    real_cwd = os.path.realpath(cwd) if not _relative_to(cwd, root) else cwd
    for given in {*map(os.path.normpath, paths), *shell.named_paths(command, real_cwd)}:
        relative = _relative_to(given, root)
        if relative is None and given in paths:
            relative = _relative_to(os.path.realpath(given), os.path.realpath(root))
        whole = given.replace(os.sep, "/").lstrip("/")
        keys = path_keys(whole)
        for index in indexes:
            for glob, matched in index.candidates(keys):
                if glob.covers(relative, whole) and not matched.leaves_out(relative, whole):
                    yield matched


def path_in(root: str, path: str) -> str | None:
    """Return a path from `root`, or None if it is outside, even with links resolved."""
    return _relative_to(path, root) or _relative_to(os.path.realpath(path), os.path.realpath(root))


def _relative_to(path: str, root: str) -> str | None:
    """Return the path from `root`, with `/`, or None if it is outside."""
    if not is_inside(path, root):
        return None
    return path.removeprefix(root).lstrip(os.sep).replace(os.sep, "/") or "."
