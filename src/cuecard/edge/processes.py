"""Ends the manager's process by force, once it is certain that the process is the manager.

Its id alone proves nothing: a container or a machine that shares the home has ids of its own.
"""

import os
import sys

from .files import read_fields
from .home import Home

_MODULE = "cuecard.manager"


def recorded_pid(home: Home) -> int:
    """Return the id that the manager wrote into the lock. Whoever starts one empties it first."""
    return int(read_fields(home.lock).get("pid") or 0)


def record_own_pid(lock: int) -> None:
    os.ftruncate(lock, 0)
    os.write(lock, f"pid={os.getpid()}\nstarted={_start_time(os.getpid())}\n".encode())


def signal_manager(home: Home, pid: int, *, kill: bool) -> None:
    """Tell the process to end, or kill it. Do nothing unless it is this home's manager."""
    import signal

    if is_manager(home, pid):
        try:  # noqa: SIM105 (contextlib is slow to import)
            os.kill(pid, signal.SIGKILL if kill and sys.platform != "win32" else signal.SIGTERM)
        except (ProcessLookupError, PermissionError):
            pass


def is_manager(home: Home, pid: int) -> bool:
    """Return True if a process of this id is running here, and is this home's manager."""
    if sys.platform == "win32":
        return (_start_time(pid) or None) == read_fields(home.lock).get("started", "")
    try:
        if sys.platform == "linux":
            # A container may still show the processes outside it, under ids that it does not use.
            if os.readlink("/proc/self") != str(os.getpid()):
                return False
            with open(f"/proc/{pid}/cmdline", "rb") as file:
                words = os.fsdecode(file.read()).split("\0")
            return _MODULE in words and os.path.samefile(f"/proc/{pid}/cwd", home.root)
        import subprocess

        shown = subprocess.run(["ps", "-ww", "-o", "command=", "-p", str(pid)], capture_output=True)
        return f" -m {_MODULE} " in os.fsdecode(shown.stdout)
    except OSError:
        return False


if sys.platform == "win32":

    def _start_time(pid: int) -> str:
        """Return when a running process began, which no later one with its id shares."""
        import _winapi
        import ctypes

        try:
            process = _winapi.OpenProcess(0x1000, False, pid)  # The right to ask about it.
        except OSError:
            return ""
        try:
            times = [ctypes.c_ulonglong() for _ in ("created", "exited", "kernel", "user")]
            known = ctypes.windll.kernel32.GetProcessTimes(
                ctypes.c_void_p(process), *map(ctypes.byref, times)
            )
            is_running = _winapi.GetExitCodeProcess(process) == _winapi.STILL_ACTIVE
            return str(times[0].value) if known and is_running else ""
        finally:
            _winapi.CloseHandle(process)

else:

    def _start_time(pid: int) -> str:
        return ""
