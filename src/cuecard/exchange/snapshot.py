"""Reads another tool's SQLite file without leaving a trace on it."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from cuecard.errors import InvalidError, UnavailableError
from cuecard.exchange.found import Fields, Reading

_JOURNALS = ("-wal", "-journal")
_TRIES = 5


def has_table(path: Path, table: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if file.read(16) != b"SQLite format 3\0":
            return False
    # The file alone nearly always tells, and saves copying a large database.
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(_as_is(path), uri=True)) as bare:
        if names := [row[0] for row in bare.execute("SELECT name FROM sqlite_master")]:
            return table in names
    with snapshot(path) as database:
        return bool(columns(database, table))


def columns(database: sqlite3.Connection, table: str) -> set[str]:
    return {row[0] for row in database.execute("SELECT name FROM pragma_table_info(?)", (table,))}


def rows(
    reading: Reading, database: sqlite3.Connection, table: str, condition: str = "1"
) -> Iterator[Fields]:
    """`table` and `condition` are ours, never the file's."""
    total = database.execute(f"SELECT count(*) FROM {table} WHERE {condition}").fetchone()[0]
    for number, row in enumerate(database.execute(f"SELECT * FROM {table} WHERE {condition}")):
        reading.share = number / total
        yield dict(row)


@contextmanager
def snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """Even a read-only connection writes to `-shm`, so a file with a journal is read as a copy."""
    with tempfile.TemporaryDirectory(prefix="cuecard-") as folder:
        has_journal = any(os.path.exists(f"{path}{suffix}") for suffix in _JOURNALS)
        uri = _copy(path, Path(folder)).as_uri() if has_journal else _as_is(path)
        try:
            with closing(sqlite3.connect(uri, uri=True)) as database:
                database.row_factory = sqlite3.Row
                database.text_factory = lambda data: data.decode("utf-8", "replace")
                database.execute("PRAGMA trusted_schema = OFF")
                yield database
        except sqlite3.DatabaseError as error:
            raise InvalidError(f"{path} cannot be read: {error}. Check the file.") from None


def _as_is(path: Path) -> str:
    """Opens without locks and without the journal, and never creates the file."""
    return f"{path.as_uri()}?mode=ro&immutable=1"


def _copy(path: Path, folder: Path) -> Path:
    for attempt in range(_TRIES):
        copy, before = folder / f"{attempt}.db", _state(path)
        try:
            for suffix in before:
                shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
        except FileNotFoundError:
            continue
        if _state(path) == before:
            return copy
    raise UnavailableError(f"{path} keeps changing. Stop the tool that uses it and try again.")


def _state(path: Path) -> dict[str, tuple[int, int]]:
    state = {}
    for suffix in ("", *_JOURNALS):
        try:
            info = os.stat(f"{path}{suffix}")
        except FileNotFoundError:
            continue
        state[suffix] = (info.st_mtime_ns, info.st_size)
    return state
