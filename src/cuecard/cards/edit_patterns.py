"""Tries thousands of `on_edit` matches on an edit, in one pass over its text."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any, Generic, TypeVar

import re2

from cuecard.cards.globs import Glob, path_keys, split_exclusions
from cuecard.cards.worktree import compiled
from cuecard.schema.cards import EditMatch
from cuecard.schema.events import Addition

Found = TypeVar("Found")

_ANY_FILE = ""
_SET_BYTES = 64 << 20


class EditIndex(Generic[Found]):
    """Groups edit matches by glob, and files each group under one of the glob's keys."""

    def __init__(self) -> None:
        self._groups: dict[str, _Group[Found]] = {}
        self._by_key: dict[str | None, list[_Group[Found]]] = {}
        self._globs_of: dict[str, set[str]] = {}

    def __bool__(self) -> bool:
        return bool(self._globs_of)

    def add(self, card_id: str, edit: EditMatch, found: Found) -> None:
        for text in split_exclusions(edit.files)[0] or [_ANY_FILE]:
            if text not in self._groups:
                group = self._groups[text] = _Group(Glob(text) if text else None)
                keys = group.glob.keys if group.glob else []
                key = min(keys, key=lambda k: len(self._by_key.get(k, ())), default=None)
                self._by_key.setdefault(key, []).append(group)
            self._groups[text].add(card_id, edit, found)
            self._globs_of.setdefault(card_id, set()).add(text)

    def remove(self, card_id: str) -> None:
        for text in self._globs_of.pop(card_id, ()):
            self._groups[text].remove(card_id)

    def find(self, addition: Addition, relative: str | None) -> Iterator[Found]:
        """Yield what fires. `relative` is the path in the project, or None if it is outside."""
        whole = addition.path.replace("\\", "/").lstrip("/")
        text = addition.text.encode("utf-8", "replace")
        for key in (*(self._by_key.keys() & path_keys(whole)), None):
            for group in self._by_key.get(key, ()):
                if group.glob.covers(relative, whole) if group.glob else relative is not None:
                    yield from group.find(text, addition.is_new)


class _Group(Generic[Found]):
    """The matches that share a glob, by their pattern."""

    def __init__(self, glob: Glob | None) -> None:
        self.glob = glob
        self._entries: dict[str, list[tuple[str, bool, Found]]] = {}

    def add(self, card_id: str, edit: EditMatch, found: Found) -> None:
        self._entries.setdefault(edit.adds, []).append((card_id, edit.new_file, found))
        self.__dict__.pop("_patterns", None)

    def remove(self, card_id: str) -> None:
        kept = ((adds, [e for e in es if e[0] != card_id]) for adds, es in self._entries.items())
        self._entries = {adds: entries for adds, entries in kept if entries}
        self.__dict__.pop("_patterns", None)

    @cached_property
    def _patterns(self) -> "_Patterns":
        return _Patterns(tuple(filter(None, self._entries)))

    def find(self, text: bytes, is_new: bool) -> Iterator[Found]:
        for adds in ("", *self._patterns.found_in(text)):
            entries = self._entries.get(adds, ())
            yield from (found for _, needs_new, found in entries if is_new or not needs_new)


class _Patterns:
    """RE2 patterns that are searched for together."""

    def __init__(self, patterns: tuple[str, ...]) -> None:
        self._patterns = patterns
        self._set = _set_of(patterns) if len(patterns) > 4 else None

    def found_in(self, text: bytes) -> list[str]:
        if not text:
            return []
        # A set that runs out of memory finds nothing, not even its last, empty pattern.
        if self._set and (found := self._set.Match(text)):
            return [self._patterns[at] for at in sorted(found)[:-1]]
        return [pattern for pattern in self._patterns if _search(pattern, text)]


def _search(pattern: str, text: bytes) -> bool:
    try:
        return compiled(pattern).search(text) is not None
    except re2.error:
        return False


@lru_cache(maxsize=16)
def _set_of(patterns: tuple[str, ...]) -> Any:
    """Return the patterns and an empty one as an RE2 set, or None if it cannot be built."""
    options = re2.Options()
    options.log_errors = False
    options.max_mem = _SET_BYTES
    together = re2.Set.SearchSet(options)
    try:
        for pattern in (*patterns, ""):
            together.Add(f"(?m){pattern}".encode("utf-8", "replace"))
        together.Compile()
    except re2.error:
        return None
    return together
