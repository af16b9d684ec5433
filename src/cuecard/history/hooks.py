"""Holds the digest and the running scan, and has new sessions join once the user has agreed."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from cuecard.core import Capability, Core, HookCall
from cuecard.errors import UnavailableError
from cuecard.history.digest import Digest
from cuecard.history.finding import Finder
from cuecard.history.pauses import move_pauses, note_pauses
from cuecard.history.scan import Learner, Scan
from cuecard.schema.history import ScanProgress

log = logging.getLogger(__name__)

# A host may write a turn's last records just after its hook has returned.
_SETTLE_S = 2
_CLOSING_WAIT_S = 5


class ScanStoppedError(UnavailableError):
    def __init__(self) -> None:
        super().__init__("The scan was stopped. Run it again, and it goes on where it was.")


class HistoryCapability(Capability):
    def __init__(self, core: Core, learner: Learner) -> None:
        self.learner = learner
        self.finder = Finder(core)
        self._core = core
        self._digest: Digest | None = None
        self._opening = threading.Lock()
        self._running = threading.Lock()
        self._scans: dict[str, Scan] = {}
        self._timer: threading.Timer | None = None
        self._timing = threading.Lock()
        self._is_started = self._is_closed = False

    def digest(self) -> Digest | None:
        """Return the digest, or None if the user has never agreed to one."""
        return self.open_digest() if os.path.exists(self._core.home.history) else None

    def open_digest(self) -> Digest:
        with self._opening:
            self._digest = self._digest or Digest(self._core.home)
            return self._digest

    @contextmanager
    def scanning(self, ticket: str = "") -> Iterator[Scan]:
        """Wait for the scans before this one, and yield one that `stop` can end."""
        ticket = ticket or os.urandom(8).hex()

        def give_way() -> None:
            self._core.pace.give_way()
            if self._is_closed or ticket not in self._scans:
                raise ScanStoppedError

        self._scans[ticket] = scan = Scan(self._core, self.finder, give_way)
        try:
            with self._running:
                yield scan
        finally:
            self.stop(ticket)

    def progress(self, ticket: str) -> ScanProgress:
        scan = self._scans.get(ticket)
        return scan.progress() if scan else ScanProgress()

    def stop(self, ticket: str) -> None:
        self._scans.pop(ticket, None)

    @contextmanager
    def without_scans(self) -> Iterator[None]:
        """Stop every scan, and let none start meanwhile."""
        self._scans.clear()
        with self._running:
            yield

    def follow(self) -> None:
        """Read what is new in the projects whose history the user has agreed to."""
        settings = self._core.settings
        with self.scanning() as scan:
            digest = self.digest()
            if digest is None or settings.get().paused:
                return

            def is_followed(project: str) -> bool:
                return digest.is_agreed(project) and settings.get(project).history.follow

            scan.read(scan.choose(digest.folders(), is_followed), digest, self.learner)

    def observe(self, hook: HookCall) -> None:
        if hook.event.moment in ("stop", "session_end") and hook.settings.history.follow:
            self._follow_soon()

    def start(self) -> None:
        self._is_started = True

    def close(self) -> None:
        self._is_closed = True
        if self._timer:
            self._timer.cancel()
        if self._running.acquire(timeout=_CLOSING_WAIT_S):
            self._running.release()
        if self._digest:
            self._digest.database.close()

    def is_busy(self) -> bool:
        return bool(self._scans)

    def settings_changed(self) -> None:
        note_pauses(self._core)

    def tidy(self) -> None:
        # The settings may have been edited by hand, and a host without hooks says nothing.
        note_pauses(self._core)
        self._follow_soon()

    def forget_text(self, is_purged: Callable[[str, str], bool]) -> None:
        if digest := self.digest():
            digest.forget_text(is_purged)

    def forget_project(self, project: str) -> None:
        if digest := self.digest():
            # Waiting for a scan here could last for ever, since it may need the store.
            self._scans.clear()
            digest.forget(project)

    def move_project(self, source: str, target: str) -> None:
        move_pauses(self._core, source, target)
        if digest := self.digest():
            digest.move(source, target)

    def _follow_soon(self) -> None:
        with self._timing:
            if self._is_started and not self._timer and os.path.exists(self._core.home.history):
                self._timer = threading.Timer(_SETTLE_S, self._follow_aside)
                self._timer.name, self._timer.daemon = "history", True
                self._timer.start()

    def _follow_aside(self) -> None:
        # Not before the running scan has ended, so that at most one more waits behind it.
        with self._running, self._timing:
            self._timer = None
        try:
            with suppress(ScanStoppedError):
                self.follow()
        except Exception:
            log.exception("New sessions could not be added to the history")
