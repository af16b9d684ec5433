"""One SQLite file, shared by the manager's threads."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Parameters = Sequence[Any] | Mapping[str, Any]

IN_LIST = "IN (SELECT value FROM json_each(?))"
"""Takes one JSON array, because SQLite limits the number of parameters."""

_BUSY_TIMEOUT_S = 5


class Database:
    """Each thread reads through its own connection. Writers take turns."""

    def __init__(self, path: str | Path, *, durable: bool) -> None:
        self.path = Path(path)
        self._durable = durable
        self._local = threading.local()
        self._connections: dict[threading.Thread, sqlite3.Connection] = {}
        self._registry = threading.Lock()
        self._writer = threading.RLock()
        self._callbacks: list[Callable[[], object]] = []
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
        with self.write() as connection:
            return connection.execute(sql, parameters).rowcount

    @contextmanager
    def write(self, *, flush: bool = True) -> Iterator[sqlite3.Connection]:
        """A transaction; a nested one joins the outer one. `flush=False` skips the disk wait."""
        connection = self.connection
        with self._writer:
            if connection.in_transaction:
                yield connection
                return
            if self._durable:
                connection.execute(f"PRAGMA synchronous = {'FULL' if flush else 'NORMAL'}")
            connection.execute("BEGIN IMMEDIATE")
            try:
                yield connection
                connection.commit()
            except BaseException:
                connection.rollback()
                raise
            finally:
                callbacks, self._callbacks = self._callbacks, []
        for callback in callbacks:
            callback()

    def after_commit(self, callback: Callable[[], object]) -> None:
        """Call this inside `write`. The callback runs once, and only if the transaction commits."""
        if callback not in self._callbacks:
            self._callbacks.append(callback)

    def scrub(self) -> None:
        """Give free pages back and empty the journal, so that deleted text is in neither."""
        with self._writer:
            # `execute` would stop after the first page.
            self.connection.executescript("PRAGMA incremental_vacuum")
            self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._writer, self._registry:
            for connection in self._connections.values():
                connection.close()
            self._connections.clear()

    @property
    def connection(self) -> sqlite3.Connection:
        connection: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            connection = self._local.connection = self._connect()
        return connection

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
