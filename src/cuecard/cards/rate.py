"""Stops an agent that is caught in a loop from filling the store."""

import threading
from collections import Counter

from cuecard.clock import Clock
from cuecard.errors import UnavailableError

AGENT_WRITES_A_MINUTE = 3000


class WriteRate:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._minute = 0
        self._writes: Counter[str] = Counter()

    def count(self, shelf: str) -> None:
        minute = int(self._clock().timestamp() // 60)
        with self._lock:
            if minute != self._minute:
                self._minute, self._writes = minute, Counter()
            self._writes[shelf] += 1
            if self._writes[shelf] > AGENT_WRITES_A_MINUTE:
                raise UnavailableError(
                    f"Agents have written {AGENT_WRITES_A_MINUTE} cards here within a minute, so"
                    " this one was not saved. Wait a minute, or use `cuecard import` for many."
                )
