"""Runs host CLIs so that none outlives the manager, even a manager that is killed."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping

from cuecard.reactions.models import SetupError, too_slow

# Its input is a pipe from us, which closes when the run ends or the manager does.
_KEEPER = 'read _; kill -s KILL -- "-$1"'


class Children:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._enders: set[Callable[[], object]] = set()
        self._closed = False

    def run(
        self, command: list[str], stdin: str, cwd: str, env: Mapping[str, str], deadline: float
    ) -> "subprocess.CompletedProcess[str]":
        pipe = subprocess.PIPE
        with self._lock:
            if self._closed:
                raise SetupError("The manager is stopping. Try again.")
            try:
                process = subprocess.Popen(
                    command, cwd=cwd, env={**os.environ, **env}, start_new_session=True,
                    stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8", errors="replace",
                )  # fmt: skip
            except OSError as error:
                raise SetupError(f"Cannot run {command[0]}: {error.strerror}. Repair it.") from None
            self._enders.add(end := _ender(process))
        with process:
            try:
                output, errors = process.communicate(stdin, max(deadline - time.monotonic(), 0.01))
            except subprocess.TimeoutExpired:
                raise too_slow() from None
            finally:
                with self._lock:
                    self._enders.discard(end)
                    end()
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for end in self._enders:
                end()


def _ender(process: "subprocess.Popen[str]") -> Callable[[], object]:
    """A function that ends the process and all that it started. It may be called twice."""
    if sys.platform == "win32":
        return process.kill
    nowhere = subprocess.DEVNULL
    keeper = subprocess.Popen(
        ["/bin/sh", "-c", _KEEPER, "keeper", str(process.pid)],
        stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, start_new_session=True,
    )  # fmt: skip

    def end() -> None:
        if keeper.stdin:
            keeper.stdin.close()
        keeper.wait()

    return end
