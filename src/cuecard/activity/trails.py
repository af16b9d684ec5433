"""A small, masked record of each session's work, for the session that comes after it."""

import os
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from cuecard.activity.sessions import is_live
from cuecard.clock import Clock
from cuecard.files import is_inside
from cuecard.masking import excerpt
from cuecard.projects.git import has_worktree
from cuecard.schema.activity import Trail
from cuecard.schema.events import Event, ToolCall
from cuecard.schema.projects import Workspace
from cuecard.shell.commands import displays_only, written_paths
from cuecard.shell.signatures import cause_lines
from cuecard.storage.database import Database

_FILES = 12
_CHARS = 300
_WORDS_IN_A_GOAL = 3
_CHARS_IN_A_GOAL = 8  # For scripts that are written without spaces.


class Trails:
    def __init__(self, activity: Database, clock: Clock) -> None:
        self._activity = activity
        self._clock = clock

    def follow(self, event: Event, workspace: Workspace) -> None:
        """Update the session's trail with a prompt, a tool's result or the end of a turn."""
        if event.parent and (inherited := self.get(event.parent, workspace.project)):
            self.put(inherited.model_copy(update={"session": event.session}), workspace)
        if event.moment not in ("prompt", "after_tool", "stop"):
            return
        sql = "SELECT project, body FROM trails WHERE session = ?"
        row = self._activity.row(sql, (event.session,))
        # What a session does after a `cd` into another project is no part of either's trail.
        if row and row["project"] != workspace.project:
            return
        new = Trail(session=event.session, host=event.host, updated_at=self._clock())
        trail = Trail.model_validate_json(row["body"]) if row else new
        if changes := _changes(trail, event, workspace):
            self.put(trail.model_copy(update=changes), workspace)

    def put(self, trail: Trail, workspace: Workspace) -> None:
        """Store a trail, unless no hook has reported its session."""
        now = self._clock()
        body = trail.model_copy(update={"updated_at": now}).model_dump_json()
        self._activity.execute(
            "INSERT OR REPLACE INTO trails SELECT id, ?, ?, ?, ? FROM sessions WHERE id = ?",
            (workspace.project, workspace.root, now.timestamp(), body, trail.session),
        )

    def get(self, session: str, project: str, since: datetime | None = None) -> Trail | None:
        sql = "SELECT body FROM trails WHERE session = ? AND project = ? AND updated_at >= ?"
        body = self._activity.value(sql, (session, project, since.timestamp() if since else 0))
        return Trail.model_validate_json(body) if body else None

    def left_behind(self, workspace: Workspace, since: datetime) -> Iterator[Trail]:
        """Return the trails in this worktree whose sessions are not live, newest first."""
        rows = self._activity.rows(
            "SELECT trails.worktree, body, last_event_at, ended_at, process"
            " FROM trails JOIN sessions ON id = session"
            " WHERE trails.project = ? AND updated_at >= ? ORDER BY updated_at DESC LIMIT 40",
            (workspace.project, since.timestamp()),
        )
        now = self._clock()
        return (
            Trail.model_validate_json(row["body"])
            for row in rows
            if not is_live(row, now) and has_worktree(workspace, row["worktree"])
        )

    def forget_text(self, text: str) -> None:
        self._activity.execute("DELETE FROM trails WHERE instr(body, ?)", (text,))

    def drop(self, session: str) -> None:
        self._activity.execute("DELETE FROM trails WHERE session = ?", (session,))

    def expire(self, project: str, before: datetime) -> None:
        sql = "DELETE FROM trails WHERE project = ? AND updated_at < ?"
        self._activity.execute(sql, (project, before.timestamp()))


def _changes(trail: Trail, event: Event, workspace: Workspace) -> dict[str, Any]:
    if event.tool:
        return _tool_changes(trail, event.tool, workspace)
    if event.agent:
        return {}
    if event.moment == "stop":
        return {"last_answer": excerpt(event.answer, _CHARS)} if event.answer.strip() else {}
    prompt = excerpt(event.prompt, _CHARS)
    is_request = len(prompt.split()) >= _WORDS_IN_A_GOAL or (
        not prompt.isascii() and len(prompt) >= _CHARS_IN_A_GOAL
    )
    if not event.from_user or not is_request:
        return {}
    return {"last_prompt" if trail.goal else "goal": prompt}


def _tool_changes(trail: Trail, tool: ToolCall, workspace: Workspace) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    edited = list(tool.paths) if tool.kind == "edit" else []
    if tool.kind == "shell":
        edited = list(written_paths(tool.command, workspace.cwd))
        command = excerpt(tool.command, _CHARS)
        if not tool.interrupted and not displays_only(tool.command):
            if tool.judgement.outcome == "failed":
                # `judgement.error` passes over lines that are clear but too vague to match on.
                causes = cause_lines(tool.judgement.other_errors.splitlines())
                error = excerpt(causes[0] if causes else tool.judgement.error, 200)
                changes = {"failing_command": command, "failing_error": error}
            elif command == trail.failing_command:
                changes = {"failing_command": "", "failing_error": ""}
    real = map(os.path.realpath, edited[:_FILES] if tool.outcome != "failed" else [])
    inside = [os.path.relpath(p, workspace.root) for p in real if is_inside(p, workspace.root)]
    if names := list(dict.fromkeys(excerpt(path, 120) for path in inside)):
        changes["files"] = [*(name for name in trail.files if name not in names), *names][-_FILES:]
    return changes
