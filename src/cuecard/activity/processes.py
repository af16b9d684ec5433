"""Tells whether a session's host is still running. A killed host sends no last event.

Only Linux is asked. Elsewhere a session counts as live until its events stop.
"""

import os

_ANCESTORS = 4


def host_process(start: int, host: str) -> str:
    """Return `pid:start time` of the nearest ancestor process that runs `host`, or "".

    Only Linux is asked. Elsewhere a session counts as live until its events stop.
    """
    pid = start
    for _ in range(_ANCESTORS):
        fields = _status(pid)
        if not fields:
            break
        words = _read(f"/proc/{pid}/cmdline").split("\0")
        script = next((word for word in words[1:] if not word.startswith("-")), "")
        programs = [words[0], script] if os.path.basename(words[0]) == "node" else words[:1]
        if any(os.path.basename(program).startswith(host) for program in programs):
            return f"{pid}:{fields[19]}"
        pid = int(fields[1])
    return ""


def has_ended(process: str) -> bool:
    """Return True if a process that `host_process` named is gone.

    A killed host sends no last event.
    """
    if not process:
        return False
    pid, _, started = process.partition(":")
    fields = _status(int(pid))
    return not fields or fields[0] == "Z" or fields[19] != started


def _status(pid: int) -> list[str]:
    """Return the fields after the program's name: state, parent, ..., and at 19 the start time."""
    return _read(f"/proc/{pid}/stat").rpartition(")")[2].split()


def _read(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read(4096)
    except OSError:
        return ""
