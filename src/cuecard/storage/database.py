"""One SQLite file, shared by the manager's threads.

Writers take turns. A thread that answers a hook sets `Database.deadline`, and then never waits
past it: `write` gives up with a `BusyError`, and `write_or_defer` leaves the write to a background
thread, which commits it before any write that is asked for later.
"""

import logging
import math
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from cuecard.errors import UnavailableError
from cuecard.storage.faults import is_locked

log = logging.getLogger(__name__)

T = TypeVar("T")
Parameters = Sequence[Any] | Mapping[str, Any]

IN_LIST = "IN (SELECT value FROM json_each(?))"
"""Takes one JSON array, because SQLite limits the number of parameters."""

_BUSY_TIMEOUT_S = 5
# Long enough for an ordinary commit, so that a write is deferred only behind a long transaction.
_DEFER_AFTER_S = 0.05


class BusyError(UnavailableError):
    """The turn to write did not come in time, and nothing was written."""

    def __init__(self) -> None:
        super().__init__("The store is busy with a long write. Try again in a moment.")


class _ThreadState(threading.local):
    connection: sqlite3.Connection | None = None
    deadline = math.inf
    runs_deferred = False
    writer_holds = 0


class Database:
    """Reads through a connection for each thread, and writes one transaction at a time."""

    def __init__(self, path: str | Path, *, durable: bool) -> None:
        self.path = Path(path)
        self.changes = 0
        """Grows whenever this process commits a change."""
        self._durable = durable
        self._local = _ThreadState()
        self._connections: dict[threading.Thread, sqlite3.Connection] = {}
        self._registry = threading.Lock()
        self._writer = threading.RLock()
        # These two belong to the open transaction, and so to the thread that holds `_writer`.
        self._callbacks: list[Callable[[], object]] = []
        self._flush_wanted = False
        self._deferred: dict[Hashable, Callable[[], object]] = {}
        self._deferred_done: Future[None] | None = None
        self._deferred_lock = threading.Lock()
        self._background = ThreadPoolExecutor(1, thread_name_prefix="deferred-writes")
        # SQLite gives its journal files the permissions of this one.
        if not self.path.exists():
            os.close(os.open(self.path, os.O_CREAT | os.O_RDWR, 0o600))

    def rows(self, sql: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        return self.connection.execute(sql, parameters).fetchall()

    def row(self, sql: str, parameters: Parameters = ()) -> sqlite3.Row | None:
        rows = self.rows(sql, parameters)
        return rows[0] if rows else None

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        row = self.row(sql, parameters)
        return row[0] if row else None

    def execute(self, sql: str, parameters: Parameters = ()) -> int:
        """Write with one statement, and return how many rows it changed."""
        if self.connection.in_transaction:
            return self.connection.execute(sql, parameters).rowcount
        with self.write() as connection:
            return connection.execute(sql, parameters).rowcount

    @contextmanager
    def write(self, *, flush: bool = True) -> Iterator[sqlite3.Connection]:
        """Open a transaction, or a savepoint inside the one that this thread has open.

        `flush=False` skips the wait for the disk, unless a nested `write` asks for it.
        """
        connection = self.connection
        if connection.in_transaction:
            with self._savepoint(flush):
                yield connection
        else:
            self._begin(flush, self._patience())
            with self._committing(flush):
                yield connection

    def write_or_defer(
        self, action: Callable[[], T], *, key: Hashable = None, flush: bool = True
    ) -> T | None:
        """Run `action` in a transaction and return its result, or defer it and return None.

        It is deferred only under a `deadline`, when the store is busy. A crash can lose it then,
        so nobody may be told that it is saved. Of deferred actions with one `key`, one runs.
        """
        if self._local.deadline == math.inf or self.connection.in_transaction:
            with self.write(flush=flush):
                return action()
        try:
            self._begin(flush, 0 if self._deferred else min(self._patience(), _DEFER_AFTER_S))
        except BusyError:
            with self._deferred_lock:
                self._deferred.setdefault(key or object(), action)
                self._deferred_done = self._background.submit(self._run_deferred)
            return None
        with self._committing(flush):
            return action()

    @contextmanager
    def deadline(self, deadline: float) -> Iterator[None]:
        """Keep this thread's writes from waiting past `deadline`, which is on `time.monotonic`."""
        before, self._local.deadline = self._local.deadline, deadline
        try:
            yield
        finally:
            self._local.deadline = before

    def after_commit(self, callback: Callable[[], object]) -> None:
        """Have `callback` run once, after the transaction that this thread has open commits."""
        if callback not in self._callbacks:
            self._callbacks.append(callback)

    def scrub(self) -> None:
        """Give free pages back and empty the journal, so that deleted text is in neither."""
        with self._writer:
            # `execute` would stop after the first page.
            self.connection.executescript("PRAGMA incremental_vacuum")
            self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """Finish the deferred writes, and close every thread's connection."""
        self._background.shutdown()
        with self._writer, self._registry:
            for connection in self._connections.values():
                connection.close()
            self._connections.clear()

    @property
    def connection(self) -> sqlite3.Connection:
        if self._local.connection is None:
            self._local.connection = self._connect()
        return self._local.connection

    def _patience(self) -> float:
        """Return how long this thread may wait: half its time, so that it can still answer."""
        return max(self._local.deadline - time.monotonic(), 0) / 2

    def _begin(self, flush: bool, patience: float) -> None:
        """Take the writer's lock and begin a transaction, or raise `BusyError`."""
        give_up = time.monotonic() + min(patience, threading.TIMEOUT_MAX)

        def time_left() -> float:
            return min(max(give_up - time.monotonic(), 0), threading.TIMEOUT_MAX)

        # The deferred writes go first, unless they would be waiting for this very thread.
        blocks_them = self._local.runs_deferred or self._local.writer_holds
        earlier = None if blocks_them else self._deferred_done
        if earlier and not earlier.done() and wait([earlier], time_left()).not_done:
            raise BusyError
        if not self._writer.acquire(timeout=time_left()):
            raise BusyError
        try:
            if self._durable:
                self.connection.execute(f"PRAGMA synchronous = {'FULL' if flush else 'NORMAL'}")
            self._lock_file(time_left())
        except BaseException:
            self._writer.release()
            raise
        self._local.writer_holds += 1

    def _lock_file(self, patience: float) -> None:
        """Begin the transaction in SQLite, where another program may hold the file's lock."""
        connection = self.connection
        if patience >= _BUSY_TIMEOUT_S:
            connection.execute("BEGIN IMMEDIATE")
            return
        connection.execute(f"PRAGMA busy_timeout = {int(patience * 1000)}")
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if is_locked(error):
                raise BusyError from error
            raise
        finally:
            connection.execute(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_S * 1000}")

    @contextmanager
    def _committing(self, flush: bool) -> Iterator[None]:
        """End the transaction that `_begin` began, free the lock, and then run the callbacks."""
        before = self.connection.total_changes
        try:
            yield
            self.connection.commit()
            self.changes += self.connection.total_changes != before
            if self._durable and self._flush_wanted and not flush:
                # SQLite's own setting cannot be changed inside a transaction.
                with open(f"{self.path}-wal", "r+b") as journal:
                    os.fsync(journal.fileno())
        except BaseException:
            self.connection.rollback()
            raise
        finally:
            callbacks, self._callbacks, self._flush_wanted = self._callbacks, [], False
            self._local.writer_holds -= 1
            self._writer.release()
        for callback in callbacks:
            callback()

    @contextmanager
    def _savepoint(self, flush: bool) -> Iterator[None]:
        connection, callbacks = self.connection, len(self._callbacks)
        connection.execute("SAVEPOINT nested")
        try:
            yield
            self._flush_wanted |= flush
        except BaseException:
            del self._callbacks[callbacks:]
            # After a full disk, say, SQLite has rolled back the whole transaction by itself.
            if connection.in_transaction:
                connection.execute("ROLLBACK TO nested")
            raise
        finally:
            if connection.in_transaction:
                connection.execute("RELEASE nested")

    def _run_deferred(self) -> None:
        self._local.runs_deferred = True
        with self._deferred_lock:
            waiting = list(self._deferred.items())
        for key, action in waiting:
            try:
                with self.write():
                    action()
            except Exception as error:
                log.exception("A deferred write failed")
                if is_locked(error):
                    # Each of the others would hold up every writer for as long, and fail too.
                    with self._deferred_lock:
                        self._deferred.clear()
                    return
            with self._deferred_lock:
                del self._deferred[key]

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, timeout=_BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
        )
        with self._registry:
            for ended in [thread for thread in self._connections if not thread.is_alive()]:
                self._connections.pop(ended).close()
            self._connections[threading.current_thread()] = connection
        connection.row_factory = sqlite3.Row
        connection.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
            "PRAGMA cache_size = -1000; PRAGMA journal_size_limit = 4194304;"
        )
        return connection
