"""Runs host CLIs so that none outlives the manager, even a manager that is killed."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping

from cuecard.reactions.models import SetupError, too_slow

# It leads the process group. Its input is a pipe that closes when the run or the manager ends.
_KEEPER = ("/bin/sh", "-c", "read _; kill -s KILL 0")


class Children:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: set[_Child] = set()
        self._closed = False

    def run(
        self, command: list[str], stdin: str, cwd: str, env: Mapping[str, str], deadline: float
    ) -> "subprocess.CompletedProcess[str]":
        with self._lock:
            if self._closed:
                raise SetupError("The manager is stopping. Try again.")
            self._running.add(child := _Child(command, cwd, env))
        with child.process as process:
            try:
                output, errors = process.communicate(stdin, max(deadline - time.monotonic(), 0.01))
            except subprocess.TimeoutExpired:
                raise too_slow() from None
            finally:
                with self._lock:
                    self._running.discard(child)
                    child.end()
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._running:
                child.end()


class _Child:
    def __init__(self, command: list[str], cwd: str, env: Mapping[str, str]) -> None:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        self._keeper = None
        if sys.platform != "win32":
            self._keeper = subprocess.Popen(
                _KEEPER, stdin=pipe, stdout=nowhere, stderr=nowhere, process_group=0
            )
        try:
            self.process = subprocess.Popen(
                command, cwd=cwd, env={**os.environ, **env},
                process_group=self._keeper.pid if self._keeper else None,
                stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8", errors="replace",
            )  # fmt: skip
        except OSError as error:
            self._release_keeper()
            raise SetupError(f"Cannot run {command[0]}: {error.strerror}. Repair it.") from None

    def end(self) -> None:
        """With all that it started."""
        self._release_keeper()
        self.process.kill()

    def _release_keeper(self) -> None:
        if self._keeper and self._keeper.stdin:
            self._keeper.stdin.close()
            self._keeper.wait()
