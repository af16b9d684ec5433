"""Runs a call on a thread of its own, so that the caller can stop waiting for it."""

import math
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, wait
from typing import Any, TypeVar

T = TypeVar("T")

STOP_CHECK_S = 0.1


class Stop(threading.Event):
    """An event that also counts as set once any of its causes is."""

    def __init__(self, *causes: threading.Event | None) -> None:
        super().__init__()
        self._causes = [cause for cause in causes if cause]

    def is_set(self) -> bool:
        return super().is_set() or any(cause.is_set() for cause in self._causes)

    def wait(self, timeout: float | None = None) -> bool:
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while not self.is_set() and (left := deadline - time.monotonic()) > 0:
            super().wait(min(left, STOP_CHECK_S))
        return self.is_set()


def run_aside(call: Callable[[], T], name: str) -> Future[T]:
    """Start `call` on a new thread, and return the future of its result or error.

    Unlike an executor's threads, this one does not keep the process from exiting.
    """
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name=name, daemon=True).start()
    return future


def wait_for(
    futures: Collection[Future[Any]],
    deadline: float = math.inf,
    stop: threading.Event | None = None,
) -> bool:
    """Wait until all are done, `deadline` passes or `stop` is set. Return True if all are done.

    `deadline` is on `time.monotonic`. A call that is late runs on.
    """
    while not all(future.done() for future in futures):
        left = deadline - time.monotonic()
        if left <= 0 or (stop and stop.is_set()):
            return False
        wait(futures, min(left, STOP_CHECK_S))
    return True
