"""Lets background work step aside for hooks.

All threads share one interpreter lock, so a busy import would slow every hook. Long loops call
`give_way` every millisecond or so, and wait there while a hook is being answered.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_WAIT_S = 0.05  # A stream of hooks slows background work but never stops it.
_AT_WORK_S = 0.25
_SHIFT_S = 0.01
_REST_PER_WORK = 3
_LONGEST_REST_S = 0.2


class Pace:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._hooks = 0
        self._last_hook = -_AT_WORK_S
        self._quiet = threading.Event()
        self._quiet.set()
        self._shift = threading.local()

    @contextmanager
    def urgent(self) -> Iterator[None]:
        """Mark a hook as being answered, so that `give_way` holds background work meanwhile."""
        with self._lock:
            self._hooks += 1
            self._quiet.clear()
        try:
            yield
        finally:
            with self._lock:
                self._hooks -= 1
                self._last_hook = time.monotonic()
                if not self._hooks:
                    self._quiet.set()

    def give_way(self) -> None:
        """Pause briefly while hooks are being answered.

        Call it between transactions, because a hook may need the lock that one holds.
        """
        if time.monotonic() - self._last_hook < _AT_WORK_S:
            self._rest()
        else:
            self._shift.began = None
        if not self._quiet.is_set():
            self._quiet.wait(_LONGEST_WAIT_S)

    def _rest(self) -> None:
        """Sleep in proportion to the CPU time that this thread has used since its last sleep.

        Hooks come in bursts, and the next one's stub needs a core before we hear of it.
        """
        now, began = time.thread_time(), getattr(self._shift, "began", None)
        if began is not None and now - began >= _SHIFT_S:
            time.sleep(min((now - began) * _REST_PER_WORK, _LONGEST_REST_S))
            began = None
        self._shift.began = now if began is None else began
