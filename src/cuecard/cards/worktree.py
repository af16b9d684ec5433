"""Reads a worktree for checks: nothing outside it, nothing that blocks, nothing read twice."""

import os
import stat
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache
from typing import Any, Generic, TypeVar

import re2
from cachetools import LRUCache

from cuecard.cards.globs import Glob
from cuecard.files import FileStamp, is_inside
from cuecard.wordlists import word_set

SKIPPED_FOLDERS = word_set(
    ".git .hg .svn node_modules .venv venv __pycache__ .tox .nox .mypy_cache .pytest_cache"
    " .ruff_cache .cache .next .gradle site-packages vendor target dist build"
)
_MAX_FILE_BYTES = 1 << 20
_MAX_CACHED = 50_000
# File times are coarse, so a file that has just changed may change again unnoticed.
_SETTLED_NS = 50_000_000

Value = TypeVar("Value")


class OutOfTimeError(Exception):
    pass


class _UntilChanged(Generic[Value]):
    """Remembers what was read from a file or folder, until that changes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._known: LRUCache[Hashable, tuple[FileStamp, Value]] = LRUCache(_MAX_CACHED)

    def get(self, key: Hashable, status: os.stat_result, read: Callable[[], Value]) -> Value:
        with self._lock:
            known = self._known.get(key)
        if known and known[0] == FileStamp.of(status):
            return known[1]
        value = read()
        if time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
            with self._lock:
                self._known[key] = FileStamp.of(status), value
        return value


class WorktreeReader:
    """Finds and searches a worktree's files. Threads may share one: a race costs a second read."""

    def __init__(self) -> None:
        self._listings = _UntilChanged[list[tuple[str, bool]]]()
        self._searches = _UntilChanged[bool | None]()

    def find(self, root: str, glob: Glob, deadline: float) -> Iterator[str]:
        """Yield the relative paths that fit.

        `root` is a real path; folder links are not followed.
        """
        if os.path.lexists(os.path.join(root, glob.text)):
            if stays_inside(root, glob.text):
                yield glob.text
                yield from self._walk(root, glob.text, None, deadline)
        elif not glob.is_literal and stays_inside(root, glob.folder):
            for path in self._walk(root, glob.folder, glob, deadline):
                if glob.matches(path):
                    yield path

    def contains(self, root: str, relative: str, pattern: str) -> bool | None:
        """Return whether a file has the pattern; None if it is no readable text file here."""
        path = os.path.join(root, relative)
        try:
            status = os.lstat(path)
            if stat.S_ISLNK(status.st_mode) and stays_inside(root, relative):
                status = os.stat(path)
            if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_FILE_BYTES:
                return None
            return self._searches.get((path, pattern), status, lambda: _search(path, pattern))
        except OSError:
            return None

    def _walk(self, root: str, start: str, glob: Glob | None, deadline: float) -> Iterator[str]:
        is_shallow = glob is not None and glob.is_anchored and "**" not in glob.text
        depth = len(glob.segments) if glob and is_shallow else 100
        named = glob.segments if glob else []
        folders = [start]
        while folders:
            folder = folders.pop()
            if time.monotonic() > deadline:
                raise OutOfTimeError
            for name, is_folder in self._list(os.path.join(root, folder)):
                path = f"{folder}/{name}" if folder else name
                yield path
                is_wanted = name not in SKIPPED_FOLDERS or name in named
                if is_folder and is_wanted and path.count("/") + 1 < depth:
                    folders.append(path)

    def _list(self, folder: str) -> list[tuple[str, bool]]:
        try:
            return self._listings.get(folder, os.stat(folder), lambda: _entries(folder))
        except OSError:
            return []


def stays_inside(root: str, relative: str) -> bool:
    """Return True if the path stays within `root` once its links are resolved."""
    return is_inside(os.path.realpath(os.path.join(root, relative)), root)


@lru_cache(maxsize=256)
def compiled(pattern: str) -> Any:
    """Return the RE2 expression for a check's pattern, or raise `re2.error`."""
    options = re2.Options()
    options.log_errors = False
    return re2.compile(f"(?m){pattern}".encode("utf-8", "replace"), options)


def _search(path: str, pattern: str) -> bool | None:
    with open(os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)), "rb") as file:
        data = file.read(_MAX_FILE_BYTES) or b""
    if b"\0" in data[:8000]:
        return None
    return compiled(pattern).search(data.replace(b"\r\n", b"\n")) is not None


def _entries(folder: str) -> list[tuple[str, bool]]:
    """Return each name in the folder, and whether it is a folder itself."""
    with os.scandir(folder) as entries:
        return sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in entries)
