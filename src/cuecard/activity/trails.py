"""A small, masked record of each session's work, for the session that comes after it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from cuecard.activity.failures import Failure
from cuecard.activity.sessions import is_live
from cuecard.activity.tasks import Task, task_of
from cuecard.activity.turns import Turn, Turns
from cuecard.clock import Clock
from cuecard.projects.git import has_worktree
from cuecard.schema.activity import Trail
from cuecard.schema.base import Time
from cuecard.schema.events import Event
from cuecard.schema.projects import Workspace
from cuecard.storage.database import Database


class Kept(Turns):
    """A session's turns as they are stored."""

    session: str
    host: str
    updated_at: Time

    def trail(self, task: Task) -> Trail:
        return Trail(
            session=self.session,
            host=self.host,
            branch=task.branch,
            goal=task.goal,
            began_with=task.began_with,
            requests=task.requests,
            last_prompt=task.requests[-1] if task.requests else "",
            files=task.files,
            failing_command=task.failure.command if task.failure else "",
            failing_error=task.failure.error if task.failure else "",
            last_answer=self.last_answer,
            updated_at=self.updated_at,
        )


@dataclass(frozen=True, slots=True)
class LeftBehind:
    kept: Kept
    was_closed: bool
    """Its host said that the session had ended, and so was not killed."""


class Trails:
    def __init__(self, activity: Database, clock: Clock) -> None:
        self._activity = activity
        self._clock = clock

    def follow(self, event: Event, workspace: Workspace) -> None:
        """Update the session's trail with a prompt, a tool's result or the end of a turn."""
        if event.parent and (inherited := self.kept(event.parent, workspace.project)):
            self.pass_on(inherited, event.session, workspace)
        if event.moment not in ("prompt", "after_tool", "stop", "session_end"):
            return
        sql = "SELECT project, body FROM trails WHERE session = ?"
        row = self._activity.row(sql, (event.session,))
        # A session that was resumed in another project leaves its trail in the first.
        if row and row["project"] != workspace.project:
            return
        new = Kept(session=event.session, host=event.host, updated_at=self._clock())
        kept = _read(row["body"]) if row else new
        kept.follow(event, workspace)
        if kept.turns:
            self._put(kept, workspace)

    def pass_on(self, kept: Kept, session: str, workspace: Workspace) -> None:
        """Continue a trail in another session, whose own edits so far stay in it."""
        own = self.kept(session, workspace.project) if session != kept.session else None
        turns = [turn.model_copy(update={"is_answered": True}) for turn in kept.turns]
        turns += [turn for turn in own.turns if turn.files] if own else []
        host = self._activity.value("SELECT host FROM sessions WHERE id = ?", (session,))
        changes = {"session": session, "host": host or kept.host, "turns": turns}
        self._put(kept.model_copy(update=changes), workspace)

    def kept(self, session: str, project: str, since: datetime | None = None) -> Kept | None:
        sql = "SELECT body FROM trails WHERE session = ? AND project = ? AND updated_at >= ?"
        body = self._activity.value(sql, (session, project, since.timestamp() if since else 0))
        return _read(body) if body else None

    def get(self, session: str, project: str) -> Trail | None:
        """Return a session's trail as its hooks alone show it, without asking git."""
        kept = self.kept(session, project)
        return kept.trail(task_of(kept, None, "")) if kept else None

    def left_behind(self, workspace: Workspace, since: datetime) -> Iterator[LeftBehind]:
        """Return the trails in this worktree whose sessions are not live, newest first."""
        rows = self._activity.rows(
            "SELECT trails.worktree, body, last_event_at, ended_at, process"
            " FROM trails JOIN sessions ON id = session WHERE trails.project = ?"
            " AND updated_at >= ?"
            " ORDER BY has_work DESC, updated_at DESC, trails.rowid DESC LIMIT 20",
            (workspace.project, since.timestamp()),
        )
        now = self._clock()
        return (
            LeftBehind(_read(row["body"]), was_closed=bool(row["ended_at"]))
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

    def _put(self, kept: Kept, workspace: Workspace) -> None:
        """Store a trail, unless no hook has reported its session."""
        now = self._clock()
        body = kept.model_copy(update={"updated_at": now}).model_dump_json(exclude_defaults=True)
        has_work = bool(kept.failure) or any(turn.may_have_written for turn in kept.turns)
        self._activity.execute(
            "INSERT OR REPLACE INTO trails (session, project, worktree, updated_at, body, has_work)"
            " SELECT id, ?, ?, ?, ?, ? FROM sessions WHERE id = ?",
            (workspace.project, workspace.root, now.timestamp(), body, has_work, kept.session),
        )


def _read(body: str) -> Kept:
    kept = Kept.model_validate_json(body)
    if not kept.turns:
        # Version 0.1.0 stored the trail itself.
        old = Trail.model_validate_json(body)
        kept.turns = [Turn(request=old.goal, files=dict.fromkeys(old.files, False))]
        kept.turns += [Turn(request=old.last_prompt, is_answered=True)]
        if old.failing_command:
            kept.failure = Failure(command=old.failing_command, error=old.failing_error, jobs=[])
    return kept
