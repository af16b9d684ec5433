"""Consistent copies of a live database."""

import os
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

from cuecard.storage.database import Database

DAILY_BACKUPS = 7


def copy_database(database: Database, target: Path) -> Path:
    """Copy a live database. The copy is built aside, so that a file at `target` is always whole."""
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    aside = target.with_name(target.name + ".partial")
    aside.unlink(missing_ok=True)
    aside.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(aside)) as copy:
            database.connection.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
        os.replace(aside, target)
    finally:
        aside.unlink(missing_ok=True)
    return target


def automatic_backups(folder: Path) -> list[Path]:
    """Return the daily backups and those made before a migration, oldest first."""
    found = [*folder.glob("daily-*.db"), *folder.glob("before-*.db")]
    return sorted(found, key=lambda file: (file.stat().st_mtime, file.name))


def back_up_daily(database: Database, folder: Path, today: date) -> None:
    target = folder / f"daily-{today.isoformat()}.db"
    if not target.exists():
        copy_database(database, target)
    for old in sorted(folder.glob("daily-*.db"))[:-DAILY_BACKUPS]:
        old.unlink()


def erase_from_backups(folder: Path, deletion: str, parameter: str) -> None:
    """Run a DELETE in each automatic backup and leave no trace of the rows. Each keeps its date."""
    for backup in automatic_backups(folder):
        before = backup.stat()
        with closing(sqlite3.connect(backup, isolation_level=None)) as connection:
            connection.execute("PRAGMA foreign_keys = ON")
            if connection.execute(deletion, (parameter,)).rowcount:
                connection.execute("VACUUM")
        os.utime(backup, ns=(before.st_atime_ns, before.st_mtime_ns))
