"""Erases rows from the copies of the store that Cuecard made by itself."""

import logging
import mmap
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from cuecard.edge.home import Home
from cuecard.storage.backups import automatic_backups
from cuecard.storage.faults import is_corruption
from cuecard.storage.opening import damaged_stores

log = logging.getLogger(__name__)

_ANCHOR_BYTES = 16
_TELLING_BYTES = 40
_SMALLEST_PAGE = 512
_PAGE_HEADER_BYTES = 4


def copies_of_store(home: Home) -> list[Path]:
    """Return the automatic backups, and the stores that were replaced or found damaged."""
    folder = Path(home.backups)
    set_aside = [*folder.glob("replaced-*.db"), *folder.glob("*.damaged-*Z")]
    return [*automatic_backups(folder), *set_aside, *damaged_stores(home)]


def read_from_copy(copy: Path, sql: str, parameter: str) -> list[str]:
    """Return the first column of a query's rows, or nothing if the copy cannot be read."""
    address = f"{copy.resolve().as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as connection:
        return [row[0] for row in connection.execute(sql, (parameter,))]
    return []


def erase_from_copy(copy: Path, deletion: str, parameter: str, texts: Sequence[bytes]) -> None:
    """Run a DELETE in a copy and leave no trace of the rows. The file keeps its date.

    In a damaged copy, which may still be someone's last way to other cards, `texts` are overwritten
    where they stand.
    """
    before = copy.stat()
    if ".damaged-" in copy.name or not _delete(copy, deletion, parameter):
        log.warning("%s is damaged, so purged text is overwritten in its bytes.", copy.name)
        for file in (copy, Path(f"{copy}-wal")):
            if file.exists() and file.stat().st_size:
                _overwrite(file, texts)
    os.utime(copy, ns=(before.st_atime_ns, before.st_mtime_ns))


def _delete(copy: Path, deletion: str, parameter: str) -> bool:
    """Return False if the copy is damaged."""
    try:
        with closing(sqlite3.connect(copy, isolation_level=None)) as connection:
            if not connection.execute(
                "SELECT 1 FROM sqlite_master WHERE name = 'cards'"
            ).fetchall():
                return False
            # A store that was replaced still has its journal, which this takes in and removes.
            connection.execute("PRAGMA journal_mode = DELETE")
            connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
            if connection.execute(deletion, (parameter,)).rowcount:
                connection.execute("VACUUM")
            return bool(connection.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    except sqlite3.DatabaseError as error:
        if is_corruption(error):
            return False
        raise


def _overwrite(file: Path, texts: Sequence[bytes]) -> None:
    with file.open("r+b") as opened, mmap.mmap(opened.fileno(), 0) as data:
        for start, end in {span for text in texts for span in _places(data, text)}:
            data[start:end] = b" " * (end - start)
        data.flush()


def _places(data: mmap.mmap, text: bytes) -> Iterator[tuple[int, int]]:
    """Yield where a text stands. A long one is spread over pages, so it is found piece by piece."""
    last = max(len(text) - _ANCHOR_BYTES, 0)
    for offset in {*range(0, last, max(_ANCHOR_BYTES, last // 200)), last}:
        anchor, found = text[offset : offset + _ANCHOR_BYTES], -1
        while (found := data.find(anchor, found + 1)) >= 0:
            origin = found - offset
            start = found - _alike(data[max(origin, 0) : found][::-1], text[:offset][::-1])
            end = found + _alike(data[found : origin + len(text)], text[offset:])
            is_whole = data[start - 1 : end + 1] == b'"%b"' % text
            is_cut = end % _SMALLEST_PAGE == 0 or start % _SMALLEST_PAGE == _PAGE_HEADER_BYTES
            if is_whole or is_cut or end - start >= _TELLING_BYTES:
                yield start, end
            found = end - 1


def _alike(first: bytes, second: bytes) -> int:
    """Return the length of the start that two byte strings share."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(first), len(second)))
