"""Runs other programs with a deadline, and leaves none of them behind."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from subprocess import DEVNULL, PIPE, CompletedProcess

from cuecard.threads import run_aside, wait_for

_QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GH_PROMPT_DISABLED": "1"}
# Kills its process group when its input closes, as that does when the run or the manager ends.
_WATCHDOG = ("/bin/sh", "-c", "read _; kill -s KILL 0")
_running: dict["subprocess.Popen[bytes]", int] = {}
"""Each running program, with the id of its process group."""


def output_of(
    command: list[str], cwd: str, timeout: float, env: Mapping[str, str] | None = None
) -> str | None:
    """Return a program's output, or None if it is missing, fails or takes too long."""
    try:
        done = _run(command, cwd, timeout, {**_QUIET, **(env or {})})
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode == 0 else None


def run_supervised(
    command: list[str],
    cwd: str,
    timeout: float,
    *,
    stdin: str,
    env: Mapping[str, str],
    stop: threading.Event,
) -> CompletedProcess[str]:
    """Run a program so that nothing it starts outlives the run, even if the manager is killed.

    That takes a second process, so it is for slow programs. Raises `OSError` if the program cannot
    start, `TimeoutExpired` if it takes too long, and `InterruptedError` once `stop` is set.
    """
    with _watched_group() as group:
        return _run(command, cwd, timeout, env, stdin=stdin, stderr=PIPE, group=group, stop=stop)


def end_programs() -> None:
    """Kill every program that is running, with all that it started."""
    for process, group in _running.copy().items():
        _kill(process, group)


def _run(
    command: list[str],
    cwd: str,
    timeout: float,
    env: Mapping[str, str],
    *,
    stdin: str | None = None,
    stderr: int = DEVNULL,
    group: int | None = None,
    stop: threading.Event | None = None,
) -> CompletedProcess[str]:
    """Run a program in `group`, or else in a process group of its own."""
    given = None if stdin is None else stdin.encode("utf-8", "replace")
    with subprocess.Popen(
        command,
        cwd=cwd,
        env={**os.environ, **env},
        stdin=DEVNULL if given is None else PIPE,
        stdout=PIPE,
        stderr=stderr,
        process_group=group,
        start_new_session=group is None,
    ) as process:
        group = _running[process] = group or process.pid
        try:
            streams = _communicate(process, given, timeout, stop)
        except BaseException:
            _kill(process, group)
            raise
        finally:
            del _running[process]
    output, errors = ((data or b"").decode("utf-8", "replace") for data in streams)
    return CompletedProcess(command, process.returncode, output, errors)


def _communicate(
    process: "subprocess.Popen[bytes]",
    given: bytes | None,
    timeout: float,
    stop: threading.Event | None,
) -> tuple[bytes, bytes]:
    if stop is None:
        return process.communicate(given, timeout)
    streams = run_aside(lambda: process.communicate(given), "program")
    if wait_for([streams], time.monotonic() + timeout, stop):
        return streams.result()
    if stop.is_set():
        raise InterruptedError
    raise subprocess.TimeoutExpired(process.args, timeout)


@contextlib.contextmanager
def _watched_group() -> Iterator[int | None]:
    """Yield the id of a new process group that is killed afterwards. Windows has none."""
    if sys.platform == "win32":
        yield None
        return
    with subprocess.Popen(
        _WATCHDOG, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0
    ) as watchdog:
        yield watchdog.pid


def _kill(process: "subprocess.Popen[bytes]", group: int) -> None:
    with contextlib.suppress(OSError):
        if sys.platform != "win32":
            os.killpg(group, signal.SIGKILL)
    # It may have left its group.
    with contextlib.suppress(OSError):
        process.kill()
