"""The manager's side of all its teams: one link for each server that something is shared on."""

import contextlib
import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from cuecard.cards.store import CardStore
from cuecard.edge.home import Home
from cuecard.errors import CuecardError, UnavailableError
from cuecard.pace import Pace
from cuecard.projects.identity import Projects
from cuecard.schema.cards import role_shelf
from cuecard.schema.projects import Workspace
from cuecard.schema.team import URL_VARIABLE
from cuecard.settings import SettingsFile
from cuecard.team.address import Address, SavedUrls, parse_url, require_driver
from cuecard.team.books import Books
from cuecard.team.duty import Duty, Parts
from cuecard.team.erasing import Eraser, EraseTraces
from cuecard.team.errands import Result, run_errand, stopped
from cuecard.team.joining import Joiner
from cuecard.team.shares import FROM_ENVIRONMENT, Shares

if TYPE_CHECKING:
    from cuecard.team.server import Server

URL_FILE = "team-servers.json"
# A machine that is joining has nothing to brief with, so its first briefing waits a little.
_FIRST_ANSWER_S = 0.7
_FIRST_CARDS_S = 2.0
_PROBE_S = 6


class Team:
    def __init__(
        self,
        home: Home,
        cards: CardStore,
        projects: Projects,
        settings: SettingsFile,
        pace: Pace,
        erase_traces: EraseTraces,
    ) -> None:
        self.shares = Shares(cards)
        books, eraser = Books(cards, self.shares), Eraser(cards, erase_traces)
        self.parts = Parts(cards, self.shares, books, eraser, settings, pace)
        self.joiner = Joiner(self.shares, projects, cards.clock().timestamp())
        self._urls = SavedUrls(home.path(URL_FILE))
        self._environment_url = os.environ.get(URL_VARIABLE, "").strip()
        self._duties: dict[str, Duty] = {}
        self._lock = threading.RLock()
        self._closing = threading.Event()
        self._is_started = False

    def start(self) -> None:
        self._is_started = True
        self.parts.cards.on_change(self.nudge)
        for server in {share.server for share in self.shares.all()}:
            self.duty(server)
        self.nudge()

    def close(self) -> None:
        with self._lock:
            self._closing.set()
        for duty in list(self._duties.values()):
            duty.link.stop()

    def is_busy(self) -> bool:
        return any(duty.link.is_working for duty in list(self._duties.values()))

    def nudge(self) -> None:
        for duty in list(self._duties.values()):
            duty.link.nudge()

    def wake(self) -> None:
        """A pause may have ended, and there may be news from its time."""
        for duty in list(self._duties.values()) if self._is_started else ():
            duty.link.request()

    def duty(self, server: str) -> Duty | None:
        """None if the server's URL is unknown."""
        with self._lock:
            if server not in self._duties and not self._closing.is_set():
                is_saved = server != FROM_ENVIRONMENT
                if url := self._urls.get(server) if is_saved else self._environment_url:
                    joiner = None if is_saved else self.joiner
                    duty = Duty(self.parts, server, url, joiner, lambda: self._is_started)
                    self._duties[server] = duty
            return self._duties.get(server)

    def notice(self, workspace: Workspace, *, wait: bool = True) -> None:
        """Somebody works in this project. Without `CUECARD_TEAM_URL`, that changes nothing."""
        if not self._environment_url or self.parts.settings.is_paused(workspace.project):
            return
        # Never twice for one project, and never for a server that owes an answer.
        wait &= self.joiner.answered.is_set() and not self.joiner.was_asked(workspace.project)
        if not self.joiner.want(workspace) or not (duty := self.duty(FROM_ENVIRONMENT)):
            return
        ticket = duty.link.request()
        if wait and not duty.link.problem:
            with contextlib.suppress(CuecardError):
                require_driver()
            duty.link.wait(ticket, _FIRST_ANSWER_S)
            if self.joiner.answered.is_set():
                duty.link.wait(ticket, _FIRST_CARDS_S)

    def use_environment_url(self, url: str) -> None:
        """It is kept in memory only, as it would be in the environment."""
        parse_url(url)
        with self._lock:
            if url != self._environment_url:
                self._environment_url = url
                self._end(FROM_ENVIRONMENT)

    def ask(self, address: Address, errand: Callable[["Server"], Result]) -> Result:
        return run_errand(address, errand, self._closing)

    def add(self, address: Address, shelf: str, project: str, name: str, author: str) -> None:
        """Share `shelf`. The project's other shares move to the same server and author."""
        with self._lock:
            if self._urls.get(address.shown) != address.url:
                self._urls.save(address)
                self._end(address.shown)
            others = {share.shelf: share.name for share in self.shares.of_project(project)}
            with self.shares.store.write():
                for each, its_name in (others | {shelf: name}).items():
                    self.shares.add(
                        each, project=project, server=address.shown, name=its_name, author=author
                    )
            self.tidy()

    def leave(self, project: str) -> None:
        """Tells the team nothing. Safe inside a transaction; call `tidy` after it."""
        self.joiner.leave(project)
        for share in self.shares.of_project(project):
            self.shares.remove(share)

    def leave_role(self, role: str) -> bool:
        """False if it was not shared."""
        if share := self.shares.of_shelf(role_shelf(role)):
            self.shares.remove(share)
        return share is not None

    def probe(self, workspace: Workspace) -> None:
        """Start a round and give it a moment, so that the project's state is of now."""
        self.notice(workspace, wait=False)
        shares = self.shares.of_project(workspace.project)
        if duty := self.duty(shares[0].server if shares else FROM_ENVIRONMENT):
            duty.link.wait(duty.link.request(), _PROBE_S)

    def tidy(self) -> None:
        """Hang up on the servers that nothing is shared on any more, and drop their URLs."""
        with self._lock:
            used = {share.server for share in self.shares.all()}
            self._urls.keep_only(used)
            for server in self._duties.keys() - used - {FROM_ENVIRONMENT}:
                self._end(server)
        self.nudge()

    def exchange(self, server: str, project: str) -> None:
        """One whole round, now. Raises what kept it from the project's shares."""
        duty = self.duty(server)
        if duty is None:
            raise unknown_url(server)
        if not duty.link.wait(duty.link.request()):
            raise stopped()
        if problem := duty.problem_of(self.shares.of_project(project)):
            raise type(problem)(str(problem))

    def _end(self, server: str) -> None:
        if duty := self._duties.pop(server, None):
            duty.link.stop()


def unknown_url(server: str) -> UnavailableError:
    if server == FROM_ENVIRONMENT:
        return UnavailableError(
            f"This project was joined through {URL_VARIABLE}, which is no longer set."
            " Set it and run `cuecard team sync`, or run `cuecard team disconnect`."
        )
    return UnavailableError(f"The URL of {server} is not saved here. Run `cuecard team connect`.")
