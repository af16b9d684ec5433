"""Reads a worktree for checks: nothing outside it, nothing that blocks, nothing read twice."""

import os
import stat
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import re2

from cuecard.cards.globs import Glob
from cuecard.wordlists import word_set

SKIPPED_FOLDERS = word_set(
    ".git .hg .svn node_modules .venv venv __pycache__ .tox .nox .mypy_cache .pytest_cache"
    " .ruff_cache .cache .next .gradle site-packages vendor target dist build"
)
_MAX_FILE_BYTES = 1 << 20
_MAX_CACHED = 50_000
# File times are coarse, so a file that has just changed may change again unnoticed.
_SETTLED_NS = 50_000_000

_State = tuple[int, int, int, int]


class OutOfTimeError(Exception):
    pass


class WorktreeReader:
    """Threads may share one: a race costs at most a second read."""

    def __init__(self) -> None:
        self._listings: dict[str, tuple[_State, list[tuple[str, bool]]]] = {}
        self._searches: dict[tuple[str, str], tuple[_State, bool | None]] = {}

    def find(self, root: str, glob: Glob, deadline: float) -> Iterator[str]:
        """Relative paths that fit. `root` is a real path; links to folders are not followed."""
        if os.path.lexists(os.path.join(root, glob.text)):
            if is_inside(root, glob.text):
                yield glob.text
                yield from self._walk(root, glob.text, None, deadline)
        elif not glob.is_literal and is_inside(root, glob.folder):
            for path in self._walk(root, glob.folder, glob, deadline):
                if glob.matches(path):
                    yield path

    def holds(self, root: str, relative: str, pattern: str) -> bool | None:
        """None for what is not a readable text file of the worktree."""
        path = os.path.join(root, relative)
        try:
            status = os.lstat(path)
            if stat.S_ISLNK(status.st_mode) and is_inside(root, relative):
                status = os.stat(path)
            if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_FILE_BYTES:
                return None
            known = self._searches.get((path, pattern))
            if known and known[0] == _state(status):
                return known[1]
            with open(os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)), "rb") as file:
                data = file.read(_MAX_FILE_BYTES) or b""
        except OSError:
            return None
        text = data.replace(b"\r\n", b"\n")
        found = None if b"\0" in data[:8000] else compiled(pattern).search(text) is not None
        _keep(self._searches, (path, pattern), status, found)
        return found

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
            status = os.stat(folder)
            known = self._listings.get(folder)
            if known and known[0] == _state(status):
                return known[1]
            with os.scandir(folder) as entries:
                listing = sorted((e.name, e.is_dir(follow_symlinks=False)) for e in entries)
        except OSError:
            return []
        _keep(self._listings, folder, status, listing)
        return listing


def is_inside(root: str, relative: str) -> bool:
    real = os.path.realpath(os.path.join(root, relative))
    return real == root or real.startswith(root.rstrip(os.sep) + os.sep)


@lru_cache(maxsize=256)
def compiled(pattern: str) -> Any:
    """Raises `re2.error`."""
    options = re2.Options()
    options.log_errors = False
    return re2.compile(f"(?m){pattern}".encode("utf-8", "replace"), options)


def _state(status: os.stat_result) -> _State:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _keep(cache: dict[Any, Any], key: object, status: os.stat_result, value: object) -> None:
    if len(cache) >= _MAX_CACHED:
        cache.clear()
    if time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
        cache[key] = _state(status), value
