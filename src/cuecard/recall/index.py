"""Opens the index file and keeps it up to date with the store.

All of it can be rebuilt from the store, so a bad one is thrown away.
"""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cuecard.cards.store import CardStore
from cuecard.edge.files import remove
from cuecard.errors import UnavailableError
from cuecard.recall.keywords import Keywords, NewEntry, entry_for, is_recallable, text_of
from cuecard.storage.database import Database
from cuecard.storage.faults import is_corruption
from cuecard.storage.opening import MIGRATIONS, open_database

if TYPE_CHECKING:
    from cuecard.recall.encoder import Encoder
    from cuecard.recall.vectors import Vectors

log = logging.getLogger(__name__)

_DRAIN_S = 0.5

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


class BadIndexError(UnavailableError):
    """The index is damaged or belongs to another store. Its next user finds an empty one."""

    def __init__(self) -> None:
        super().__init__("The search index is being rebuilt. Try again in a moment.")


class Index:
    """An open index: its keywords, its vectors, and how far it has followed the store."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.keywords = Keywords(database)
        self.vectors: Vectors | None = None
        self.writing = threading.Lock()
        """Held for one batch, and never while giving way."""
        self.unmerged = 0
        """Changes indexed since the postings were last merged."""
        self.position = int(self.meta("position"))
        self.store_id = self.meta("store_id")

    def meta(self, name: str) -> str:
        return str(self.database.value("SELECT value FROM meta WHERE name = ?", (name,)))

    def set_meta(self, name: str, value: str | int) -> None:
        self.database.execute("UPDATE meta SET value = ? WHERE name = ?", (value, name))

    def count_unembedded(self) -> int:
        return int(self.database.value("SELECT count(*) FROM unembedded"))

    def scrub(self) -> None:
        with self.writing:
            self.keywords.compact()
            # Moving rows between pages can leave copies that `secure_delete` never sees.
            self.database.rows("VACUUM")
            self.database.scrub()


class IndexFile:
    """Opens the index on first use, and replaces a bad one once no thread is using it."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._index: Index | None = None
        self._users = 0
        self._bad = False
        self._closed = False
        self._changed = threading.Condition()

    @contextmanager
    def use(self) -> Iterator[Index]:
        index = self._enter()
        try:
            yield index
        except BadIndexError:
            self._bad = True
            raise
        except sqlite3.DatabaseError as error:
            if not is_corruption(error) and not isinstance(error, sqlite3.IntegrityError):
                raise
            log.error("Rebuilding the index: %s", error)
            self._bad = True
            raise BadIndexError from error
        finally:
            with self._changed:
                self._users -= 1
                if not self._users:
                    self._release()
                    self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            if not self._users:
                self._release()

    def _enter(self) -> Index:
        with self._changed:
            if not self._changed.wait_for(lambda: not self._bad, _DRAIN_S):
                raise BadIndexError
            if self._index is None:
                try:
                    self._index = self._open()
                except (UnavailableError, sqlite3.DatabaseError, ValueError) as error:
                    log.error("Rebuilding the index: %s", error)
                    self._delete()
                    self._index = self._open()
            self._users += 1
            return self._index

    def _open(self) -> Index:
        database = open_database(self._path, MIGRATIONS / "index")
        try:
            return Index(database)
        except BaseException:
            database.close()
            raise

    def _release(self) -> None:
        if self._index and (self._bad or self._closed):
            self._index.database.close()
            self._index = None
        if self._bad:
            self._bad = False
            self._delete()

    def _delete(self) -> None:
        for suffix in ("-wal", "-shm", ""):
            remove(self._path + suffix)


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

    def needs_merge(self) -> bool:
        return self._index.unmerged >= _CHANGES_PER_MERGE

    def merge_postings(self) -> None:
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
