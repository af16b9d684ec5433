"""Opens a database: checks it, sets it aside if it is damaged, and migrates it.

Migrations are numbered SQL files that are never edited.
"""

import logging
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path

from cuecard.edge.home import Home
from cuecard.errors import UnavailableError
from cuecard.storage.backups import copy_database
from cuecard.storage.database import Database
from cuecard.storage.faults import is_corruption

log = logging.getLogger(__name__)

MIGRATIONS = Path(__file__).parent / "migrations"
OLDEST_SQLITE = (3, 31)


def open_store(home: Home) -> Database:
    """Open the database of cards, projects, runs and roles. Its writes wait for the disk."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise UnavailableError(
            f"Cuecard needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, and this Python"
            f" has {sqlite3.sqlite_version}. Install Cuecard with a Python that has a newer one."
        )
    return open_database(home.store, MIGRATIONS / "store", backups=Path(home.backups))


def open_activity(home: Home) -> Database:
    """Open the database of sessions and deliveries.

    It has its own file, so that what every hook writes never waits for an import.
    """
    return open_database(home.activity, MIGRATIONS / "activity")


def open_database(path: str, migrations: Path, *, backups: Path | None = None) -> Database:
    """Open and migrate a database, starting afresh if it is damaged.

    With `backups`, its writes are durable and a damaged file is kept.
    """
    file = Path(path)
    try:
        return _open(file, migrations, backups)
    except sqlite3.DatabaseError as error:
        if not is_corruption(error):
            raise
        log.error("%s is damaged: %s", file.name, error)
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    for suffix in ("", "-wal", "-shm"):
        part = Path(f"{file}{suffix}")
        if part.exists() and backups:
            part.rename(f"{file}.damaged-{stamp}{suffix}")
        part.unlink(missing_ok=True)
    return _open(file, migrations, backups)


def mark_suspect(path: str) -> None:
    """Have the next start read the whole file, which is too slow to do at every start."""
    Path(f"{path}.suspect").touch(mode=0o600)


def damaged_stores(home: Home) -> list[Path]:
    return sorted(Path(home.root).glob(f"{Path(home.store).name}.damaged-*Z"))


def _open(file: Path, migrations: Path, backups: Path | None) -> Database:
    database = Database(file, durable=backups is not None)

    def back_up(migration: str) -> None:
        if backups:
            copy_database(database, backups / f"before-{migration}.db")

    try:
        suspect = Path(f"{file}.suspect")
        if suspect.exists():
            suspect.unlink()
            _check(database)
        migrate(database, migrations, back_up)
    except BaseException:
        database.close()
        raise
    return database


def _check(database: Database) -> None:
    verdict = database.value("PRAGMA quick_check(1)")
    if verdict != "ok":
        error = sqlite3.DatabaseError(verdict)
        error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
        raise error


def applied_migrations(connection: sqlite3.Connection) -> set[str]:
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'migrations'").fetchall():
        return set()
    return {row[0] for row in connection.execute("SELECT name FROM migrations")}


def refuse_newer(path: Path, applied: set[str], folder: Path) -> None:
    if applied - {file.stem for file in folder.glob("*.sql")}:
        raise UnavailableError(
            f"{path} was written by a newer Cuecard and was left untouched. Upgrade Cuecard."
        )


def migrate(database: Database, folder: Path, before: Callable[[str], object] | None) -> None:
    """Apply the migrations that are missing, each in one transaction with its record."""
    connection = database.connection
    applied = applied_migrations(connection)
    refuse_newer(database.path, applied, folder)
    if not applied:
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
    connection.execute("PRAGMA journal_mode = WAL")
    for file in sorted(folder.glob("*.sql")):
        if file.stem in applied:
            continue
        if applied and before:
            before(file.stem)
        try:
            connection.executescript(
                "BEGIN IMMEDIATE; CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY);"
                + file.read_text(encoding="utf-8")
            )
            connection.execute("INSERT INTO migrations VALUES (?)", (file.stem,))
            connection.commit()
        except BaseException:
            connection.rollback()
            raise
