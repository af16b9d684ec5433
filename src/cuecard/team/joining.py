"""`CUECARD_TEAM_URL`: joins the projects that somebody has shared there, and shares no other."""

import os
import threading
import time
from typing import TYPE_CHECKING

from cuecard.errors import InvalidError
from cuecard.projects.identity import Projects
from cuecard.schema.cards import project_shelf
from cuecard.schema.projects import Workspace
from cuecard.schema.team import NAME_VARIABLE
from cuecard.team import naming
from cuecard.team.shares import FROM_ENVIRONMENT, Shares

if TYPE_CHECKING:
    from cuecard.team.server import Server

_ASK_AGAIN_AFTER_S = 60


class Joiner:
    def __init__(self, shares: Shares, projects: Projects, since: float) -> None:
        """Cards made before `since` were not written for this team, and stay here."""
        self._shares, self._projects, self._since = shares, projects, since
        self._wanted: dict[str, Workspace] = {}
        self._asked: dict[str, float] = {}
        self._left: set[str] = set()
        self.answered = threading.Event()
        """Clear from the moment that a project is wanted until the server has been heard."""
        self.answered.set()

    def want(self, workspace: Workspace, *, again: bool = False) -> bool:
        """False if there is no need to ask the server."""
        project, now = workspace.project, time.monotonic()
        if again:
            self._left.discard(project)
        elif project in self._left or now < self._asked.get(project, 0):
            return False
        self._asked[project] = now + _ASK_AGAIN_AFTER_S
        if self._shares.of_shelf(project_shelf(project)):
            return False
        self._wanted[project] = workspace
        self.answered.clear()
        return True

    def was_asked(self, project: str) -> bool:
        return project in self._asked

    def leave(self, project: str) -> None:
        self._left.add(project)
        self._wanted.pop(project, None)

    def is_waiting(self, project: str) -> bool:
        return project in self._wanted

    def has_work(self) -> bool:
        return bool(self._wanted)

    def join(self, server: "Server") -> None:
        if not self._wanted:
            return
        shelves = server.shelves()
        self.answered.set()
        author = os.environ.get(NAME_VARIABLE, "").strip() or server.connection.pg.info.user
        for project, workspace in list(self._wanted.items()):
            ours = self._name(workspace)
            if ours and (shelf := naming.find(ours, shelves)):
                self._add(project, shelf.name, author)
            self._wanted.pop(project, None)

    def _name(self, workspace: Workspace) -> naming.SharedShelf | None:
        origin = self._projects.describe(workspace.project, workspace).origin
        try:
            return naming.of_repository(workspace, origin)
        except InvalidError:
            return None

    def _add(self, project: str, name: str, author: str) -> None:
        shelf = project_shelf(project)
        with self._shares.store.write():
            is_free = not any(s.shelf == shelf or s.name == name for s in self._shares.all())
            if is_free and project in self._wanted and project in self._projects.ids():
                self._shares.add(
                    shelf,
                    project=project,
                    server=FROM_ENVIRONMENT,
                    name=name,
                    author=author,
                    since=self._since,
                )
