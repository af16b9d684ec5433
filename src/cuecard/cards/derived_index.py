"""Finds the cards whose derived matches fire on a command or an edit."""

import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cachetools import LRUCache

from cuecard.cards.command_patterns import CommandPattern, command_keys
from cuecard.cards.derivation import Derived, derive
from cuecard.cards.edit_patterns import EditIndex
from cuecard.cards.globs import glob_of
from cuecard.cards.matches import KeyedIndex, path_in
from cuecard.cards.store import CardStore, Standing
from cuecard.schema.events import Addition
from cuecard.shell.commands import Command
from cuecard.shell.jobs import job_of

MOST_CARDS = 500
"""For each shelf: its rules, then its newest cards. Among more, no match is obvious."""
_BATCH = 20
_BULK_CHANGES = 200
_BULK_PAUSE_S = 5

_CANDIDATES = """
    SELECT id, change FROM (
        SELECT id, change FROM cards INDEXED BY cards_by_standing
        WHERE shelf = ?1 AND standing NOT IN (0, 1) AND standing >= ?2 AND NOT has_matches LIMIT ?3
    ) UNION ALL SELECT id, change FROM (
        SELECT id, change FROM cards INDEXED BY cards_by_time
        WHERE shelf = ?1 AND status = 'active' AND kind = 'learning' AND NOT has_matches
        ORDER BY updated_at DESC LIMIT ?3
    )
"""


@dataclass(frozen=True, slots=True)
class Fired:
    card_id: str
    match: Derived
    order: int
    """Earlier cards go first among equals, since a page starts with what is general."""


class _Shelf:
    def __init__(self) -> None:
        self.commands = KeyedIndex[CommandPattern, Fired]()
        self.purposes = KeyedIndex[str, Fired]()
        self.edits = EditIndex[Fired]()
        self.changes: dict[str, int] = {}
        """The change number of each card that is in the index or is due to be."""
        self.due: list[str] = []
        self.as_of = -1
        self.listed_at = 0.0

    def add(self, card_id: str, matches: list[Derived]) -> None:
        for match in matches:
            fired = Fired(card_id, match, self.changes[card_id])
            if match.edit:
                self.edits.add(card_id, match.edit, fired)
            elif match.purpose:
                self.purposes.add(card_id, match.purpose, [match.purpose], fired)
            else:
                pattern = CommandPattern.of(match.command)
                self.commands.add(card_id, pattern, pattern.keys, fired)

    def remove(self, card_id: str) -> None:
        for index in (self.commands, self.purposes, self.edits):
            index.remove(card_id)


class DerivedMatcher:
    """Derives matches as they are needed, a few cards at a time, and follows the store."""

    def __init__(self, cards: CardStore) -> None:
        self._cards = cards
        self._lock = threading.Lock()
        self._shelves: LRUCache[str, _Shelf] = LRUCache(16)

    def find(
        self,
        shelves: Sequence[str],
        root: str,
        commands: Sequence[Command],
        additions: Sequence[Addition],
        deadline: float,
    ) -> list[Fired]:
        """Return all that fires. Cards not derived by `deadline` wait for a later call."""
        with self._lock:
            loaded = [self._shelf(name, deadline) for name in shelves]
            return [fired for shelf in loaded for fired in _fired(shelf, root, commands, additions)]

    def _shelf(self, name: str, deadline: float) -> _Shelf:
        shelf = self._shelves.setdefault(name, _Shelf())
        latest, now = self._cards.last_change, time.monotonic()
        # While an import runs, the newest cards are others at every call.
        is_busy = latest - shelf.as_of > _BULK_CHANGES and now - shelf.listed_at < _BULK_PAUSE_S
        if latest != shelf.as_of and not (is_busy and shelf.due):
            self._list(name, shelf)
            shelf.as_of, shelf.listed_at = latest, now
        elif is_busy:
            return shelf
        while shelf.due and time.monotonic() < deadline:
            batch, shelf.due = shelf.due[:_BATCH], shelf.due[_BATCH:]
            for card in self._cards.get_many(batch).values():
                shelf.add(card.id, derive(card))
        return shelf

    def _list(self, name: str, shelf: _Shelf) -> None:
        rows = self._cards.database.rows(_CANDIDATES, (name, Standing.ALWAYS, MOST_CARDS))
        wanted: dict[str, int] = dict(map(tuple, rows))
        for card_id, change in shelf.changes.items():
            if wanted.get(card_id) != change:
                shelf.remove(card_id)
        due = set(shelf.due)
        shelf.due = [id for id in wanted if id in due or shelf.changes.get(id) != wanted[id]]
        shelf.changes = wanted


def _fired(
    shelf: _Shelf, root: str, commands: Sequence[Command], additions: Sequence[Addition]
) -> Iterator[Fired]:
    for pattern, fired in shelf.commands.candidates(command_keys(commands)):
        if pattern.matches(commands):
            yield fired
    purposes = {job_of(command).purpose for command in commands} if shelf.purposes else set()
    yield from (fired for _, fired in shelf.purposes.candidates(purposes))
    for addition in additions if shelf.edits else ():
        if (path := path_in(root, addition.path)) is not None:
            for fired in shelf.edits.find(addition, path):
                is_left_out = any(glob_of(text).matches(path) for text in fired.match.not_in)
                if path.startswith(fired.match.folder) and not is_left_out:
                    yield fired
