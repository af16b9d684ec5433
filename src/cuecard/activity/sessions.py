"""Stores the sessions that hooks have reported, and tells which are still live."""

import itertools
import os
import secrets
import sqlite3
from dataclasses import replace
from datetime import datetime, timedelta

from cuecard.clock import Clock, from_epoch
from cuecard.schema.activity import Session
from cuecard.schema.events import Event
from cuecard.schema.projects import Workspace
from cuecard.storage.database import Database

LIVE_FOR = timedelta(minutes=10)
# Hosts can resume a session for about a month, and its ledger has to last as long.
_KEPT_FOR = timedelta(days=35)
_MOST_SESSIONS = 5000
_EXPIRE_EVERY = 50

_ANCESTORS = 4
_SHARED = "several-"


class Sessions:
    def __init__(self, activity: Database, clock: Clock) -> None:
        self._activity = activity
        self._clock = clock
        self._new_sessions = itertools.count(1)

    def record_event(self, event: Event, workspace: Workspace, hook_parent: int = 0) -> str:
        """Add or update the event's session, and return the event's subagent, if it has one."""
        now = self._clock().timestamp()
        known = self._activity.row("SELECT * FROM sessions WHERE id = ?", (event.session,))
        process = known["process"] if known else ""
        if not known or event.moment == "session_start" or has_ended(process):
            process = host_process(hook_parent, event.host) if hook_parent else ""
        agent, inner_agent = _agents(event, known["inner_agent"] if known else "")
        with self._activity.write() as connection:
            connection.execute(
                "INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?9, ?10, ?11)"
                " ON CONFLICT (id) DO UPDATE SET"
                " process = ?7, inner_agent = ?8, last_event_at = ?9, ended_at = ?10",
                (
                    *(event.session, event.host, workspace.project, workspace.root, workspace.cwd),
                    *(f"cct_{secrets.token_hex(12)}", process, inner_agent, now),
                    now if event.moment == "session_end" else None,
                    event.moment == "session_start" and event.source == "clear",
                ),
            )
            # A subagent may work in another worktree without moving its session.
            if (
                known
                and not agent
                and known["cwd"] + known["project"] != (workspace.cwd + workspace.project)
            ):
                connection.execute(
                    "UPDATE sessions SET project = ?, worktree = ?, cwd = ? WHERE id = ?",
                    (workspace.project, workspace.root, workspace.cwd, event.session),
                )
            connection.execute("INSERT OR REPLACE INTO hosts VALUES (?, ?)", (event.host, now))
        # Between the hourly clean-ups, so that a flood of sessions cannot outgrow the limit.
        if not known and next(self._new_sessions) % _EXPIRE_EVERY == 0:
            self.expire()
        return agent

    def with_parent(self, event: Event, workspace: Workspace, hook_parent: int = 0) -> Event:
        """Return a fork's start as a resumption, since its history holds the parent's briefing.

        Where the host names no parent, it is that host's latest session in the worktree.
        """
        if event.source != "fork":
            return event
        named = self._named_at_launch(host_process(hook_parent, event.host)) or event.parent
        parent = self._activity.value(
            "SELECT id FROM sessions WHERE id != ?1 AND project = ?2"
            " AND (id = ?3 OR ?3 = '' AND host = ?4 AND worktree = ?5)"
            " ORDER BY last_event_at DESC, rowid DESC LIMIT 1",
            (event.session, workspace.project, named, event.host, workspace.root),
        )
        is_new = self.get(event.session) is None
        return replace(event, source="resume", parent=parent if parent and is_new else "")

    def _named_at_launch(self, process: str) -> str:
        """Return the session on the command line of a host that has only now been started."""
        sql = "SELECT 1 FROM sessions WHERE process = ?"
        if not process or self._activity.value(sql, (process,)):
            return ""
        words = _read(f"/proc/{process.partition(':')[0]}/cmdline").replace("=", "\0").split("\0")
        return next((word for word in words if word and self.get(word)), "")

    def get(self, session: str) -> Session | None:
        row = self._activity.row("SELECT * FROM sessions WHERE id = ?", (session,))
        return self._session(row) if row else None

    def is_live(self, session: str) -> bool:
        found = self.get(session)
        return bool(found and found.live)

    def recent(self, limit: int, offset: int = 0, project: str | None = None) -> list[Session]:
        rows = self._activity.rows(
            "SELECT * FROM sessions WHERE ?1 IS NULL OR project = ?1"
            " ORDER BY last_event_at DESC LIMIT ?2 OFFSET ?3",
            (project, limit, offset),
        )
        return [self._session(row) for row in rows]

    def token_of(self, session: str) -> str | None:
        """Return the secret that lets a plain GET read what this session may see."""
        token = self._activity.value("SELECT token FROM sessions WHERE id = ?", (session,))
        return str(token) if token else None

    def with_token(self, token: str) -> Session | None:
        row = self._activity.row("SELECT * FROM sessions WHERE token = ?", (token,))
        return self._session(row) if row else None

    def hosts_fired(self) -> dict[str, datetime]:
        return {name: from_epoch(at) for name, at in self._activity.rows("SELECT * FROM hosts")}

    def expire(self) -> None:
        self._activity.execute(
            "DELETE FROM sessions WHERE last_event_at < ? OR id IN"
            " (SELECT id FROM sessions ORDER BY last_event_at DESC LIMIT -1 OFFSET ?)",
            ((self._clock() - _KEPT_FOR).timestamp(), _MOST_SESSIONS),
        )

    def forget_project(self, project: str) -> None:
        self._activity.execute("DELETE FROM sessions WHERE project = ?", (project,))

    def _session(self, row: sqlite3.Row) -> Session:
        return Session.model_validate(dict(row) | {"live": is_live(row, self._clock())})


def is_live(session: sqlite3.Row, now: datetime) -> bool:
    is_recent = now - from_epoch(session["last_event_at"]) < LIVE_FOR
    return is_recent and not session["ended_at"] and not has_ended(session["process"])


def _agents(event: Event, inner: str) -> tuple[str, str]:
    """Return this event's subagent, and the state in which the following events find it.

    The state is an id for the subagents that a host leaves unnamed, and a dot for each further
    one that is running. The id is marked once two have overlapped.
    """
    if event.traits.names_subagents:
        return event.agent, ""
    agent = inner.rstrip(".")
    if not event.tool:
        return "", ""
    if event.tool.kind != "subagent":
        return agent, inner
    if event.moment == "after_tool":
        return "", inner[:-1] if inner != agent else ""
    return "", f"{_SHARED}{inner.removeprefix(_SHARED)}." if inner else secrets.token_hex(6)


def with_agent(event: Event, agent: str) -> Event:
    """Return the event with the subagent that `record_event` has found for it."""
    if agent == event.agent:
        return event
    return replace(event, agent=agent, agent_is_shared=agent.startswith(_SHARED))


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
