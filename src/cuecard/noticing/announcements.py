"""The cards that each session has shown its user, and the lines that wait to be shown."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from cachetools import TTLCache

from cuecard.schema.cards import Card
from cuecard.storage.database import Database

_SESSIONS = 200
_LINES_WAIT_S = 3600
_MOST_LINES = 5


@dataclass(frozen=True, slots=True)
class Announced:
    card: str
    revision: int
    """The revision that the user was shown."""
    replaces: str
    """The card that keeping this one replaces, or ""."""


class Announcements:
    def __init__(self, activity: Database) -> None:
        self._activity = activity
        self._lock = threading.Lock()
        self._lines: TTLCache[str, list[str]] = TTLCache(_SESSIONS, _LINES_WAIT_S)

    def add(
        self, session: str, cards: Sequence[Card], *, replaces: str = "", joins_last: bool = False
    ) -> None:
        """Make these the cards that a marker without an id settles, or add them to those."""
        with self._activity.write() as connection:
            sql = "SELECT coalesce(max(batch), 0) FROM announced_cards WHERE session = ?"
            batch = connection.execute(sql, (session,)).fetchone()[0] + (not joins_last)
            connection.executemany(
                "INSERT OR REPLACE INTO announced_cards SELECT id, ?, ?, ?, ? FROM sessions"
                " WHERE id = ?",
                [(card.id, card.revision, replaces, batch, session) for card in cards],
            )

    def last(self, session: str) -> list[str]:
        sql = (
            "SELECT card FROM announced_cards WHERE session = ?1"
            " AND batch = (SELECT max(batch) FROM announced_cards WHERE session = ?1)"
        )
        return [row[0] for row in self._activity.rows(sql, (session,))]

    def get(self, session: str, card_id: str) -> Announced | None:
        sql = "SELECT card, revision, replaces FROM announced_cards WHERE session = ? AND card = ?"
        row = self._activity.row(sql, (session, card_id))
        return Announced(*row) if row else None

    def shown_again(self, session: str, card: Card) -> None:
        sql = "UPDATE announced_cards SET revision = ? WHERE session = ? AND card = ?"
        self._activity.execute(sql, (card.revision, session, card.id))

    def queue_line(self, session: str, line: str) -> None:
        """Keep a line for the session's next hook, since a tool's result reaches only the model."""
        with self._lock:
            self._lines[session] = [*self._lines.get(session, []), line][-_MOST_LINES:]

    def take_lines(self, session: str) -> list[str]:
        with self._lock:
            return self._lines.pop(session, [])

    def forget_lines(self) -> None:
        with self._lock:
            self._lines.clear()
