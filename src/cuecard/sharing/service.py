"""Decides when a shared folder is read and written, and does so on one thread."""

import logging
import os
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from cuecard.core import Core
from cuecard.errors import ConflictError, CuecardError, UnavailableError
from cuecard.schema.cards import USER_SHELF, project_shelf
from cuecard.schema.projects import Workspace
from cuecard.sharing.listing import Listing
from cuecard.sharing.state import SharedShelves, ShelfState
from cuecard.team.service import Team

if TYPE_CHECKING:
    from cuecard.sharing.folder import Folder

log = logging.getLogger(__name__)
T = TypeVar("T")

_WAIT_FOR_FILE_S = 0.4


@dataclass(slots=True)
class Copy:
    """A shared folder in one worktree."""

    shelf: str
    listing: Listing
    round: Future[None] | None = None
    failure: str = ""
    """Why the last round could not end."""


class _Caller(threading.local):
    workspace: Workspace | None = None
    is_worker = False


class Sharing:
    def __init__(self, core: Core, team: Team) -> None:
        self._core, self._team = core, team
        self.shelves = SharedShelves(core.store)
        self.folders = self.shelves.folders()
        """By shelf, as they are stored."""
        self._copies: dict[tuple[str, str], Copy] = {}
        self._last_used: dict[str, Copy] = {}
        self._caller = _Caller()
        self._worker = ThreadPoolExecutor(1, "sharing", self._become_worker)
        self._closed = False
        core.cards.on_change(self._after_change)

    def copies(self, workspace: Workspace | None) -> list[Copy]:
        """Return the folders that a caller in this workspace uses: its project's and the user's."""
        shelves = [project_shelf(workspace.project), USER_SHELF] if workspace else [USER_SHELF]
        root, folders = workspace.root if workspace else "", self.folders
        return [
            self._copy(shelf, os.path.normpath(os.path.join(root, folders[shelf])))
            for shelf in shelves
            if shelf in folders
        ]

    def enter(self, workspace: Workspace | None) -> None:
        """Note where this thread's caller is, so that what it saves is written there."""
        self._caller.workspace = workspace

    def refresh(
        self, workspace: Workspace | None, wait_s: float, *, thorough: bool = False
    ) -> None:
        """Take up what has changed in the caller's folders, waiting at most this long."""
        for copy in self.copies(workspace):
            self._last_used[copy.shelf] = copy
            is_running = copy.round is not None and not copy.round.done()
            if is_running or copy.failure or _has_changed(copy, thorough=thorough):
                wait([self._start_round(copy)], wait_s)

    def run(self, action: Callable[[], T]) -> T:
        """Run an action between two rounds, and return its result."""
        return self._worker.submit(action).result()

    def exchange(
        self, copy: Copy, before_writing: Callable[["Folder"], None] | None = None
    ) -> "Folder":
        """Read a folder's changes, and then write what is due. Call it through `run`."""
        # These load the readers of Markdown and YAML, which most managers never need.
        from cuecard.sharing import outgoing
        from cuecard.sharing.incoming import Incoming

        folder = self.open(copy.shelf, copy.listing.folder)
        try:
            outgoing.note_changes(folder, self._team.received)
            if os.path.realpath(folder.path) != folder.path:
                raise PermissionError(0, "it is a link, which a repository could point anywhere")
            stamps = copy.listing.read()
            Incoming(folder, partial(self._team.versions_of, copy.shelf)).take(stamps)
            if before_writing:
                before_writing(folder)
            outgoing.note_changes(folder, self._team.received)
            outgoing.write_due(folder)
        except BaseException:
            copy.listing.forget()
            raise
        finally:
            if news := folder.counts - Counter(written=folder.counts["written"]):
                folder.state.add_news(news)
        if folder.counts["written"]:
            self._relist(copy, folder)
        return folder

    def open(self, shelf: str, path: str) -> "Folder":
        from cuecard.sharing.folder import Folder

        return Folder(path, self._core.cards, self.state(shelf), self._give_way)

    def state(self, shelf: str) -> ShelfState:
        return ShelfState(self._core.store, shelf)

    def reload(self) -> None:
        """Take up a change to which shelves are shared."""
        self.folders = self.shelves.folders()
        copies, self._copies, self._last_used = self._copies, {}, {}
        for copy in copies.values():
            copy.listing.close()

    def forget_removed_worktrees(self) -> None:
        for folder in self.shelves.seen_folders():
            if not os.path.isdir(os.path.dirname(folder)):
                self.shelves.forget_folder(folder)
                for key in [key for key in self._copies if key[1] == folder]:
                    self._copies.pop(key).listing.close()

    def is_busy(self) -> bool:
        return any(copy.round and not copy.round.done() for copy in list(self._copies.values()))

    def close(self) -> None:
        self._closed = True
        self._worker.shutdown(cancel_futures=True)
        for copy in self._copies.values():
            copy.listing.close()

    def _copy(self, shelf: str, path: str) -> Copy:
        key = shelf, path
        return self._copies.get(key) or self._copies.setdefault(key, Copy(shelf, Listing(path)))

    def _become_worker(self) -> None:
        self._caller.is_worker = True

    def _after_change(self) -> None:
        """Write a changed card where its caller is, or else where its project was last used."""
        if not self.folders or self._caller.is_worker or self._closed:
            return
        own = {copy.shelf: copy for copy in self.copies(self._caller.workspace)}
        rounds = {
            shelf: self._start_round(copy, if_store_changed=True)
            for shelf, copy in (self._last_used | own).items()
        }
        if self._caller.workspace:
            # The user's next command may be `git add`.
            wait([rounds[shelf] for shelf in own], _WAIT_FOR_FILE_S)

    def _start_round(self, copy: Copy, *, if_store_changed: bool = False) -> Future[None]:
        copy.round = self._worker.submit(self._round, copy, if_store_changed)
        return copy.round

    def _round(self, copy: Copy, if_store_changed: bool) -> None:
        from cuecard.sharing.outgoing import has_news

        if copy is not self._copies.get((copy.shelf, copy.listing.folder)):
            return
        has_work = not if_store_changed and (copy.failure or _has_changed(copy))
        if not (has_work or has_news(self._core.cards, self.state(copy.shelf))):
            return
        try:
            try:
                self.exchange(copy)
            except ConflictError:
                self.exchange(copy)  # A card was edited here while its file was being read.
            copy.failure = ""
        except (OSError, CuecardError) as error:
            copy.failure = getattr(error, "strerror", None) or str(error)
        except Exception:
            log.exception("A shared folder could not be read")
            copy.failure = "an unexpected error; see manager.log"

    def _relist(self, copy: Copy, folder: "Folder") -> None:
        """Keep our own writes from counting as changes."""
        known = {file.name: file.stamp for file in folder.files.values() if not file.absence}
        if copy.listing.read() != known:
            copy.listing.forget()

    def _give_way(self) -> None:
        if self._closed:
            raise UnavailableError("The manager is stopping. Run the command again.")


def _has_changed(copy: Copy, *, thorough: bool = False) -> bool:
    try:
        return copy.listing.has_changed(thorough=thorough)
    except OSError:
        return True  # The round will name the cause.
