"""Keeps the manager's memory flat under glibc, which holds on to what large events have freed."""

import ctypes
import sys
from functools import cache
from typing import Any

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Otherwise each thread keeps a heap as large as the largest event that it has seen."""
    if libc := _glibc():
        libc.mallopt(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    if libc := _glibc():
        libc.malloc_trim(0)


@cache
def _glibc() -> Any:
    libc = ctypes.CDLL(None) if sys.platform == "linux" else None
    return libc if hasattr(libc, "malloc_trim") else None
