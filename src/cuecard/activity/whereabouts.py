"""Settles which project a session is in, and which other checkouts a call touches."""

import contextlib
import hashlib
import os
from dataclasses import replace
from datetime import timedelta

from cuecard.clock import Clock
from cuecard.errors import InvalidError
from cuecard.files import is_inside
from cuecard.projects.identity import Projects
from cuecard.schema.events import Event
from cuecard.schema.projects import Workspace
from cuecard.settings import SettingsFile
from cuecard.shell import commands as shell
from cuecard.shell.wrappers import own_wrappers
from cuecard.storage.database import Database

_KEPT_FOR = timedelta(days=35)
_MOST_PATHS = 60
_MOST_CHECKOUTS = 8


class Whereabouts:
    def __init__(
        self, projects: Projects, activity: Database, settings: SettingsFile, clock: Clock
    ) -> None:
        self._projects = projects
        self._activity = activity
        self._settings = settings
        self._clock = clock

    def locate(self, cwd: str, session: str | None) -> Workspace:
        """Return the workspace of the project that the session began in, wherever `cwd` is.

        A session follows `cwd` only into another worktree of that project.
        """
        began = self._beginning(session) if session else None
        if began is None:
            return self._projects.locate(cwd)
        project, worktree = began
        cwd = self._projects.real_folder(cwd)
        here = self._projects.checkout_of(cwd) if os.path.isdir(cwd) else None
        if here and (here.project == project or here.root == worktree):
            return here
        if os.path.isdir(worktree):
            own = self._projects.locate(worktree)
        else:
            own = Workspace(project, worktree, worktree)
        if here and here.project == own.project:
            return here
        entered = here or self._projects.paused_folder_of(cwd)
        return replace(own, cwd=cwd, touched=_others(own, [entered] if entered else []))

    def of_event(self, event: Event) -> Workspace:
        """Return the session's workspace, with the checkouts that the event's call touches."""
        is_start = event.moment == "session_start" and not event.agent
        begins = is_start and event.source in ("startup", "resume")
        is_new = begins and event.source == "startup"
        workspace = self.locate(event.cwd, None if is_new else event.session)
        # A session that is resumed in another checkout begins there anew.
        if begins and workspace.touched and not is_inside(workspace.cwd, workspace.root):
            workspace = self._projects.locate(event.cwd)
        if begins or self.is_paused(workspace):
            self._note_pause(event.session, workspace)
        if event.tool is None or self.is_paused(workspace):
            return workspace
        with own_wrappers(self._settings.get(workspace.project).commands.wrappers):
            has_run = event.moment == "after_tool"
            return self.with_touched(workspace, event.tool.command, event.tool.paths, has_run)

    def with_touched(
        self, workspace: Workspace, command: str, paths: tuple[str, ...], has_run: bool = False
    ) -> Workspace:
        """Add the checkouts in which a command runs, or that hold a path which the call names."""
        cwd = workspace.cwd
        folders = [
            shell.working_folder(each, folder)
            for each, folder in shell.with_folders(command, cwd, may_have_moved=has_run)
            if not (each.nested or shell.is_silent(each) or each.joined_by == "|")
        ]
        named = dict.fromkeys([*folders, *paths, *shell.named_paths(command, cwd)])
        found: dict[str, Workspace | None] = {cwd: None}
        for path in list(named)[:_MOST_PATHS]:
            folder = path if path in folders or os.path.isdir(path) else os.path.dirname(path)
            if folder not in found:
                found[folder] = None
                # Reading a file of a dependency's checkout does not make that a project.
                with contextlib.suppress(InvalidError):
                    found[folder] = self._projects.checkout_of(folder, register=path in folders)
        touched = _others(workspace, [*workspace.touched, *filter(None, found.values())])
        last = [cwd, *map(os.path.dirname, paths[:1]), *folders][-1]
        ran_in = next(iter(workspace.touched), None) if last == cwd else found.get(last)
        return replace(workspace, touched=touched, ran_in=ran_in.root if ran_in else "")

    def is_paused(self, workspace: Workspace) -> bool:
        """Return True if the workspace's project, or a superproject of it, is paused."""
        return any(self._settings.is_paused(w.project) for w in (workspace, *workspace.above))

    def touches_a_pause(self, workspace: Workspace) -> bool:
        """Return True if the workspace, or a checkout that it touches, is paused."""
        return any(map(self.is_paused, (workspace, *workspace.touched)))

    def without_paused(self, workspace: Workspace) -> Workspace:
        """Return the workspace without the paused checkouts among those that it touches."""
        others = tuple(other for other in workspace.touched if not self.is_paused(other))
        return replace(workspace, touched=others)

    def expire(self) -> None:
        before = (self._clock() - _KEPT_FOR).timestamp()
        self._activity.execute("DELETE FROM paused_sessions WHERE began_at < ?", (before,))

    def _beginning(self, session: str) -> tuple[str, str] | None:
        """Return the session's project and worktree, if a hook has reported it."""
        row = self._paused(session)
        if not (row and self._settings.is_paused(row[0])):
            sql = "SELECT project, worktree FROM sessions WHERE id = ?"
            known = self._activity.row(sql, (session,))
            return (known[0], known[1]) if known else row
        return row

    def _paused(self, session: str) -> tuple[str, str] | None:
        sql = "SELECT project, worktree FROM paused_sessions WHERE session_hash = ?"
        row = self._activity.row(sql, (_hash(session),))
        return (row[0], row[1]) if row else None

    def _note_pause(self, session: str, workspace: Workspace) -> None:
        noted, place = self._paused(session), (workspace.project, workspace.root)
        if self.is_paused(workspace) and noted != place:
            row = (_hash(session), *place, self._clock().timestamp())
            self._activity.execute("INSERT OR REPLACE INTO paused_sessions VALUES (?,?,?,?)", row)
        elif noted and noted != place:
            sql = "DELETE FROM paused_sessions WHERE session_hash = ?"
            self._activity.execute(sql, (_hash(session),))


def _others(own: Workspace, checkouts: list[Workspace]) -> tuple[Workspace, ...]:
    """Return these checkouts and their superprojects, once each and without the own ones."""
    known = {each.root for each in (own, *own.above)}
    others = {w.root: w for each in checkouts for w in (each, *each.above) if w.root not in known}
    return tuple(others.values())[:_MOST_CHECKOUTS]


def _hash(session: str) -> str:
    return hashlib.sha256(session.encode("utf-8", "replace")).hexdigest()[:32]
