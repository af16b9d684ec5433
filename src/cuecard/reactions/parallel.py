"""Runs calls side by side, and stops waiting at a deadline."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from cuecard.reactions.models import too_slow

T = TypeVar("T")

_LOOK_UP_EVERY_S = 0.1


def gather(
    tasks: Sequence[Callable[[], T]], deadline: float, stop: threading.Event | None = None
) -> list[T | Exception]:
    """Each task's result or failure, in order. One that is late runs on, but is not waited for."""
    results: list[T | Exception] = [too_slow() for _ in tasks]
    finished: queue.SimpleQueue[tuple[int, T | Exception]] = queue.SimpleQueue()

    def run(number: int) -> None:
        try:
            finished.put((number, tasks[number]()))
        except Exception as error:
            finished.put((number, error))

    for number in range(len(tasks)):
        threading.Thread(target=run, args=(number,), daemon=True).start()
    missing = len(tasks)
    while missing and (left := deadline - time.monotonic()) > 0 and not (stop and stop.is_set()):
        with contextlib.suppress(queue.Empty):
            number, result = finished.get(timeout=min(left, _LOOK_UP_EVERY_S))
            results[number] = result
            missing -= 1
    return results
