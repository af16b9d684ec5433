"""Recognises a folder after it has been moved."""

import ctypes
import os
import struct
import sys
from functools import cache
from typing import Any

_AT_FDCWD, _STATX_BTIME, _STATX_SIZE, _BTIME_OFFSET = -100, 0x800, 256, 80


def folder_mark(path: str) -> str:
    """Return a mark that survives a move of the folder, or "" if there is none.

    It is the inode and the time of birth, because a new folder often gets a deleted one's inode.
    """
    try:
        info = os.stat(path)
    except OSError:
        return ""
    born = getattr(info, "st_birthtime", None) or _linux_birth(path)
    if not born:
        try:
            # Git writes this file once, so its time is the repository's birth.
            born = os.stat(os.path.join(path, ".git", "description")).st_mtime_ns
        except OSError:
            return ""
    return f"{info.st_ino}:{born}"


def _linux_birth(path: str) -> int | None:
    statx = _statx()
    result = ctypes.create_string_buffer(_STATX_SIZE)
    if not statx or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, result) != 0:
        return None
    if not struct.unpack_from("I", result)[0] & _STATX_BTIME:
        return None
    seconds, nanoseconds = struct.unpack_from("qI", result, _BTIME_OFFSET)
    return int(seconds * 10**9 + nanoseconds)


@cache
def _statx() -> Any:
    return getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None
