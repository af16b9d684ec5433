"""One connection to PostgreSQL, on which nothing can wait for ever."""

import contextlib
import socket
import threading
import time
from collections.abc import Iterator
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from cuecard.errors import CuecardError, RefusedError, UnavailableError
from cuecard.team.address import Address
from cuecard.team.failures import OfflineError

ANSWER_WITHIN_S = 20.0
_DEFAULTS: dict[str, Any] = {"connect_timeout": 5, "application_name": "cuecard"}
# A laptop that falls asleep in the middle of a push must not keep its team locked out.
_SESSION = """
    SET idle_in_transaction_session_timeout = '10s'; SET statement_timeout = '15s';
    SET default_transaction_isolation = 'read committed'
"""


class Connection:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.asked_at: float | None = None
        """On `time.monotonic`, while an answer is awaited."""
        options: dict[str, Any] = _DEFAULTS | conninfo_to_dict(address.url)
        options["client_encoding"] = "utf8"
        try:
            self.pg = psycopg.connect(autocommit=True, prepare_threshold=None, **options)
        except psycopg.Error as error:
            raise self._explained(error) from None
        # A handle of our own, which another thread can use while libpq closes its one.
        self.socket = socket.socket(fileno=socket.dup(self.pg.fileno()))
        try:
            with self.talking() as pg:
                pg.execute(_SESSION)
        except BaseException:
            self.close()
            raise

    @contextlib.contextmanager
    def talking(self) -> Iterator[psycopg.Connection[Any]]:
        """A server that hangs still answers TCP, so only a timer of ours can give up on it."""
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
        """Makes whatever waits for the server fail at once. Safe from any thread."""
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
