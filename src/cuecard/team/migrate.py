"""Brings the server's schema up to date. Migrations are numbered files that are never edited."""

from pathlib import Path
from typing import Any

import psycopg

from cuecard.errors import UnavailableError
from cuecard.team.connection import Connection

MIGRATIONS = Path(__file__).parent / "migrations"
_LOCK = int.from_bytes(b"cuecard")


def migrate(connection: Connection) -> None:
    """Needs no right but SELECT when there is nothing to do."""
    with connection.talking() as pg:
        if pg.info.parameter_status("server_encoding") not in ("UTF8", "SQL_ASCII"):
            raise UnavailableError("That database cannot hold all text. Create one in UTF8.")
        if _has_schema(pg) and not _missing(pg):
            return
        # Taken outside the transaction, which then sees the tables of whoever held it before.
        pg.execute("SELECT pg_advisory_lock(%s)", [_LOCK])
        with pg.transaction():
            if pg.execute("SELECT to_regnamespace('cuecard')").fetchone() == (None,):
                pg.execute("CREATE SCHEMA cuecard")
            if not _has_schema(pg):
                pg.execute("CREATE TABLE cuecard.migrations (name text PRIMARY KEY)")
            for file in _missing(pg):
                pg.execute(file.read_bytes())
                pg.execute("INSERT INTO cuecard.migrations VALUES (%s)", [file.stem])
        pg.execute("SELECT pg_advisory_unlock(%s)", [_LOCK])


def require_current(connection: Connection) -> None:
    """Only `team connect` migrates: tables made in the background could spoil a restore."""
    with connection.talking() as pg:
        if _missing(pg):
            raise UnavailableError(
                "The server's tables are from an older Cuecard."
                " Ask their owner to run `cuecard team connect` again."
            )


def _has_schema(pg: psycopg.Connection[Any]) -> bool:
    return pg.execute("SELECT to_regclass('cuecard.migrations')").fetchone() != (None,)


def _missing(pg: psycopg.Connection[Any]) -> list[Path]:
    files = sorted(MIGRATIONS.glob("*.sql"))
    applied = {row[0] for row in pg.execute("SELECT name FROM cuecard.migrations")}
    if applied - {file.stem for file in files}:
        raise UnavailableError("The server's tables are from a newer Cuecard. Upgrade Cuecard.")
    return [file for file in files if file.stem not in applied]
