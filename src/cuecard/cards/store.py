"""The card table. Every write is masked here, so no path around it can leak a secret."""

import json
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from cuecard.cards.identity import fingerprint, fold
from cuecard.clock import Clock
from cuecard.errors import ConflictError, NotFoundError, UnavailableError, invalid
from cuecard.masking import holds_secret, mask_all, mask_private
from cuecard.schema.cards import Card, Kind, Origin, Status
from cuecard.storage.database import IN_LIST, Database

AGENT_WRITES_A_MINUTE = 3000

_REVISION = "coalesce(json_extract(body, '$.revision'), 1)"
_UNEXPIRED = "(expires_at IS NULL OR expires_at > ?)"
PURGE_FROM_COPY = (
    "DELETE FROM cards WHERE id IN (SELECT value FROM json_each(?1))"
    " OR json_extract(body, '$.proposal.card') IN (SELECT value FROM json_each(?1))"
)
VERSIONS_IN_COPY = (
    "SELECT body FROM cards WHERE id = ?1 UNION SELECT body FROM revisions WHERE card = ?1"
)
_UPSERT = """
    INSERT INTO cards VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (id) DO UPDATE SET
        shelf = excluded.shelf, kind = excluded.kind, status = excluded.status,
        impact = excluded.impact, fingerprint = excluded.fingerprint,
        has_matches = excluded.has_matches, has_checks = excluded.has_checks,
        updated_at = excluded.updated_at, expires_at = excluded.expires_at,
        change = excluded.change, body = excluded.body, standing = excluded.standing
"""


class Standing(IntEnum):
    """A card's claim to a place in a briefing. The numbers are stored."""

    NONE = 0
    """It was imported, or is no active learning."""
    NOTE = 1
    MATCHED_RULE = 2
    ALWAYS = 3
    RULE = 4
    """A rule that has no match, or is marked `always`."""

    @classmethod
    def of(cls, card: Card) -> "Standing":
        if card.status != "active" or card.kind != "learning":
            return cls.NONE
        if card.speaks_for_user:
            return cls.MATCHED_RULE if card.matches and not card.always else cls.RULE
        if card.always:
            return cls.ALWAYS
        return cls.NONE if card.origin == "import" else cls.NOTE


SHARED_FOLDER = "shared folder"
"""The author of a card that was imported on another machine."""
IS_RULE = f"standing IN ({Standing.RULE:d}, {Standing.MATCHED_RULE:d})"
"""An SQL condition on the card table."""


@dataclass(frozen=True, slots=True)
class Change:
    """A card's latest state. `card` is None once it has been purged."""

    number: int
    id: str
    shelf: str
    card: Card | None


class WriteRate:
    """Stops an agent that is caught in a loop from filling the store."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._minute = 0
        self._writes: Counter[str] = Counter()

    def count(self, shelf: str) -> None:
        """Count one write, and raise `UnavailableError` if this minute has had too many."""
        minute = int(self._clock().timestamp() // 60)
        with self._lock:
            if minute != self._minute:
                self._minute, self._writes = minute, Counter()
            self._writes[shelf] += 1
            if self._writes[shelf] > AGENT_WRITES_A_MINUTE:
                raise UnavailableError(
                    f"Agents have written {AGENT_WRITES_A_MINUTE} cards here within a minute, so"
                    " this one was not saved. Wait a minute, or use `cuecard import` for many."
                )


class CardStore:
    """Reads and writes cards, their revisions and the feed of changes."""

    def __init__(self, database: Database, clock: Clock) -> None:
        self.database = database
        self.clock = clock
        self.agent_writes = WriteRate(clock)
        self._counted: tuple[object, int] = None, 0
        self._listeners: list[Callable[[], object]] = []

    def get(self, card_id: str) -> Card | None:
        found = self._select("id = ?", (card_id,))
        return found[0] if found else None

    def with_id_prefix(self, shelves: Sequence[str], start: str, limit: int) -> list[Card]:
        condition = f"id >= ? AND id < ? AND +shelf {IN_LIST} ORDER BY id LIMIT ?"
        return self._select(condition, (start, f"{start}~", json.dumps(list(shelves)), limit))

    def require(self, card_id: str) -> Card:
        if card := self.get(card_id):
            return card
        raise missing(card_id)

    def require_revision(self, card_id: str, revision: int | None) -> Card:
        """Return the card, or raise `ConflictError` if it is not at `revision`. None takes any."""
        card = self.require(card_id)
        if revision is not None and revision != card.revision:
            raise ConflictError(
                f"revision: card {card_id} is at revision {card.revision}, not {revision}."
                " Read it again and repeat the change."
            )
        return card

    def get_many(self, ids: Iterable[str]) -> dict[str, Card]:
        return {card.id: card for card in self._select(f"id {IN_LIST}", (json.dumps(list(ids)),))}

    def revisions(self, ids: Iterable[str]) -> dict[str, int]:
        """Return the current revision number of each of these cards."""
        sql = f"SELECT id, {_REVISION} FROM cards WHERE id {IN_LIST}"
        return dict(map(tuple, self.database.rows(sql, (json.dumps(list(ids)),))))

    def with_summary(self, shelf: str, summary: str) -> list[Card]:
        """Return the cards whose summary differs at most in case, spacing and final punctuation."""
        found = self._select("fingerprint = ? AND +shelf = ?", (fingerprint(summary), shelf))
        return [card for card in found if fold(card.summary) == fold(summary)]

    def imported_from_pages(self, shelf: str) -> dict[str, list[str]]:
        """Return, by source, the ids of the active conventions imported here, in order."""
        sql = (
            "SELECT json_extract(body, '$.source') AS source, id FROM cards"
            " WHERE shelf = ? AND status = 'active' AND source IS NOT NULL"
            " AND json_extract(body, '$.type') = 'convention'"
            " AND json_extract(body, '$.origin') IN ('import', 'agent')"
            " AND json_extract(body, '$.author') IS NOT ? ORDER BY rowid"
        )
        ids: dict[str, list[str]] = {}
        for source, card_id in self.database.rows(sql, (shelf, SHARED_FOLDER)):
            ids.setdefault(source, []).append(card_id)
        return ids

    def with_matches(self, shelf: str) -> list[Card]:
        """Return the cards of any status that have a match."""
        return self._select("shelf = ? AND has_matches", (shelf,), "cards_with_matches")

    def with_fix_for(self, shelf: str, signature: str) -> list[Card]:
        """Return the captured fixes for an error, of any status, last changed first."""
        condition = (
            "shelf = ? AND has_matches AND json_extract(body, '$.fix.signature') = ?"
            " ORDER BY updated_at DESC"
        )
        return self._select(condition, (shelf, signature), "cards_with_matches")

    def active(self, shelf: str) -> list[Card]:
        return self._select("shelf = ? AND status = 'active'", (shelf,))

    def with_checks(self, shelf: str) -> list[Card]:
        condition = "shelf = ? AND has_checks AND status = 'active'"
        return self._select(condition, (shelf,), "cards_with_checks")

    def proposals_for(self, shelf: str, ids: Iterable[str]) -> list[Card]:
        """Return the cards that propose a change to one of these, even if turned down."""
        condition = (
            "shelf = ? AND status IN ('draft', 'retired')"
            f" AND json_extract(body, '$.proposal.card') {IN_LIST}"
        )
        return self._select(condition, (shelf, json.dumps(list(ids))))

    def newest(
        self,
        shelves: Sequence[str],
        *,
        kind: Kind | None = None,
        status: Status | None = "active",
        origin: Origin | None = None,
        tags: Sequence[str] = (),
        rules: bool = False,
        limit: int = -1,
        offset: int = 0,
    ) -> list[Card]:
        condition, parameters = filter_of(shelves, kind, status, origin, tags, rules=rules)
        # Sorting row ids from the index alone keeps a page quick in a large store.
        page = f"SELECT rowid FROM cards WHERE {condition} ORDER BY updated_at DESC, rowid DESC"
        return self._select(
            f"rowid IN ({page} LIMIT ? OFFSET ?) ORDER BY updated_at DESC, rowid DESC",
            (*parameters, limit, offset),
        )

    def top_learnings(self, shelf: str, *, by_impact: bool, limit: int) -> list[Card]:
        """Return active learnings that have not expired, newest or highest impact first."""
        order = "impact DESC, updated_at DESC" if by_impact else "updated_at DESC"
        return self._select(
            "shelf = ? AND status = 'active' AND kind = 'learning'"
            f" AND {_UNEXPIRED} ORDER BY {order} LIMIT ?",
            (shelf, self.clock().timestamp(), limit),
            parse=_often_read,
        )

    def recent_notes(self, shelf: str, limit: int) -> list[Card]:
        """Return the newest learnings that are neither rules nor imported, and have not expired."""
        condition = f"shelf = ? AND standing = 1 AND {_UNEXPIRED} ORDER BY updated_at DESC LIMIT ?"
        return self._select(condition, (shelf, self.clock().timestamp(), limit), "recent_notes")

    def of_standing(self, shelf: str, standing: Standing, limit: int) -> list[Card]:
        """Return cards of a standing above a note's that have not expired, weightiest first."""
        return self._select(
            f"shelf = ? AND standing NOT IN (0, 1) AND standing = ? AND {_UNEXPIRED}"
            " ORDER BY impact DESC, updated_at DESC LIMIT ?",
            (shelf, standing, self.clock().timestamp(), limit),
            "cards_by_standing",
            parse=_often_read,
        )

    def count_standing(self, shelves: Sequence[str], standing: Standing) -> int:
        """Return the number of cards that `of_standing` can give."""
        count = "SELECT count(*) FROM cards INDEXED BY {} WHERE shelf " + IN_LIST
        count += " AND standing NOT IN (0, 1) AND standing = ?"
        given = (json.dumps(shelves), standing)
        # Counting reads them all, so it is done once for each state of the store.
        key, (counted_for, total) = (*given, self.last_change), self._counted
        if key != counted_for:
            total = int(self.database.value(count.format("cards_by_standing"), given))
            self._counted = key, total
        expired = count.format("cards_that_expire") + " AND expires_at <= ?"
        return total - int(self.database.value(expired, (*given, self.clock().timestamp())))

    def count(
        self,
        shelves: Sequence[str],
        *,
        kind: Kind | None = None,
        status: Status | None = "active",
        origin: Origin | None = None,
        tags: Sequence[str] = (),
        rules: bool = False,
    ) -> int:
        condition, parameters = filter_of(shelves, kind, status, origin, tags, rules=rules)
        counted = (
            "count(*) FROM cards" if origin or tags or rules else "total(cards) FROM card_counts"
        )
        sql = f"SELECT {counted} WHERE {condition}"
        return int(self.database.value(sql, parameters))

    def count_learnings(self, shelves: Sequence[str]) -> int:
        """Return the number of active learnings that have not expired."""
        sql = (
            f"SELECT count(*) FROM cards INDEXED BY cards_that_expire WHERE shelf {IN_LIST}"
            " AND expires_at <= ? AND status = 'active' AND kind = 'learning'"
        )
        expired = self.database.value(sql, (json.dumps(shelves), self.clock().timestamp()))
        return self.count(shelves, kind="learning") - int(expired)

    def shelves(self) -> list[str]:
        rows = self.database.rows("SELECT DISTINCT shelf FROM card_counts WHERE cards > 0")
        return [row[0] for row in rows]

    def each(self, shelf: str) -> Iterator[Card]:
        """Yield every card of a shelf, by id, without holding them all in memory."""
        last = ""
        while page := self._select("+shelf = ? AND id > ? ORDER BY id LIMIT 200", (shelf, last)):
            yield from page
            last = page[-1].id

    def under_first_masking(self) -> Iterator[Card]:
        """Yield the imported cards that Cuecard 0.1 stored, each as it first was."""
        sql = (
            "SELECT coalesce((SELECT body FROM revisions WHERE card = id ORDER BY revision), body)"
            " FROM cards WHERE id IN (SELECT card FROM first_masking)"
        )
        for row in self.database.rows(sql):
            yield Card.model_validate_json(row[0])

    def history(self, card_id: str) -> list[Card]:
        """Return a card's earlier revisions, oldest first."""
        sql = "SELECT body FROM revisions WHERE card = ? ORDER BY revision"
        return [Card.model_validate_json(row[0]) for row in self.database.rows(sql, (card_id,))]

    def put(self, card: Card) -> Card:
        """Store a card as given, keeping the one it replaces as a revision. Returns it masked."""
        return self.put_many([card])[0]

    def put_many(self, cards: Iterable[Card]) -> list[Card]:
        prepared = [_masked(card) for card in cards]
        with self.database.write() as connection:
            first = self._take_change_numbers(len(prepared))
            ids = json.dumps([card.id for card, _ in prepared])
            connection.execute(
                "INSERT OR REPLACE INTO revisions SELECT id,"
                f" {_REVISION}, body FROM cards WHERE id {IN_LIST}",
                (ids,),
            )
            connection.execute(f"DELETE FROM purges WHERE id {IN_LIST}", (ids,))
            connection.executemany(
                _UPSERT, [_row(card, body, first + n) for n, (card, body) in enumerate(prepared)]
            )
            self.database.after_commit(self._notify)
        return [card for card, _ in prepared]

    def put_history(self, revisions: Iterable[Card]) -> None:
        """Keep earlier revisions of cards that are already stored."""
        rows = [(card.id, card.revision, body) for card, body in map(_masked, revisions)]
        with self.database.write() as connection:
            connection.executemany("INSERT OR IGNORE INTO revisions VALUES (?, ?, ?)", rows)

    def revise(self, card_id: str, changes: dict[str, Any], *, based_on: int | None = None) -> Card:
        """Make a new revision, unless nothing changes."""
        with self.database.write():
            card = self.require_revision(card_id, based_on)
            changed = validated(dict(card) | changes)
            if changed == card:
                return card
            stamp = {"revision": card.revision + 1, "updated_at": self.clock()}
            return self.put(changed.model_copy(update=stamp))

    def note(self, card_id: str, **fields: Any) -> Card:
        """Record use, such as `viewed_at` or feedback. That is no revision and no `Change`."""
        with self.database.write(flush=False) as connection:
            card, body = _masked(self.require(card_id).model_copy(update=fields))
            connection.execute("UPDATE cards SET body = ? WHERE id = ?", (body, card_id))
        return card

    def note_author(self, ids: Iterable[str], author: str) -> None:
        """Set the author of many cards. As with `note`, that is no revision and no `Change`."""
        sql = f"UPDATE cards SET body = json_set(body, '$.author', ?) WHERE id {IN_LIST}"
        self.database.execute(sql, (author, json.dumps(list(ids))))

    def purge(self, card_id: str) -> None:
        """Delete a card and its revisions. `Database.scrub` then clears the journal."""
        with self.database.write() as connection:
            connection.execute(
                "INSERT OR REPLACE INTO purges SELECT id, shelf, ? FROM cards WHERE id = ?",
                (self._take_change_numbers(1), card_id),
            )
            connection.execute("DELETE FROM cards WHERE id = ?", (card_id,))
            self.database.after_commit(self._notify)

    def purged_ids(self) -> list[str]:
        return [row[0] for row in self.database.rows("SELECT id FROM purges")]

    def purged_among(self, ids: Iterable[str]) -> set[str]:
        sql = f"SELECT id FROM purges WHERE id {IN_LIST}"
        return {row[0] for row in self.database.rows(sql, (json.dumps(list(ids)),))}

    @property
    def store_id(self) -> str:
        return str(self.database.value("SELECT value FROM meta WHERE name = 'store_id'"))

    @property
    def last_change(self) -> int:
        return int(self.database.value("SELECT value FROM meta WHERE name = 'last_change'"))

    def changes_after(self, number: int, limit: int) -> list[Change]:
        """Return changes in the order of their commits. A card appears once, as it is now."""
        rows = self.database.rows(
            "SELECT change, id, shelf, body FROM cards WHERE change > ?1 UNION ALL"
            " SELECT change, id, shelf, NULL FROM purges WHERE change > ?1 ORDER BY 1 LIMIT ?2",
            (number, limit),
        )
        return [
            Change(change, card_id, shelf, Card.model_validate_json(body) if body else None)
            for change, card_id, shelf, body in rows
        ]

    def active_changes_after(self, number: int, shelf: str) -> dict[str, Card | None]:
        """Return each card changed since, by id: the card if it is active on `shelf`, else None.

        Other shelves' cards are not parsed, so this stays quick after a large import.
        """
        rows = self.database.rows(
            "SELECT id, CASE WHEN shelf = ?1 AND status = 'active' THEN body END FROM cards"
            " WHERE change > ?2 UNION ALL SELECT id, NULL FROM purges WHERE change > ?2",
            (shelf, number),
        )
        return {id: Card.model_validate_json(body) if body else None for id, body in rows}

    def on_change(self, listener: Callable[[], object]) -> None:
        """Call `listener` after each commit.

        It runs in that thread, so it should only wake a worker.
        """
        self._listeners.append(listener)

    def _notify(self) -> None:
        for listener in self._listeners:
            listener()

    def _take_change_numbers(self, count: int) -> int:
        first = self.last_change + 1
        sql = "UPDATE meta SET value = value + ? WHERE name = 'last_change'"
        self.database.execute(sql, (count,))
        return first

    def _select(
        self,
        condition: str,
        parameters: Sequence[Any],
        index: str = "",
        parse: Callable[[str], Card] = Card.model_validate_json,
    ) -> list[Card]:
        table = f"cards INDEXED BY {index}" if index else "cards"
        rows = self.database.rows(f"SELECT body FROM {table} WHERE {condition}", parameters)
        return [parse(row[0]) for row in rows]


@lru_cache(maxsize=256)
def _often_read(body: str) -> Card:
    """Parse a card that every briefing reads. Callers share it, and must not change it."""
    return Card.model_validate_json(body)


def missing(card_id: str) -> NotFoundError:
    """Return the error for a card that does not exist, or that the caller may not see."""
    return NotFoundError(f"There is no card {card_id[:80]!r} here. Find its id with `recall`.")


def validated(fields: dict[str, Any]) -> Card:
    """Return a card with these fields, or raise `InvalidError`."""
    try:
        return Card.model_validate(fields)
    except ValidationError as error:
        raise invalid(error.errors()) from None


def filter_of(
    shelves: Sequence[str],
    kind: Kind | None,
    status: Status | None,
    origin: Origin | None = None,
    tags: Sequence[str] = (),
    *,
    rules: bool = False,
) -> tuple[str, list[str]]:
    """Return an SQL condition on the card table, and its parameters."""
    wanted: dict[str, str] = {
        name: value for name, value in (("status", status), ("kind", kind)) if value
    }
    if origin:
        default = Card.model_fields["origin"].default
        wanted[f"coalesce(json_extract(body, '$.origin'), '{default}')"] = origin
    has_tag = "EXISTS (SELECT 1 FROM json_each(body, '$.tags') WHERE value = ? COLLATE NOCASE)"
    conditions = [f"shelf {IN_LIST}", *(f"{name} = ?" for name in wanted), *[has_tag] * len(tags)]
    conditions += [IS_RULE] if rules else []
    return " AND ".join(conditions), [json.dumps(list(shelves)), *wanted.values(), *tags]


def masked(card: Card) -> Card:
    """Return the card as `put` would store it, with secrets masked."""
    return _masked(card)[0]


def _masked(card: Card) -> tuple[Card, str]:
    fields = card.model_dump(exclude_defaults=True)
    if holds_secret("\n".join(_strings(fields))):
        hidden = mask_all(fields, mask_private) if card.as_typed else mask_all(fields)
        card = validated(hidden | {"id": card.id})
    return card, card.model_dump_json(exclude_defaults=True)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _row(card: Card, body: str, change: int) -> tuple[Any, ...]:
    return (
        card.id,
        card.shelf,
        card.kind,
        card.status,
        card.impact,
        fingerprint(card.summary),
        bool(card.matches),
        bool(card.checks),
        card.updated_at.timestamp(),
        card.expires_at.timestamp() if card.expires_at else None,
        change,
        body,
        Standing.of(card),
    )
