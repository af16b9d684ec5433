"""Team sync as the rest of the manager sees it: start and stop it, share, and report its state."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

from cuecard.clock import from_epoch
from cuecard.core import Core
from cuecard.errors import CuecardError, UnavailableError
from cuecard.schema.cards import role_shelf
from cuecard.schema.projects import Workspace
from cuecard.schema.team import CONFLICT_SOURCE, URL_VARIABLE, TeamState, TeamStatus
from cuecard.team.address import (
    Address,
    OfflineError,
    SavedUrls,
    display_name,
    parse_url,
    require_driver,
)
from cuecard.team.server_sync import Joiner, ServerSync
from cuecard.team.sync_state import FROM_ENVIRONMENT, Eraser, Share, Shares, SyncState
from cuecard.text import counted
from cuecard.threads import run_aside, wait_for

if TYPE_CHECKING:
    from cuecard.team.server import Server

URL_FILE = "team-servers.json"
# A machine that is joining has nothing to brief with, so its first briefing waits a little.
_FIRST_ANSWER_S = 0.7
_FIRST_CARDS_S = 2.0
_PROBE_S = 6
_SKIPPED_SHOWN = 20
_NOT_SHARED = "This project is not shared. `cuecard team connect URL --as NAME` shares it."

Result = TypeVar("Result")


class Team:
    """Keeps one `ServerSync` for each server that something is shared on.

    Locks are taken in this order: `_reconfiguring`, the store's writer lock, `_lock`. Hooks take
    `_lock`, so whoever holds it must not write to the store or wait for a thread.
    """

    def __init__(self, core: Core) -> None:
        self._core = core
        self.shares = Shares(core.cards)
        self._state = SyncState(core.cards, self.shares)
        self._eraser = Eraser(core)
        self._joiner = Joiner(core)
        self._urls = SavedUrls(core.home.path(URL_FILE))
        self._environment_url = os.environ.get(URL_VARIABLE, "").strip()
        self._syncs: dict[str, ServerSync] = {}
        self._lock = threading.Lock()
        """Guards `_syncs`."""
        self._reconfiguring = threading.RLock()
        """Held while a URL changes or a server is dropped."""
        self._started = threading.Event()
        self._closing = threading.Event()

    def start(self) -> None:
        """Begin to sync in the background. Until then, cards move only on request."""
        self._started.set()
        self._core.cards.on_change(self._notify_change)
        for server in {share.server for share in self.shares.all()}:
            self.sync_of(server)
        self._notify_change()

    def close(self) -> None:
        self._closing.set()
        for sync in self._running():
            sync.thread.stop()

    def is_busy(self) -> bool:
        return any(sync.thread.is_working for sync in self._running())

    def request_rounds(self) -> None:
        """Start a round on every server, to fetch what was missed during a pause."""
        for sync in self._running() if self._started.is_set() else ():
            sync.thread.request()

    def note_use(self) -> None:
        """Note that the user is at work, so that the team's changes are wanted."""
        for sync in self._running():
            sync.thread.note_use()

    def sync_of(self, server: str) -> ServerSync | None:
        """Return the server's sync, and start it if need be. None if its URL is unknown."""
        with self._lock:
            if server not in self._syncs and not self._closing.is_set():
                is_saved = server != FROM_ENVIRONMENT
                if url := self._urls.get(server) if is_saved else self._environment_url:
                    joiner = None if is_saved else self._joiner
                    self._syncs[server] = ServerSync(
                        self._core, server, url, self._eraser, joiner, self._started
                    )
            return self._syncs.get(server)

    def require_sync(self, server: str) -> ServerSync:
        if sync := self.sync_of(server):
            return sync
        raise _unknown_url(server)

    def join_if_shared(self, workspace: Workspace, *, wait: bool = True) -> None:
        """Join the project if `CUECARD_TEAM_URL` is set and somebody has shared it there."""
        self.note_use()
        if not self._environment_url or self._core.settings.is_paused(workspace.project):
            return
        joiner = self._joiner
        # Never wait twice for one project, and never for a server that has yet to answer.
        wait &= joiner.answered.is_set() and not joiner.was_asked(workspace.project)
        if not joiner.want(workspace) or not (sync := self.sync_of(FROM_ENVIRONMENT)):
            return
        ticket = sync.thread.request()
        if wait and not sync.thread.problem:
            with contextlib.suppress(CuecardError):
                require_driver()
            sync.thread.wait(ticket, _FIRST_ANSWER_S)
            if joiner.answered.is_set():
                sync.thread.wait(ticket, _FIRST_CARDS_S)

    def join_in_next_round(self, workspace: Workspace, *, again: bool) -> None:
        """Look for the project at `CUECARD_TEAM_URL`; with `again`, even after a disconnect."""
        self._joiner.want(workspace, again=again)

    def use_environment_url(self, url: str) -> None:
        """Use `url` in place of `CUECARD_TEAM_URL`. Like the variable, it is never saved."""
        parse_url(url)
        with self._reconfiguring:
            if url != self._environment_url:
                self._environment_url = url
                self._stop(FROM_ENVIRONMENT)

    def run_on_server(self, address: Address, action: Callable[["Server"], Result]) -> Result:
        """Return the result of `action`, run on a thread that a closing manager leaves behind."""
        from cuecard.team.server import run_on_new_connection

        result = run_aside(lambda: run_on_new_connection(address, action), "team command")
        if not wait_for([result], stop=self._closing):
            raise _stopped()
        return result.result()

    def add(self, address: Address, shelf: str, project: str, name: str, author: str) -> None:
        """Share `shelf`. The project's other shares move to the same server and author."""
        with self._reconfiguring:
            if self._urls.get(address.shown) != address.url:
                self._urls.save(address)
                self._stop(address.shown)
            others = {share.shelf: share.name for share in self.shares.of_project(project)}
            with self._core.store.write():
                for each, its_name in (others | {shelf: name}).items():
                    self.shares.add(
                        each, project=project, server=address.shown, name=its_name, author=author
                    )
            self.drop_unused_servers()

    def leave(self, project: str) -> None:
        """Stop sharing the project and its roles, without telling the team.

        This is safe inside a transaction. Call `drop_unused_servers` after that has ended.
        """
        self._joiner.leave(project)
        for share in self.shares.of_project(project):
            self.shares.remove(share)

    def leave_role(self, role: str) -> bool:
        """Stop sharing the role. Return False if it was not shared."""
        if share := self.shares.of_shelf(role_shelf(role)):
            self.shares.remove(share)
        return share is not None

    def drop_unused_servers(self) -> None:
        """Disconnect from the servers that nothing is shared on any more, and delete their URLs."""
        with self._reconfiguring:
            used = {share.server for share in self.shares.all()}
            self._urls.keep_only(used)
            with self._lock:
                unused = self._syncs.keys() - used - {FROM_ENVIRONMENT}
            for server in unused:
                self._stop(server)
        self._notify_change()

    def probe(self, workspace: Workspace) -> None:
        """Start a round and wait a few seconds for it, so that `status` is up to date."""
        self.join_if_shared(workspace, wait=False)
        shares = self.shares.of_project(workspace.project)
        if sync := self.sync_of(shares[0].server if shares else FROM_ENVIRONMENT):
            sync.thread.wait(sync.thread.request(), _PROBE_S)

    def exchange(self, server: str, project: str) -> None:
        """Run one whole round now, and raise the error of any of the project's shares."""
        sync = self.require_sync(server)
        if not sync.thread.wait(sync.thread.request()):
            raise _stopped()
        if problem := sync.problem_of(self.shares.of_project(project)):
            raise type(problem)(str(problem))

    def received(self, ids: Iterable[str]) -> dict[str, int]:
        """Return, for each of these cards that has one, the last revision that a server gave it."""
        return self._state.received(ids)

    def syncs(self, shelf: str) -> bool:
        return self.shares.of_shelf(shelf) is not None

    def versions_of(self, shelf: str, card_id: str) -> tuple[str, ...]:
        """Return the digests of the last versions of a card that the team has had."""
        share = self.shares.of_shelf(shelf)
        base = self._state.bases(share, [card_id]).get(card_id) if share else None
        return base.version.lineage if base else ()

    def status(self, project: str) -> TeamStatus:
        """Return the state of the project's sync with all counts. It never asks the server."""
        shares, state = self.shares.of_project(project), self._state
        drafts = self._core.cards.newest([share.shelf for share in shares], status="draft")
        counts = {
            "shared": sum(map(state.count_shared, shares)),
            "conflicts": sum(draft.source == CONFLICT_SOURCE for draft in drafts),
            "skipped": [card for share in shares for card in state.skipped(share, _SKIPPED_SHOWN)],
        }
        return self.health(project).model_copy(update=counts)

    def health(self, project: str, pending_at_most: int = -1) -> TeamStatus:
        """Return `status` without the counts that take long in a large store."""
        shares = self.shares.of_project(project)
        if not shares:
            return self._unshared_status(project)
        first = shares[0]
        sync = self.sync_of(first.server)
        problem = sync.problem_of(shares) if sync else _unknown_url(first.server)
        pending = sum(self._state.count_pending(share, pending_at_most) for share in shares)
        is_behind = sync is not None and not all(sync.has_caught_up(share) for share in shares)
        state, detail = self._summary(first, problem, pending, is_behind)
        return TeamStatus(
            status=state,
            detail=detail,
            server=first.server or (sync.thread.shown if sync else None) or None,
            project=display_name(first.name),
            author=first.author,
            roles=[display_name(share.name) for share in shares[1:]],
            read_only=bool(first.read_only),
            pushed=sum(share.pushed for share in shares),
            pulled=sum(share.pulled for share in shares),
            pending=pending,
            consecutive_failures=sync.thread.failures if sync and problem else 0,
            last_sync_at=from_epoch(first.synced_at) if first.synced_at else None,
        )

    def _summary(
        self, share: Share, problem: CuecardError | None, pending: int, is_behind: bool
    ) -> tuple[TeamState, str]:
        waiting = f" This machine has {counted(pending, 'change')} to send." if pending else ""
        if self._core.settings.is_paused(share.project):
            return "paused", f"Nothing is exchanged while Cuecard is paused.{waiting}"
        if problem:
            return _failure(problem), f"{problem}{waiting}"
        if is_behind or (pending and not share.read_only):
            return "syncing", f"Exchanging cards with the server.{waiting}"
        if share.read_only:
            return "read_only", f"This database role only reads, so nothing is sent.{waiting}"
        return "ok", "Up to date."

    def _unshared_status(self, project: str) -> TeamStatus:
        sync = self.sync_of(FROM_ENVIRONMENT)
        if sync is None:
            return TeamStatus(detail=_NOT_SHARED)
        if not self._joiner.is_waiting(project):
            return TeamStatus(detail=f"{URL_VARIABLE} only joins shared projects. {_NOT_SHARED}")
        problem = sync.thread.problem
        return TeamStatus(
            status=_failure(problem) if problem else "syncing",
            detail=str(problem or f"Looking for this project at {URL_VARIABLE}."),
            server=sync.thread.shown or None,
            consecutive_failures=sync.thread.failures,
        )

    def _running(self) -> list[ServerSync]:
        with self._lock:
            return list(self._syncs.values())

    def _notify_change(self) -> None:
        for sync in self._running():
            sync.thread.notify_change()

    def _stop(self, server: str) -> None:
        with self._lock:
            sync = self._syncs.get(server)
        if sync:
            # It stays listed until it has stopped, so that no second thread syncs the same shares.
            sync.thread.stop()
            with self._lock:
                del self._syncs[server]


def _failure(problem: CuecardError) -> TeamState:
    return "offline" if isinstance(problem, OfflineError) else "failing"


def _stopped() -> UnavailableError:
    return UnavailableError("Team sync was stopped before it had finished. Run the command again.")


def _unknown_url(server: str) -> UnavailableError:
    if server == FROM_ENVIRONMENT:
        return UnavailableError(
            f"This project was joined through {URL_VARIABLE}, which is no longer set."
            " Set it and run `cuecard team sync`, or run `cuecard team disconnect`."
        )
    return UnavailableError(f"The URL of {server} is not saved here. Run `cuecard team connect`.")
