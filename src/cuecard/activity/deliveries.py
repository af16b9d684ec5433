"""The record of what each cue was given, and the totals."""

import json
from collections.abc import Iterable
from datetime import datetime

from cuecard.clock import from_epoch
from cuecard.schema.activity import CardUse, Day, Delivery
from cuecard.storage.database import IN_LIST, Database

MOST_DELIVERIES = 5000
_NAMES_CARD = "? IN (SELECT json_extract(value, '$.id') FROM json_each(body, '$.cards'))"


class Deliveries:
    def __init__(self, activity: Database) -> None:
        self._activity = activity

    def record(self, delivery: Delivery) -> None:
        """Count a cue and store its delivery. A silent cue is stored only if it had near misses."""
        at = delivery.at.timestamp()
        with self._activity.write() as connection:
            connection.execute(
                "INSERT INTO days VALUES (?1, ?2, 1, ?3, ?4, ?5) ON CONFLICT (project, day) DO"
                " UPDATE SET cues = cues + 1, deliveries = deliveries + ?3, cards = cards + ?4,"
                " tokens = tokens + ?5",
                (
                    *(delivery.project, delivery.at.date().isoformat()),
                    *(delivery.bytes > 0, len(delivery.cards), delivery.tokens),
                ),
            )
            if not delivery.bytes and not delivery.near_misses:
                return
            body = delivery.model_dump_json(exclude_defaults=True)
            newest = connection.execute(
                "INSERT INTO deliveries VALUES (NULL, ?, ?, ?, ?, ?)",
                (at, delivery.session, delivery.project, delivery.bytes, body),
            ).lastrowid
            connection.execute(
                "DELETE FROM deliveries WHERE id <= ? - ?", (newest, MOST_DELIVERIES)
            )
            connection.executemany(
                "INSERT INTO card_uses VALUES (?1, 1, ?2) ON CONFLICT (card)"
                " DO UPDATE SET deliveries = deliveries + 1, last_at = ?2",
                [(choice.id, at) for choice in delivery.cards],
            )

    def recent(
        self,
        *,
        project: str | None = None,
        session: str | None = None,
        card: str | None = None,
        silent: bool = False,
        before: int | None = None,
        limit: int = 20,
    ) -> list[Delivery]:
        """Return deliveries, newest first. `silent` includes cues that had only near misses."""
        filters = {"project = ?": project, "session = ?": session, "id < ?": before}
        filters[_NAMES_CARD] = card
        wanted = {condition: value for condition, value in filters.items() if value is not None}
        rows = self._activity.rows(
            f"SELECT id, body FROM deliveries WHERE {' AND '.join(['bytes >= ?', *wanted])}"
            " ORDER BY id DESC LIMIT ?",
            (0 if silent else 1, *wanted.values(), limit),
        )
        return [Delivery.model_validate_json(body).model_copy(update={"id": n}) for n, body in rows]

    def days(self, project: str | None) -> list[Day]:
        rows = self._activity.rows(
            "SELECT day, sum(cues) AS cues, sum(deliveries) AS deliveries, sum(cards) AS cards,"
            " sum(tokens) AS tokens FROM days WHERE ?1 IS NULL OR project = ?1 GROUP BY day",
            (project,),
        )
        return [Day.model_validate(dict(row)) for row in rows]

    def uses(self, cards: Iterable[str]) -> dict[str, CardUse]:
        sql = f"SELECT * FROM card_uses WHERE card {IN_LIST}"
        rows = self._activity.rows(sql, (json.dumps(list(cards)),))
        return {card: CardUse(deliveries=n, last_at=from_epoch(at)) for card, n, at in rows}

    def counts_by_card(self, project: str, limit: int) -> dict[str, int]:
        """Return how often the project's kept deliveries hold each card, most often first."""
        sql = (
            "SELECT json_extract(value, '$.id'), count(*) FROM deliveries,"
            " json_each(body, '$.cards') WHERE project = ? GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?"
        )
        return {row[0]: row[1] for row in self._activity.rows(sql, (project, limit))}

    def expire(self, project: str, before: datetime) -> None:
        sql = "DELETE FROM deliveries WHERE project = ? AND at < ?"
        self._activity.execute(sql, (project, before.timestamp()))

    def projects(self) -> list[str]:
        return [row[0] for row in self._activity.rows("SELECT DISTINCT project FROM days")]

    def forget_project(self, project: str) -> None:
        for table in ("deliveries", "days", "github"):
            self._activity.execute(f"DELETE FROM {table} WHERE project = ?", (project,))

    def forget_cards(self, cards: Iterable[str]) -> None:
        """Delete every delivery that names one of the cards, since it repeats the card's text."""
        ids = json.dumps(list(cards))
        with self._activity.write() as connection:
            connection.execute(
                "DELETE FROM deliveries WHERE EXISTS (SELECT 1 FROM json_tree(body) WHERE"
                f" key = 'id' AND atom {IN_LIST})",
                (ids,),
            )
            for table in ("card_uses", "waiting"):
                sql = f"DELETE FROM {table} WHERE card {IN_LIST}"
                connection.execute(sql, (ids,))
