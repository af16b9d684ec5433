"""Lets one import run at a time, and lets its caller watch or stop it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cuecard.errors import UnavailableError
from cuecard.pace import Pace
from cuecard.schema.exchange import ImportProgress

_CLOSING_WAIT_S = 5


class ImportQueue:
    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self._running = threading.Lock()
        self._progress_by_ticket: dict[str, Callable[[], ImportProgress]] = {}
        self._closed = False

    @contextmanager
    def running(
        self, ticket: str, progress: Callable[[], ImportProgress], *, is_paced: bool = True
    ) -> Iterator[Callable[[], None]]:
        """Wait for the imports before this one, and yield a function to call between items.

        That function pauses for hooks, and raises once the import has been stopped. An import
        that a hook is waiting for must not be paced.
        """

        def give_way() -> None:
            if is_paced:
                self._pace.give_way()
            if self._closed or ticket not in self._progress_by_ticket:
                raise UnavailableError("The import was stopped. Run it again to complete it.")

        self._progress_by_ticket[ticket] = progress
        try:
            with self._running:
                yield give_way
        finally:
            self._progress_by_ticket.pop(ticket, None)

    @property
    def is_running(self) -> bool:
        return self._running.locked()

    def progress(self, ticket: str) -> ImportProgress:
        return self._progress_by_ticket.get(ticket, ImportProgress)()

    def stop(self, ticket: str) -> None:
        self._progress_by_ticket.pop(ticket, None)

    def close(self) -> None:
        """Stop every import, and wait briefly for the running one to end."""
        self._closed = True
        if self._running.acquire(timeout=_CLOSING_WAIT_S):
            self._running.release()
