"""Connects to PostgreSQL with a time limit on every request, and migrates its tables."""

import contextlib
import socket
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from cuecard.errors import CuecardError, RefusedError, UnavailableError
from cuecard.team.address import Address, OfflineError

ANSWER_WITHIN_S = 20.0
_DEFAULTS: dict[str, Any] = {"connect_timeout": 5, "application_name": "cuecard"}
# A laptop that falls asleep in the middle of a push must not keep its team locked out. The limits
# are local, because behind a pooler the next transaction on this connection is somebody else's.
_BEGIN = """
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '10s'; SET LOCAL statement_timeout = '15s'
"""

MIGRATIONS = Path(__file__).parent / "migrations"
_MIGRATION_LOCK = int.from_bytes(b"cuecard")


class Connection:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.asked_at: float | None = None
        """When the open request began, on `time.monotonic`. None between requests."""
        options: dict[str, Any] = _DEFAULTS | conninfo_to_dict(address.url)
        options["client_encoding"] = "utf8"
        try:
            self.pg = psycopg.connect(autocommit=True, prepare_threshold=None, **options)
        except psycopg.Error as error:
            raise self._explained(error) from None
        # A handle of our own, which another thread can use while libpq closes its one.
        self.socket = socket.socket(fileno=socket.dup(self.pg.fileno()))
        try:
            with self.request() as pg:
                found = pg.execute("SELECT pg_backend_pid(), pg_is_in_recovery()").fetchall()
        except BaseException:
            self.close()
            raise
        # A pooler makes up the process id that it tells its clients.
        self.can_listen = found[0] == (self.pg.info.backend_pid, False)
        """False behind a pooler and on a standby, where changes must be asked for."""

    @contextlib.contextmanager
    def request(self) -> Iterator[psycopg.Connection[Any]]:
        """Yield the connection in a transaction, which commits unless the block raises."""
        with self.exchange() as pg:
            try:
                pg.execute(_BEGIN)
                yield pg
            except BaseException:
                with contextlib.suppress(psycopg.Error):
                    pg.rollback()
                raise
            pg.commit()

    @contextlib.contextmanager
    def exchange(self) -> Iterator[psycopg.Connection[Any]]:
        """Yield the connection outside any transaction, and turn its errors into ours.

        A server that hangs still answers TCP, so a timer aborts the request when it takes too long.
        """
        timer = threading.Timer(ANSWER_WITHIN_S, self.abort)
        timer.daemon = True
        timer.start()
        self.asked_at = time.monotonic()
        try:
            yield self.pg
        except psycopg.Error as error:
            raise self._explained(error) from None
        finally:
            timer.cancel()
            self.asked_at = None

    def abort(self) -> None:
        """Make whatever waits for the server fail at once. Safe from any thread."""
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.pg.close()
        self.socket.close()

    def _explained(self, error: psycopg.Error) -> CuecardError:
        server = self.address.shown
        text = self.address.redact(error.diag.message_primary or str(error))
        cause = text.strip().partition("\n")[0].rpartition("failed: ")[2].rstrip(".")
        if isinstance(error, errors.UndefinedTable | errors.InvalidSchemaName):
            return UnavailableError(
                f"{server} has no Cuecard tables. Once its owner has run `cuecard team connect`"
                " on it, every teammate's manager sends the cards back."
            )
        if isinstance(error, errors.InsufficientPrivilege | errors.ReadOnlySqlTransaction):
            return RefusedError(
                f"{server} refused: {cause}. Ask the database's owner for the grants"
                " in docs/team.md, or to connect this project first."
            )
        cause = " ".join(cause.removeprefix("FATAL:").split())
        if any(sign in cause for sign in ("password", "does not exist", "pg_hba", "certificate")):
            return RefusedError(f"{server} refused: {cause}. Correct the URL and connect again.")
        if isinstance(error, psycopg.OperationalError):
            return OfflineError(f"{server} is out of reach: {cause}. Check the server and the URL.")
        return UnavailableError(f"{server} failed: {cause}. Tell the database's owner.")


def migrate(connection: Connection) -> None:
    """Apply the migrations that the server lacks. With none to apply, it only reads."""
    with connection.request() as pg:
        if pg.info.parameter_status("server_encoding") not in ("UTF8", "SQL_ASCII"):
            raise UnavailableError("That database cannot hold all text. Create one in UTF8.")
        if _has_schema(pg) and not _missing(pg):
            return
        pg.execute("SELECT pg_advisory_xact_lock(%s)", [_MIGRATION_LOCK])
        if not pg.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'cuecard'").fetchall():
            pg.execute("CREATE SCHEMA cuecard")
        if not _has_schema(pg):
            pg.execute("CREATE TABLE cuecard.migrations (name text PRIMARY KEY)")
        for file in _missing(pg):
            pg.execute(file.read_bytes())
            pg.execute("INSERT INTO cuecard.migrations VALUES (%s)", [file.stem])


def require_current(connection: Connection) -> None:
    """Raise unless the server has all migrations.

    Only `team connect` migrates: tables made in the background could spoil a restore.
    """
    with connection.request() as pg:
        if _missing(pg):
            raise UnavailableError(
                "The server's tables are from an older Cuecard."
                " Ask their owner to run `cuecard team connect` again."
            )


def _has_schema(pg: psycopg.Connection[Any]) -> bool:
    # Unlike `to_regclass`, a query sees the tables of whoever held the lock before.
    query = "SELECT 1 FROM pg_tables WHERE (schemaname, tablename) = ('cuecard', 'migrations')"
    return bool(pg.execute(query).fetchall())


def _missing(pg: psycopg.Connection[Any]) -> list[Path]:
    files = sorted(MIGRATIONS.glob("*.sql"))
    applied = {row[0] for row in pg.execute("SELECT name FROM cuecard.migrations")}
    if applied - {file.stem for file in files}:
        raise UnavailableError("The server's tables are from a newer Cuecard. Upgrade Cuecard.")
    return [file for file in files if file.stem not in applied]
