"""Brings the index up to date with the store, a batch at a time, from any thread."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from cuecard.cards.store import CardStore
from cuecard.recall.entries import NewEntry, entry_for, is_recallable, text_of
from cuecard.recall.index import BadIndexError, Index

if TYPE_CHECKING:
    from cuecard.recall.encoder import Encoder

Pause = Callable[[], object]

_CHANGES_PER_READ = 50
_CHANGES_PER_WRITE = 500
_CHANGES_PER_MERGE = 2000
_LONGEST_PREPARATION_S = 0.1
# What a search does itself, so that a card just stored is found.
_INLINE_CHANGES = 50
_INLINE_ATTEMPTS = 3
_INLINE_VECTORS = 3
_INLINE_WAIT_S = 0.1


class Indexer:
    """Brings the index up to date with the store, a batch at a time, from any thread."""

    def __init__(self, index: Index, cards: CardStore) -> None:
        self._index = index
        self._cards = cards

    def backlog(self) -> int:
        """Return how many changes of the store the keywords lack."""
        index = self._index
        position = index.position  # Read first: another thread may be advancing both.
        behind = self._cards.last_change - position
        if behind < 0 or (position and index.store_id != self._cards.store_id):
            raise BadIndexError
        return behind

    def catch_up_a_little(self) -> int:
        """Index a small backlog now, leave a large one, and return how many changes remain."""
        behind = self.backlog()
        if 0 < behind <= _INLINE_CHANGES:
            goal = self._cards.last_change
            for _ in range(_INLINE_ATTEMPTS):
                if self._index.position < goal:
                    self.index_keywords(_no_pause, _INLINE_WAIT_S, _INLINE_CHANGES)
            behind = max(goal - self._index.position, 0)
        vectors = self._index.vectors
        if vectors and 0 < len(vectors.wanted(_INLINE_VECTORS + 1)) <= _INLINE_VECTORS:
            self.embed(_INLINE_VECTORS, _no_pause, _INLINE_WAIT_S)
        return behind

    def index_keywords(
        self, pause: Pause, wait: float = -1, limit: int = _CHANGES_PER_WRITE
    ) -> bool:
        """Index one batch of changes.

        Return False if there were none, or no turn to write came within `wait`.
        """
        index = self._index
        if not self.backlog():
            return False
        start = position = index.position
        deadline = time.monotonic() + _LONGEST_PREPARATION_S
        ids: dict[str, None] = {}
        entries: dict[str, NewEntry] = {}
        while len(ids) < limit and (not ids or time.monotonic() < deadline):
            last = self._cards.last_change
            changes = self._cards.changes_after(position, _CHANGES_PER_READ)
            if not changes:
                position = max(position, last)
                break
            for change in changes:
                pause()
                ids[change.id], position = None, change.number
                entries.pop(change.id, None)
                if change.card and is_recallable(change.card):
                    entries[change.id] = entry_for(change.number, change.card)
        if not index.writing.acquire(timeout=wait):
            return False
        try:
            if index.position == start:  # Otherwise another thread got there first.
                store_id = self._cards.store_id
                with index.database.write():
                    gone = index.keywords.replace(list(ids), list(entries.values()))
                    index.set_meta("position", position)
                    index.set_meta("store_id", store_id)
                if index.vectors:
                    index.vectors.forget(gone)
                index.store_id, index.position = store_id, position
                index.unmerged += len(ids)
        finally:
            index.writing.release()
        return True

    def is_untidy(self) -> bool:
        return self._index.unmerged >= _CHANGES_PER_MERGE

    def tidy(self) -> None:
        """Do one step of merging the postings after a bulk of changes."""
        index = self._index
        with index.writing:
            if not index.keywords.merge_a_little():
                index.unmerged = 0

    def embed(self, limit: int, pause: Pause, wait: float = -1) -> bool:
        """Embed one batch of entries.

        Return False if there were none, or no turn to write came within `wait`.
        """
        index, vectors = self._index, self._index.vectors
        if not vectors or not (entries := index.keywords.entries(vectors.wanted(limit))):
            return False
        cards = self._cards.get_many(entry.id for entry in entries)
        embedded = []
        for entry in entries:
            pause()
            # A card that is gone or edited loses this entry with the next batch of keywords.
            card = cards.get(entry.id)
            embedded.append((entry, vectors.encoder.embed(text_of(card) if card else "")))
        if not index.writing.acquire(timeout=wait):
            return False
        try:
            if index.vectors is vectors:
                vectors.put(embedded)
        finally:
            index.writing.release()
        return True

    def use_model(self, encoder: "Encoder | None", pause: Pause) -> None:
        """Load the vectors that this model made, or drop those of another."""
        index = self._index
        if encoder is (index.vectors.encoder if index.vectors else None):
            return
        with index.writing:
            index.vectors = None
        if encoder is None:
            return
        from cuecard.recall.vectors import Vectors

        if index.meta("model") != encoder.identity:
            with index.writing, index.database.write() as connection:
                connection.execute("DELETE FROM vectors")
                connection.execute("INSERT OR IGNORE INTO unembedded SELECT number FROM entries")
                index.set_meta("model", encoder.identity)
        vectors = Vectors(index.database, encoder)
        try:
            # A vector whose entry goes during this read stays in memory, and finds no entry.
            vectors.load(pause)
        except ValueError as error:
            raise BadIndexError from error
        with index.writing:
            index.vectors = vectors


def _no_pause() -> None:
    """Do nothing. Indexing inside a search must not pause for hooks."""
