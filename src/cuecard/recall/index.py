"""The index file. All of it can be rebuilt from the store, so a bad one is thrown away."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cuecard.edge.files import remove
from cuecard.errors import UnavailableError
from cuecard.recall.keywords import Keywords
from cuecard.storage.database import Database
from cuecard.storage.faults import is_corruption
from cuecard.storage.migrate import MIGRATIONS
from cuecard.storage.opening import open_database

if TYPE_CHECKING:
    from cuecard.recall.vectors import Vectors

log = logging.getLogger(__name__)

_DRAIN_S = 0.5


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
