"""Finds the session that Claude Code forked, which its hooks do not name."""

import contextlib
import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from cuecard.hosts import logs
from cuecard.hosts.fields import Fields
from cuecard.schema.events import Event

_END_BYTES = 512 * 1024
_MOST_TRANSCRIPTS = 40
_ROUNDING_S = 0.5
_LONGEST_DELAY_S = 10


def with_parent(event: Event, payload: Fields) -> Event:
    """Return a fork's start with its parent.

    A fork made inside a session has a transcript that names it. One made at launch has none yet,
    but the hook says how long ago the model last answered, and so does the parent's transcript.
    """
    own = Path(payload.path("transcript_path"))
    for line in logs.head(str(own), _END_BYTES).splitlines():
        if parent := logs.entry(line).child("forkedFrom").id("sessionId"):
            return replace(event, parent=parent)
    seconds = payload.number("seconds_since_last_response")
    if seconds is None or not own.is_absolute() or not own.parent.is_dir():
        return event
    latest = time.time() - seconds + _ROUNDING_S
    earliest = latest - _LONGEST_DELAY_S
    answers = [(_last_answer(path), path.stem) for path in _written_since(own, earliest)]
    if fitting := [answer for answer in answers if earliest <= answer[0] <= latest]:
        return replace(event, parent=max(fitting)[1])
    return replace(event, source="resume")


def _written_since(own: Path, since: float) -> list[Path]:
    """Return the other transcripts of the folder, beginning with the first to fall silent."""
    written = []
    for path in own.parent.glob("*.jsonl"):
        with contextlib.suppress(OSError):
            if path != own and (at := path.stat().st_mtime) >= since:
                written.append((at, path))
    return [path for _, path in sorted(written)[:_MOST_TRANSCRIPTS]]


def _last_answer(transcript: Path) -> float:
    for line in reversed(logs.tail(str(transcript), _END_BYTES).splitlines()):
        if (entry := logs.entry(line)).text("type") == "assistant":
            with contextlib.suppress(ValueError):
                return datetime.fromisoformat(entry.text("timestamp")).timestamp()
    return 0
