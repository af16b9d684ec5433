"""Gemini CLI sends a Stop hook's reason as a prompt. Only its log tells that from a typed one."""

import json
import os

from cuecard.edge.markers import find_markers
from cuecard.hosts.fields import Fields

_LONGEST_LOG = 16 * 1024 * 1024


def is_unlogged(transcript: str, session: str, prompt: str) -> bool:
    """Whether the prompt's markers are missing from what the user last typed.

    A headless run keeps no log, and has no second prompt from the user either.
    """
    markers = find_markers(prompt)
    if not markers or session.encode() not in _start_of(transcript, 1024):
        return False
    log = os.path.join(os.path.dirname(os.path.dirname(transcript)), "logs.json")
    try:
        entries = Fields({"all": json.loads(_start_of(log, _LONGEST_LOG) or "[]")}).children("all")
    except (ValueError, RecursionError):
        return False
    own = [entry for entry in entries if entry.text("sessionId") == session]
    return all(find_markers(entry.text("message")) != markers for entry in own[-1:] + entries[-1:])


def _start_of(path: str, size: int) -> bytes:
    try:
        if not os.path.isfile(path):
            return b""
        with open(path, "rb") as file:
            return file.read(size)
    except OSError:
        return b""
