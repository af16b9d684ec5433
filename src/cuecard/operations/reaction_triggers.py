"""Watches hooks for text that people will read. It only takes notes, so no hook waits."""

import threading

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


class TriggerWatch:
    def __init__(self, background: Background, history: History) -> None:
        self._background = background
        self._history = history
        self._lock = threading.Lock()
        self._snapshots: dict[tuple[str, str], str | None] = {}
        """Files as they were before a tool call, which a host that overwrites one omits."""

    def __call__(self, visit: Visit) -> Reply | None:
        event, settings = visit.event, visit.settings.reactions
        if not settings.triggers:
            return None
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
            with self._lock:
                before = self._snapshots.pop((source.session, path), None)
                if visit.event.moment == "before_tool":
                    self._snapshots[source.session, path] = text_of(path)
                    if len(self._snapshots) > _SNAPSHOTS:
                        del self._snapshots[next(iter(self._snapshots))]
                    continue
            if tool.outcome != "failed":
                edits = tuple(edit for edit in tool.edits if edit.path == path)
                self._background.file_written(source, settings, written(path, place, edits, before))

    def _notice(self, visit: Visit) -> Reply | None:
        """The section tells the agent about the cap in this same reply, and marks it as said."""
        dues = self._history.dues(visit.event.session)
        lines = [cap_line(visit.settings.reactions.cap)] if dues.cap else []
        if dues.failure:
            self._history.failure_was_said(visit.event.session)
            lines.append(f"Cuecard got no audience reaction. {dues.failure}")
        return Reply(notice=" ".join(lines)) if lines else None
