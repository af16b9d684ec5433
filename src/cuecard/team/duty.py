"""What the link to one server does each time it wakes."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cuecard.cards.store import CardStore
from cuecard.errors import CuecardError
from cuecard.pace import Pace
from cuecard.settings import SettingsFile
from cuecard.team.books import Books
from cuecard.team.erasing import Eraser
from cuecard.team.failures import OfflineError, ShareEndedError, StoppedError
from cuecard.team.joining import Joiner
from cuecard.team.link import Link
from cuecard.team.rounds import Round
from cuecard.team.shares import Share, Shares

if TYPE_CHECKING:
    from cuecard.team.server import Server

_LOOK_FOR_A_PAUSE_EVERY_S = 0.1


@dataclass(frozen=True, slots=True)
class Parts:
    cards: CardStore
    shares: Shares
    books: Books
    eraser: Eraser
    settings: SettingsFile
    pace: Pace


class Duty:
    def __init__(
        self,
        parts: Parts,
        server: str,
        url: str,
        joiner: Joiner | None,
        is_automatic: Callable[[], bool],
    ) -> None:
        self._parts, self._server, self._joiner = parts, server, joiner
        self._looked_at = 0.0
        self.url = url
        self._problems: dict[int, CuecardError] = {}
        self._caught_up: set[int] = set()
        self.link = Link(self, is_automatic)
        self.link.start()

    def is_wanted(self) -> bool:
        return bool(self._active() or (self._joiner and self._joiner.has_work()))

    def run(self, server: "Server", has_news: bool) -> bool:
        if self._joiner:
            self._joiner.join(server)
        shares = self._active()
        for share in shares:
            if has_news or self._has_news_here(share):
                self._exchange(server, share)
        return not any(share.id in self._problems for share in shares)

    def problem_of(self, shares: list[Share]) -> CuecardError | None:
        own = (self._problems.get(share.id) for share in shares)
        return self.link.problem or self.link.silence() or next(filter(None, own), None)

    def has_caught_up(self, share: Share) -> bool:
        """Whether a round has reached its end since the manager started, and none is half way."""
        return share.id in self._caught_up and share.position >= share.head

    def _active(self) -> list[Share]:
        shares = self._parts.shares.on_server(self._server)
        return [share for share in shares if not self._parts.settings.is_paused(share.project)]

    def _has_news_here(self, share: Share) -> bool:
        books = self._parts.books
        if share.id not in self._caught_up:
            return share.id not in self._problems
        try:
            while books.scan(share):
                self._pause(share)
        except ShareEndedError:
            return False
        return not share.read_only and bool(books.queued(share))

    def _exchange(self, server: "Server", share: Share) -> None:
        parts = self._parts
        try:
            Round(parts.cards, parts.eraser, server, share, lambda: self._pause(share)).run()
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

    def _pause(self, share: Share) -> None:
        self._parts.pace.give_way()
        if self.link.stopping:
            raise StoppedError
        if (now := time.monotonic()) > self._looked_at + _LOOK_FOR_A_PAUSE_EVERY_S:
            self._looked_at = now
            if self._parts.settings.is_paused(share.project):
                raise ShareEndedError
