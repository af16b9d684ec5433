"""Turns a failure of the disk or of SQLite into a message for the user."""

import errno
import sqlite3

from cuecard.errors import UnavailableError

_FULL = "The disk is full, so nothing was changed. Free some space and try again."
_READ_ONLY = "Cuecard's home cannot be written, so nothing was changed. Fix its permissions."
_LOCKED = "Another program has locked the store, so nothing was changed. Close it and try again."
_CORRUPT = "The store is damaged. Run `cuecard doctor` to see how to restore it."
_BY_SQLITE_CODE = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_IOERR: "The disk failed to write, and may be full. Check it and try again.",
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: _READ_ONLY,
    sqlite3.SQLITE_BUSY: _LOCKED,
    sqlite3.SQLITE_CORRUPT: _CORRUPT,
    sqlite3.SQLITE_NOTADB: _CORRUPT,
}


def explain(error: BaseException) -> UnavailableError | None:
    """Return the error to show for a failure of the storage, or None for any other error."""
    if isinstance(error, OSError):
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return UnavailableError(_FULL)
        if error.errno in (errno.EROFS, errno.EACCES):
            return UnavailableError(f"Cannot use {error.filename}: {error.strerror}. Fix that.")
    message = _BY_SQLITE_CODE.get(_primary_code(error))
    return UnavailableError(message) if message else None


def is_corruption(error: BaseException) -> bool:
    return _primary_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_locked(error: BaseException) -> bool:
    return _primary_code(error) == sqlite3.SQLITE_BUSY


def _primary_code(error: BaseException) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
