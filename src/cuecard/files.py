"""File helpers that several packages share."""

import os
import stat
from typing import NamedTuple

# These are defined in `edge`, which has to run without the rest of the package.
from cuecard.edge.files import remove, write_atomically

__all__ = ["FileStamp", "file_stamp", "is_inside", "remove", "write_atomically"]


class FileStamp(NamedTuple):
    """What `stat` says of a file. Two stamps are equal only if the file has not changed."""

    inode: int
    size: int
    modified_ns: int
    changed_ns: int
    is_regular: bool
    """False for a folder, and for a pipe or a device, whose reading may never end."""

    @classmethod
    def of(cls, info: os.stat_result) -> "FileStamp":
        is_regular = stat.S_ISREG(info.st_mode)
        return cls(info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns, is_regular)


def file_stamp(path: str | os.PathLike[str]) -> FileStamp | None:
    """Return the stamp of a file or a folder, or None if it is missing or out of reach."""
    try:
        return FileStamp.of(os.stat(path))
    except (OSError, ValueError):
        return None


def is_inside(path: str, folder: str) -> bool:
    """Return True if `path` is `folder` or lies below it. Links are not resolved."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)
