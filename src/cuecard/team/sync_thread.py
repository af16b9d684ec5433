"""The thread that keeps the connection to one server, and starts each sync."""

import contextlib
import logging
import random
import selectors
import socket
import threading
import time
from typing import TYPE_CHECKING, Protocol

from cuecard.errors import CuecardError, UnavailableError
from cuecard.storage.faults import explain
from cuecard.team.address import OfflineError, parse_url

if TYPE_CHECKING:
    from cuecard.team.server import Server

log = logging.getLogger(__name__)

# Finds a dead connection.
HEARTBEAT_S = 30.0
# Finds the changes that a standby or a pooler cannot announce.
POLL_S = 3.0
# A hosted database suspends itself, and costs less, once nobody asks it anything.
REST_AFTER_S = 300.0
SILENT_AFTER_S = 5.0
_FIRST_RETRY_S = 0.25


class StoppedError(Exception):
    """The manager is closing, or nothing is shared through this server any more."""


class Work(Protocol):
    """What a `SyncThread` runs each time that it wakes."""

    url: str

    def is_wanted(self) -> bool:
        """Return False while there is no reason to hold a connection."""

    def run(self, server: "Server", has_remote_change: bool) -> bool:
        """Sync once. Return False if some of it failed, and should soon be tried again."""


class SyncThread:
    """Runs `work` on request and, once `automatic` is set, after each change on either side."""

    def __init__(self, work: Work, automatic: threading.Event) -> None:
        self._work, self._automatic = work, automatic
        self._server: Server | None = None
        self._wake_reader, self._wake_writer = socket.socketpair()
        self._wake_writer.setblocking(False)
        self._state = threading.Condition()
        self._requested = self._served = 0
        self._has_remote_change = True
        self._is_connecting = False
        self._used_at = time.monotonic()
        self.stopping = False
        self.is_working = False
        self.problem: CuecardError | None = None
        self.failures = 0
        self.shown = ""
        """The server's address, once its URL has been read."""
        self._thread = threading.Thread(target=self._run, name="team", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def notify_change(self) -> None:
        """Wake the thread for a local change. This does not cut short the wait after a failure."""
        with contextlib.suppress(OSError):
            self._wake_writer.send(b"!")

    def note_use(self) -> None:
        """Note that the user is at work, and catch up if the thread was resting."""
        was_resting, self._used_at = self._is_resting(), time.monotonic()
        if was_resting:
            self._mark_remote_change()
            self.notify_change()

    def request(self) -> int:
        """Ask for a whole round that begins after now, and return the ticket for `wait`."""
        with self._state:
            self._requested += 1
            self.notify_change()
            return self._requested

    def wait(self, ticket: int, timeout: float | None = None) -> bool:
        """Wait for the ticket's round. Return False if time ran out or the thread was stopped."""
        with self._state:
            self._state.wait_for(lambda: self._served >= ticket or self.stopping, timeout)
            return self._served >= ticket

    def timeout_error(self) -> OfflineError | None:
        """Return an error if the server seems to hang, long before its connection is given up."""
        server = self._server
        asked_at = server.connection.asked_at if server else None
        if asked_at is None or time.monotonic() < asked_at + SILENT_AFTER_S:
            return None
        return OfflineError(f"{self.shown} does not answer. Check the server.")

    def stop(self) -> None:
        """Stop the thread, and wait until it cannot touch the store again."""
        with self._state:
            self.stopping = True
            self._state.notify_all()
        self.notify_change()
        # A look-up or a handshake cannot be interrupted, so that thread is left behind.
        while self._thread.is_alive() and not self._is_connecting:
            if server := self._server:
                server.connection.abort()
            self._thread.join(0.01)

    def _run(self) -> None:
        with self._wake_reader, self._wake_writer:
            while not self.stopping:
                ticket = self._requested
                if ticket > self._served or self._automatic.is_set():
                    self._attempt(is_requested=ticket > self._served)
                with self._state:
                    if not self.stopping:  # A round that was cut short answers no request.
                        self._served = ticket
                    self._state.notify_all()
                self._sleep()
            self._disconnect()

    def _attempt(self, is_requested: bool) -> None:
        has_remote_change, self._has_remote_change = self._has_remote_change or is_requested, False
        try:
            self.failures = 0 if self._exchange(has_remote_change) else self.failures + 1
            self.problem = None
        except StoppedError:
            pass
        except Exception as error:
            self._disconnect()
            if not self.stopping:
                self._record_failure(error)
        finally:
            self.is_working = False

    def _exchange(self, has_remote_change: bool) -> bool:
        if not self._work.is_wanted():
            self._disconnect()
            return True
        if self._server:
            self.is_working = True
            try:
                return self._work.run(self._server, has_remote_change)
            except OfflineError:
                # The server may only have been restarted since the last round.
                self._disconnect()
        self.is_working = False
        server = self._connect()
        self.is_working = True
        return self._work.run(server, True)

    def _connect(self) -> "Server":
        self._is_connecting = True
        try:
            self._check_running()
            address = parse_url(self._work.url)
            self.shown = address.shown
            from cuecard.team.connection import Connection, require_current
            from cuecard.team.server import Server

            self._server = Server(Connection(address), self._mark_remote_change)
        finally:
            self._is_connecting = False
        self._check_running()
        require_current(self._server.connection)
        return self._server

    def _check_running(self) -> None:
        if self.stopping:
            raise StoppedError

    def _disconnect(self) -> None:
        server, self._server = self._server, None
        if server:
            server.connection.close()

    def _mark_remote_change(self) -> None:
        self._has_remote_change = True

    def _record_failure(self, error: Exception) -> None:
        known = error if isinstance(error, CuecardError) else explain(error)
        problem = known or UnavailableError(
            f"Team sync failed with {type(error).__name__}. See the manager's log."
        )
        if str(problem) != str(self.problem):
            log.warning("%s", problem, exc_info=None if known else error)
        self.problem = problem
        self.failures += 1

    def _sleep(self) -> None:
        if not self._automatic.is_set():
            self._listen(None, None)
        elif self.problem:
            self._sleep_until_retry()
        elif self._has_remote_change:
            return
        elif self._is_resting() and not self.failures:
            self._rest()
        else:
            polls = self._server and not self._server.connection.can_listen
            timeout = self._retry_delay() if self.failures else POLL_S if polls else HEARTBEAT_S
            self._has_remote_change = (
                not self._listen(self._server, timeout) or self._has_remote_change
            )

    def _is_resting(self) -> bool:
        return time.monotonic() > self._used_at + REST_AFTER_S

    def _rest(self) -> None:
        """Wait without asking the server anything. If it hangs up, it is not called again."""
        server = self._server
        self._listen(server, None)
        if server and not self._server and self._is_resting() and self._requested == self._served:
            self._listen(None, None)

    def _sleep_until_retry(self) -> None:
        retry_at = time.monotonic() + self._retry_delay()
        while not self.stopping and self._requested == self._served:
            if not self._listen(None, max(retry_at - time.monotonic(), 0)):
                return

    def _retry_delay(self) -> float:
        # Spread out, so that a restarted server does not meet all its clients at once.
        longest = min(_FIRST_RETRY_S * 2.0 ** min(self.failures - 1, 10), HEARTBEAT_S)
        return random.uniform(longest / 2, longest)

    def _listen(self, server: "Server | None", timeout: float | None) -> bool:
        """Wait for a wake-up or a notification from the server. Return False if time ran out."""
        with selectors.DefaultSelector() as selector:
            selector.register(self._wake_reader, selectors.EVENT_READ)
            if server:
                selector.register(server.connection.socket, selectors.EVENT_READ)
            ready = [key.fileobj for key, _ in selector.select(timeout)]
        if self._wake_reader in ready:
            self._wake_reader.recv(4096)
        elif server and ready:
            try:
                server.read_notifications()
            except CuecardError:
                self._disconnect()
        return bool(ready)
