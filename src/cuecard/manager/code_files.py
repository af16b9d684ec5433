"""Notices that the files which this process still has to import were replaced or removed."""

import asyncio
import os

import uvicorn

from cuecard import edge

# One file of ours, one of a library, and one of Python's.
_FILES = [module.__file__ or "" for module in (edge, uvicorn, asyncio)]


def _identity(path: str) -> tuple[int, int] | None:
    try:
        info = os.stat(path)
    except OSError:
        return None
    return info.st_ino, info.st_mtime_ns


_AT_START = [_identity(path) for path in _FILES]


def code_was_replaced() -> bool:
    return [_identity(path) for path in _FILES] != _AT_START
