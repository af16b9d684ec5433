"""Lets background work step aside for hooks.

All threads share one interpreter lock, so a busy import would slow every hook. Long loops call
`give_way` every millisecond or so, and wait there while a hook is being answered.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_WAIT_S = 0.05  # A stream of hooks slows background work but never stops it.


class Pace:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._hooks = 0
        self._quiet = threading.Event()
        self._quiet.set()

    @contextmanager
    def urgent(self) -> Iterator[None]:
        with self._lock:
            self._hooks += 1
            self._quiet.clear()
        try:
            yield
        finally:
            with self._lock:
                self._hooks -= 1
                if not self._hooks:
                    self._quiet.set()

    def give_way(self) -> None:
        """Call this between transactions: a hook may need the lock that one holds."""
        if not self._quiet.is_set():
            self._quiet.wait(_LONGEST_WAIT_S)
