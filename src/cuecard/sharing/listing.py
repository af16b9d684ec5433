"""Lists a shared folder's card files, and tells quickly whether any has changed."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from cuecard.files import file_stamp

README = "README.md"
_MOST_FILES_TO_POLL = 100


def stamp_of(info: os.stat_result) -> str:
    # A folder's listing on Windows gives no inode.
    inode = 0 if sys.platform == "win32" else info.st_ino
    return f"{inode}:{info.st_size}:{info.st_mtime_ns}:{info.st_ctime_ns}"


def card_files(
    folder: str, entering: Callable[[str], object] = id, prefix: str = ""
) -> Iterator[tuple[str, str]]:
    """Yield the name, from `folder`, and the stamp of each card file. Links are not followed."""
    entering(folder)
    try:
        entries = list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return
    for entry in entries:
        name = entry.name.lower()
        if name.startswith(".") or not name.isprintable():
            continue
        is_card = name.endswith(".md") and name != README.lower()
        with suppress(FileNotFoundError):
            if entry.is_dir(follow_symlinks=False):
                yield from card_files(entry.path, entering, f"{prefix}{entry.name}/")
            elif is_card and entry.is_file(follow_symlinks=False):
                yield prefix + entry.name, stamp_of(entry.stat(follow_symlinks=False))


class Listing:
    """What a folder held when it was last read.

    Looking at 2,000 files would slow every briefing, so Linux is asked to report changes to a large
    folder. It queues a report before the write returns, so none comes too late.
    """

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        self._stamps: dict[str, str] | None = None
        self._folder_stamp: object = None
        self._reports: Any = None

    def has_changed(self, *, thorough: bool = False) -> bool:
        """`thorough` looks at every file, because a network drive reports nothing."""
        with self._lock:
            if self._stamps is None:
                return True
            if self._reports and not thorough:
                is_same = self._folder_stamp == file_stamp(self.folder)
                is_same = is_same and not self._reports.read(timeout=0)
            else:
                is_same = self._stamps == dict(card_files(self.folder))
            if not is_same:
                self._stamps = None
            return not is_same

    def read(self) -> dict[str, str]:
        """Return each card file's stamp by its name."""
        with self._lock:
            self._stamps, self._folder_stamp = None, file_stamp(self.folder)
            if self._reports:
                self._reports.read(timeout=0)
            stamps = dict(card_files(self.folder, self._watch))
            if len(stamps) > _MOST_FILES_TO_POLL and not self._reports and self._start_reports():
                stamps = dict(card_files(self.folder, self._watch))
            self._stamps = stamps
            return dict(stamps)

    def forget(self) -> None:
        """Count as changed until the next reading."""
        with self._lock:
            self._stamps = None

    def close(self) -> None:
        with self._lock:
            self._end_reports()

    def _start_reports(self) -> bool:
        if sys.platform == "linux":
            from inotify_simple import INotify

            with suppress(OSError):  # The user's limit of watchers is reached.
                self._reports = INotify(nonblocking=True)
        return self._reports is not None

    def _end_reports(self) -> None:
        if self._reports:
            self._reports.close()
        self._reports = None

    def _watch(self, folder: str) -> None:
        if self._reports:
            from inotify_simple import flags, masks

            changes = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE | masks.MOVE
            try:
                self._reports.add_watch(folder, changes)
            except OSError:
                self._end_reports()
