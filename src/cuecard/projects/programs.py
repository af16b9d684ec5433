"""Runs other programs with a deadline, and leaves none of them behind."""

import contextlib
import os
import signal
import subprocess
import sys

_QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GH_PROMPT_DISABLED": "1"}
_running: set["subprocess.Popen[bytes]"] = set()


def output_of(command: list[str], cwd: str, timeout: float) -> str | None:
    """Run a program and return its output, or None if it is missing, fails or takes too long."""
    try:
        process = subprocess.Popen(
            command, cwd=cwd, env=os.environ | _QUIET, start_new_session=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
        )  # fmt: skip
    except OSError:
        return None
    _running.add(process)
    with process:
        try:
            output, _ = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            _kill(process)
            return None
        finally:
            _running.discard(process)
    return output.decode("utf-8", "replace") if process.returncode == 0 else None


def end_programs() -> None:
    for process in list(_running):
        _kill(process)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
