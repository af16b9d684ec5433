"""Watches hooks for text that people will read. It only takes notes, so no hook waits."""

import threading
from typing import NamedTuple

from cuecard.context.sections.reactions import cap_line
from cuecard.operations.visits import Visit
from cuecard.reactions.background import Background
from cuecard.reactions.changes import paths_written_by, place_of, written
from cuecard.reactions.files import text_of
from cuecard.reactions.history import History
from cuecard.reactions.messages import may_hold_message
from cuecard.reactions.pieces import triggers_for
from cuecard.reactions.triggered import Source
from cuecard.schema.events import Reply, ToolCall

_FILES_PER_CALL = 20
_SNAPSHOTS = 40


class _Snapshot(NamedTuple):
    text: str | None
    is_fresh: bool
    """Taken just before a tool call, and not after an earlier one."""


class TriggerWatch:
    def __init__(self, background: Background, history: History) -> None:
        self._background = background
        self._history = history
        self._lock = threading.Lock()
        self._snapshots: dict[tuple[str, str], _Snapshot] = {}
        """Files as they were before a tool call, which a host that overwrites one omits."""

    def __call__(self, visit: Visit) -> Reply | None:
        event, settings = visit.event, visit.settings.reactions
        source = Source(visit.workspace, event.session, visit.context.agent)
        if event.moment == "session_start" and settings.has_model and settings.cap:
            self._background.session_started(source)
        if event.tool:
            if may_hold_message(event.tool):
                self._background.tool_seen(source, settings, event.tool)
            self._watch_files(visit, source, event.tool)
        return self._notice(visit) if event.carries_context and not source.agent else None

    def _watch_files(self, visit: Visit, source: Source, tool: ToolCall) -> None:
        settings = visit.settings.reactions
        for path in paths_written_by(tool, visit.workspace.cwd)[:_FILES_PER_CALL]:
            place = place_of(path, visit.workspace)
            if not place or not triggers_for(place, settings.triggers):
                continue
            key = (source.session, path)
            if visit.event.moment == "before_tool":
                self._remember(key, _Snapshot(text_of(path), is_fresh=True))
            elif tool.outcome != "failed":
                edits = tuple(edit for edit in tool.edits if edit.path == path)
                last = self._snapshots.get(key)
                # Where no hook comes before a tool, the last write is the best that is known.
                helps = last and (last.is_fresh or not any(edit.old for edit in edits))
                file = written(path, place, edits, last.text if last and helps else None)
                self._remember(key, _Snapshot(file.after, is_fresh=False))
                self._background.file_written(source, settings, file)

    def _remember(self, key: tuple[str, str], snapshot: _Snapshot) -> None:
        with self._lock:
            self._snapshots.pop(key, None)
            self._snapshots[key] = snapshot
            if len(self._snapshots) > _SNAPSHOTS:
                del self._snapshots[next(iter(self._snapshots))]

    def _notice(self, visit: Visit) -> Reply | None:
        """The section tells the agent about the cap in this same reply, and marks it as said."""
        dues = self._history.dues(visit.event.session)
        lines = [cap_line(visit.settings.reactions.cap)] if dues.cap else []
        if dues.failure:
            self._history.failure_was_said(visit.event.session)
            lines.append(f"Cuecard got no audience reaction. {dues.failure}")
        return Reply(notice=" ".join(lines)) if lines else None
