"""Reads one end of a file that a host keeps, without ever failing or waiting."""

import json
import os
import stat

from cuecard.hosts.fields import Fields


def head(path: str, size: int) -> bytes:
    return _read(path, size, from_end=False)


def tail(path: str, size: int) -> bytes:
    return _read(path, size, from_end=True)


def entry(line: bytes) -> Fields:
    """Return a line of JSON, which is empty if the line was cut."""
    try:
        return Fields(json.loads(line))
    except (ValueError, RecursionError):
        return Fields(None)


def _read(path: str, size: int, *, from_end: bool) -> bytes:
    try:
        # Opening a pipe or a device could wait for ever.
        if not stat.S_ISREG((status := os.stat(path)).st_mode):
            return b""
        with open(path, "rb") as file:
            file.seek(max(0, status.st_size - size) if from_end else 0)
            return file.read(size)
    except OSError:
        return b""
