import time
from datetime import UTC, datetime, timedelta


def eventually(condition, timeout=30):
    """Wait until `condition()` is true, and return its value."""
    give_up = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < give_up, f"still not true after {timeout} s"
        time.sleep(0.02)
    return value


class ManualClock:
    """Starts at the real time, and moves a millisecond at each reading."""

    def __init__(self):
        self.now = datetime.now(UTC)

    def __call__(self):
        self.now += timedelta(milliseconds=1)
        return self.now

    def advance(self, **duration):
        self.now += timedelta(**duration)
