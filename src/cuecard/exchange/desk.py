"""Lets one import run at a time, and lets its caller watch or stop it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cuecard.errors import UnavailableError
from cuecard.pace import Pace
from cuecard.schema.exchange import ImportProgress

_CLOSING_WAIT_S = 5


class ImportDesk:
    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self._turn = threading.Lock()
        self._watched: dict[str, Callable[[], ImportProgress]] = {}
        self._closed = False

    @contextmanager
    def turn(
        self, ticket: str, progress: Callable[[], ImportProgress]
    ) -> Iterator[Callable[[], None]]:
        """Gives the function to call between items. It yields to hooks, and raises to stop."""

        def give_way() -> None:
            self._pace.give_way()
            if self._closed or ticket not in self._watched:
                raise UnavailableError("The import was stopped. Run it again to complete it.")

        self._watched[ticket] = progress
        try:
            with self._turn:
                yield give_way
        finally:
            self._watched.pop(ticket, None)

    def progress(self, ticket: str) -> ImportProgress:
        return self._watched.get(ticket, ImportProgress)()

    def stop(self, ticket: str) -> None:
        self._watched.pop(ticket, None)

    def close(self) -> None:
        self._closed = True
        if self._turn.acquire(timeout=_CLOSING_WAIT_S):
            self._turn.release()
