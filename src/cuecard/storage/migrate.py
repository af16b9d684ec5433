"""Brings a database up to date. Migrations are numbered SQL files that are never edited."""

import sqlite3
from collections.abc import Callable
from pathlib import Path

from cuecard.errors import UnavailableError
from cuecard.storage.database import Database

MIGRATIONS = Path(__file__).parent / "migrations"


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
