"""Settles what a tool call adds to files: the new lines, and whether a file is new."""

import os
import threading
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from cachetools import LRUCache

from cuecard.context.cues import Cue
from cuecard.errors import InvalidError
from cuecard.files import file_stamp
from cuecard.schema.events import Addition, Edit
from cuecard.shell.edits import edits_of
from cuecard.textfile import read_start

_MOST_CHARS = 1_000_000
_REMEMBERED_CHARS = 4 * _MOST_CHARS


class Additions:
    """Remembers each call's additions, since after the call the file no longer tells them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._before: LRUCache[int, tuple[Addition, ...]] = LRUCache(_REMEMBERED_CHARS, _weight)

    def of(self, cue: Cue, *, forgets: bool = True) -> tuple[Addition, ...]:
        """Return the call's additions. An observer, which asks before the engine, forgets none."""
        has_run = cue.event is not None and cue.event.moment == "after_tool"
        if not (cue.edits or cue.command):
            return ()
        key = hash((cue.session, cue.command, cue.edits))
        with self._lock:
            if has_run and key in self._before:
                return self._before.pop(key) if forgets else self._before[key]
        edits = cue.edits or edits_of(cue.command, cue.workspace.cwd, may_have_moved=has_run)
        found = additions(edits, has_run=has_run)
        if found and not has_run and _weight(found) <= _REMEMBERED_CHARS:
            with self._lock:
                self._before[key] = found
        return found


def additions(edits: Sequence[Edit], *, has_run: bool = False) -> tuple[Addition, ...]:
    """Return what the edits add to each file. Once they have run, the disk is not asked."""
    lines: dict[str, list[str]] = {}
    created = set()
    for edit in edits:
        is_missing = not has_run and not os.path.lexists(edit.path)
        if is_missing and (edit.whole or edit.may_create):
            created.add(edit.path)
        old = _text_of(edit.path) if edit.whole and edit.new and not has_run else edit.old
        lines.setdefault(edit.path, []).extend(_new_lines(old, edit.new))
    return tuple(Addition(path, "\n".join(new), path in created) for path, new in lines.items())


def _new_lines(old: str, new: str) -> list[str]:
    """Return the lines of `new` that `old` lacks. A line that only moved is not new."""
    kept = Counter(old[:_MOST_CHARS].splitlines())
    added = []
    for line in new[:_MOST_CHARS].splitlines():
        if kept.get(line):
            kept[line] -= 1
        else:
            added.append(line)
    return added


def _text_of(path: str) -> str:
    stamp = file_stamp(path)
    try:
        return read_start(Path(path), _MOST_CHARS) if stamp and stamp.is_regular else ""
    except InvalidError:
        return ""


def _weight(found: tuple[Addition, ...]) -> int:
    return sum(len(addition.text) + 1000 for addition in found)
