"""Runs the steps of a request so that one that fails costs only itself."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from cuecard.errors import CuecardError
from cuecard.storage.faults import explain

log = logging.getLogger(__name__)
T = TypeVar("T")


class Steps:
    def __init__(self) -> None:
        self.errors: list[str] = []
        self.durations_ms: dict[str, float] = {}
        self._began = time.perf_counter()

    def run(self, name: str, step: Callable[[], T]) -> T | None:
        began = time.perf_counter()
        try:
            return step()
        except Exception as error:
            known = error if isinstance(error, CuecardError) else explain(error)
            log.warning("Step %s failed: %s", name, known, exc_info=known is None)
            self.errors.append(f"{name}: {known or f'{type(error).__name__}; see manager.log'}")
            return None
        finally:
            self.durations_ms[name] = _since(began)

    @property
    def total_ms(self) -> float:
        return _since(self._began)


def _since(began: float) -> float:
    return round((time.perf_counter() - began) * 1000, 2)
