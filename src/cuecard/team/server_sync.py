"""Syncs every share on one PostgreSQL server, and joins the projects that are shared there."""

import os
import threading
import time
from typing import TYPE_CHECKING

from cuecard.core import Core
from cuecard.errors import CuecardError, InvalidError
from cuecard.schema.cards import project_shelf
from cuecard.schema.projects import Workspace
from cuecard.schema.team import NAME_VARIABLE
from cuecard.team.address import OfflineError, SharedShelf, find_shelf, shelf_of_repository
from cuecard.team.rounds import Round
from cuecard.team.sync_state import (
    FROM_ENVIRONMENT,
    Eraser,
    Share,
    ShareEndedError,
    Shares,
    SyncState,
)
from cuecard.team.sync_thread import StoppedError, SyncThread

if TYPE_CHECKING:
    from cuecard.team.server import Server

_PAUSE_CHECK_S = 0.1

_ASK_AGAIN_AFTER_S = 60


class ServerSync:
    """Syncs every share on one server, on a thread of its own, and keeps each one's last error."""

    def __init__(
        self,
        core: Core,
        server: str,
        url: str,
        eraser: Eraser,
        joiner: "Joiner | None",
        automatic: threading.Event,
    ) -> None:
        self._cards, self._settings, self._pace = core.cards, core.settings, core.pace
        self._server, self.url = server, url
        self._eraser, self._joiner = eraser, joiner
        self._shares = Shares(core.cards)
        self._state = SyncState(core.cards, self._shares)
        self._pause_checked_at = 0.0
        self._problems: dict[int, CuecardError] = {}
        self._caught_up: set[int] = set()
        self.thread = SyncThread(self, automatic)
        self.thread.start()

    def is_wanted(self) -> bool:
        return bool(self._active() or (self._joiner and self._joiner.has_work()))

    def run(self, server: "Server", has_remote_change: bool) -> bool:
        if self._joiner:
            self._joiner.join(server)
        shares = self._active()
        for share in shares:
            if has_remote_change or self._has_local_work(share):
                self._exchange(server, share)
        return not any(share.id in self._problems for share in shares)

    def problem_of(self, shares: list[Share]) -> CuecardError | None:
        own = (self._problems.get(share.id) for share in shares)
        return self.thread.problem or self.thread.timeout_error() or next(filter(None, own), None)

    def has_caught_up(self, share: Share) -> bool:
        """Return True if a round has ended since the manager started, and none is half way."""
        return share.id in self._caught_up and share.position >= share.head

    def _active(self) -> list[Share]:
        shares = self._shares.on_server(self._server)
        return [share for share in shares if not self._settings.is_paused(share.project)]

    def _has_local_work(self, share: Share) -> bool:
        if share.id not in self._caught_up:
            return share.id not in self._problems
        try:
            while self._state.scan(share):
                self._between_steps(share)
        except ShareEndedError:
            return False
        return not share.read_only and bool(self._state.queued(share))

    def _exchange(self, server: "Server", share: Share) -> None:
        try:
            Round(
                self._cards, self._eraser, server, share, lambda: self._between_steps(share)
            ).run()
        except ShareEndedError:
            self._caught_up.discard(share.id)
        except OfflineError:
            raise
        except CuecardError as error:
            self._problems[share.id] = error
            self._caught_up.discard(share.id)
        else:
            self._problems.pop(share.id, None)
            self._caught_up.add(share.id)

    def _between_steps(self, share: Share) -> None:
        """Let hooks go first, and raise if the thread is stopping or the project was paused."""
        self._pace.give_way()
        if self.thread.stopping:
            raise StoppedError
        if (now := time.monotonic()) > self._pause_checked_at + _PAUSE_CHECK_S:
            self._pause_checked_at = now
            if self._settings.is_paused(share.project):
                raise ShareEndedError


class Joiner:
    """Joins the projects that somebody has shared at `CUECARD_TEAM_URL`. It shares no other."""

    def __init__(self, core: Core) -> None:
        self._store, self._shares, self._projects = core.store, Shares(core.cards), core.projects
        # Older cards were not written for this team, and stay here.
        self._since = core.clock().timestamp()
        self._wanted: dict[str, Workspace] = {}
        self._asked: dict[str, float] = {}
        self._left: set[str] = set()
        self.answered = threading.Event()
        """Clear from the moment that a project is wanted until the server has answered."""
        self.answered.set()

    def want(self, workspace: Workspace, *, again: bool = False) -> bool:
        """Note a project to look for. Return False if there is no need to ask the server."""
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
        author = os.environ.get(NAME_VARIABLE, "").strip() or server.user
        for project, workspace in list(self._wanted.items()):
            ours = self._name(workspace)
            if ours and (shelf := find_shelf(ours, shelves)):
                self._add(project, shelf.name, author)
            self._wanted.pop(project, None)

    def _name(self, workspace: Workspace) -> SharedShelf | None:
        origin = self._projects.describe(workspace.project, workspace).origin
        try:
            return shelf_of_repository(workspace, origin)
        except InvalidError:
            return None

    def _add(self, project: str, name: str, author: str) -> None:
        shelf = project_shelf(project)
        with self._store.write():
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
