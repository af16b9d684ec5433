"""Decides whether an incoming card is new, a duplicate, or a change to a stored card."""

import json
import sqlite3
from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

from cuecard.cards.identity import additions, derived_id, has_mask, id_key, text_key
from cuecard.cards.store import CardStore
from cuecard.exchange.destination import BatchWriter
from cuecard.exchange.remasked import RemaskedCards
from cuecard.exchange.trust import Trust
from cuecard.schema.cards import Card, Mark, fields_marked

_MARKS = 4_000_000
_ROWS_PER_WRITE = 100

_IMPORTED = fields_marked(Mark.IMPORTED)


class SeenCards:
    """Remembers the ids and text keys that one import has seen, and never a card's text.

    They are kept in a temporary database, so that memory does not grow with the import.
    """

    def __init__(self) -> None:
        self._scratch = sqlite3.connect("")
        self._scratch.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -2000;"
            "CREATE TABLE seen (id TEXT PRIMARY KEY, text TEXT) WITHOUT ROWID;"
            "CREATE INDEX seen_by_text ON seen (text);"
        )
        # Nearly every card is new, and a value whose hash is unmarked needs no query.
        self._marks = bytearray(_MARKS)
        self._unwritten: dict[str, str] = {}

    def add(self, card_id: str, text: str) -> None:
        self._marks[hash(card_id) % _MARKS] = self._marks[hash(text) % _MARKS] = 1
        self._unwritten.setdefault(card_id, text)
        if len(self._unwritten) >= _ROWS_PER_WRITE:
            self._write()

    def text_of(self, card_id: str) -> str | None:
        return self._find("SELECT text FROM seen WHERE id = ?", card_id)

    def id_with(self, text: str) -> str | None:
        return self._find("SELECT id FROM seen WHERE text = ?", text)

    def close(self) -> None:
        self._scratch.close()

    def _find(self, sql: str, value: str) -> str | None:
        if not self._marks[hash(value) % _MARKS]:
            return None
        self._write()
        row = self._scratch.execute(sql, (value,)).fetchone()
        return row[0] if row else None

    def _write(self) -> None:
        if self._unwritten:
            sql = "INSERT OR IGNORE INTO seen SELECT key, value FROM json_each(?)"
            self._scratch.execute(sql, (json.dumps(self._unwritten),))
            self._unwritten.clear()


@dataclass(frozen=True, slots=True)
class Incoming:
    card: Card
    given: frozenset[str]
    """The fields that the source named. The others hold defaults."""
    revisions: list[Card] | None = None
    """Its earlier revisions. None means that the card is not from an export of Cuecard."""


@dataclass(frozen=True, slots=True)
class CardResult:
    outcome: Literal["imported", "merged", "updated", "proposed"]
    card: Card
    note: str = ""


class Deduplicator:
    def __init__(
        self, cards: CardStore, writer: BatchWriter, seen: SeenCards, trust: Trust
    ) -> None:
        self._cards = cards
        self._writer = writer
        self._seen = seen
        self._trust = trust
        self._remasked = RemaskedCards(cards)
        self._masked: Counter[tuple[str, str | None]] = Counter()

    def store(self, incoming: Incoming) -> CardResult:
        """Add the card, merge it into its duplicate, or update the stored card with its id."""
        card, note = incoming.card, ""
        key = text_key(card) + card.status
        card_id = card.id if "id" in incoming.given else self._derived_id(card, key)
        stored = self._writer.get(card_id)
        if stored and stored.shelf != card.shelf:
            card_id, note = derived_id(card.shelf, card_id), "its id is in use elsewhere"
            stored = self._writer.get(card_id)
        seen_key = self._seen.text_of(card_id)
        if "id" in incoming.given and self._is_another_card(incoming, stored, seen_key, key):
            card_id, note = self._derived_id(card, key, card_id), "another card has its id"
            stored, seen_key = self._writer.get(card_id), self._seen.text_of(card_id)
        if stored or seen_key:
            self._seen.add(card_id, key)
            if stored and "id" in incoming.given and not seen_key:
                return self._update(stored, incoming)
            return self._merge(stored, card)
        if duplicate_id := self._find_duplicate(incoming, key):
            return self._merge(self._writer.get(duplicate_id), card)
        self._seen.add(card_id, key)
        card = self._trust.restrict(card.model_copy(update={"id": card_id}))
        self._writer.add(card, self._history(incoming, card))
        return CardResult("imported", card, note and f"It has a new id, because {note}.")

    def _derived_id(self, card: Card, key: str, *given: str) -> str:
        """Return the id that the card's text leads to, in this import and in any later one."""
        card_id = derived_id(*given, id_key(card) + card.status)
        stored, seen_key = self._writer.get(card_id), self._seen.text_of(card_id)
        if has_mask(card):
            # Only their places tell such cards apart.
            place = self._masked[key, card.source]
            self._masked[key, card.source] += 1
            if place or seen_key or (stored and stored.source != card.source):
                return derived_id(card_id, key, card.source or "", str(place))
        if stored and stored.shelf == card.shelf and text_key(stored) != text_key(card):
            is_taken = all(text_key(old) != text_key(card) for old in self._cards.history(card_id))
        else:
            is_taken = seen_key not in (None, key)
        return derived_id(card_id, key) if is_taken else card_id

    def _is_another_card(
        self, incoming: Incoming, stored: Card | None, seen_key: str | None, key: str
    ) -> bool:
        """Return True if an unrelated card has this id, as when two files both count from 1."""
        card = incoming.card
        if seen_key or not stored:
            return seen_key not in (None, key)
        created_together = "created_at" in incoming.given and stored.created_at == card.created_at
        if created_together or text_key(stored) == text_key(card):
            return False
        if card.source and card.source == stored.source:
            return False
        return all(text_key(old) != text_key(card) for old in self._cards.history(stored.id))

    def _find_duplicate(self, incoming: Incoming, key: str) -> str | None:
        """Return the id of a card with the same text, stored or seen earlier in this import."""
        card = incoming.card
        if earlier_id := self._remasked.take(card):
            return earlier_id
        if has_mask(card):
            return None
        # What was two cards where it was exported stays two cards.
        if incoming.revisions is None and (seen_id := self._seen.id_with(key)):
            return seen_id
        for other in self._cards.with_summary(card.shelf, card.summary):
            if other.proposal or card.proposal or text_key(other) != text_key(card):
                continue
            if incoming.revisions is not None and self._seen.text_of(other.id):
                continue
            # If the user has retired the duplicate since, an import does not bring its text back.
            if card.status in [old.status for old in (other, *self._cards.history(other.id))]:
                return other.id
        return None

    def _merge(self, duplicate: Card | None, card: Card) -> CardResult:
        """Add to the stored duplicate the tags and matches that it has never had."""
        if duplicate is None:
            return CardResult("merged", card)
        changes = additions(duplicate, card)
        if changes:
            changes = additions(duplicate, card, self._cards.history(duplicate.id))
        waits = bool(changes) and self._change(duplicate, card, changes)
        return CardResult("proposed" if waits else "merged", duplicate)

    def _update(self, stored: Card, incoming: Incoming) -> CardResult:
        """Apply the source's changes to a stored card.

        A value that the card had before is not restored, because it was changed here on purpose.
        """
        card, dated = incoming.card, "updated_at" in incoming.given
        changes = {
            name: getattr(card, name)
            for name in _IMPORTED
            if incoming.revisions is not None or name in incoming.given
            if getattr(card, name) != getattr(stored, name)
        }
        history = self._cards.history(stored.id) if changes else []
        came_as_draft = [*history, stored][0].status == "draft"
        if came_as_draft and changes.get("status") == "active" and not self._trust.is_full:
            del changes["status"]
        is_later_revision = "revision" in incoming.given and card.updated_at > stored.updated_at
        if not (dated and is_later_revision):
            changes = {
                name: value
                for name, value in changes.items()
                if all(getattr(old, name) != value for old in history)
            }
        if not changes:
            return CardResult("merged", stored)
        if dated and card.updated_at < stored.updated_at:
            return CardResult("merged", stored, "The card here is newer, and stays as it is.")
        waits = self._change(stored, card, changes, dated=dated)
        return CardResult("proposed" if waits else "updated", stored)

    def _change(
        self, stored: Card, card: Card, changes: dict[str, Any], *, dated: bool = False
    ) -> bool:
        """Change a stored card. Return True if the change waits for the user."""
        editor = self._trust.editor_of(stored, card)
        if editor != "user":
            return self._writer.propose(stored, changes, editor)
        when = max(card.updated_at, stored.updated_at) if dated else self._cards.clock()
        stamp = {"revision": max(stored.revision + 1, card.revision), "updated_at": when}
        self._writer.replace(stored, changes | stamp)
        return False

    def _history(self, incoming: Incoming, card: Card) -> list[Card]:
        own = {"id": card.id} if self._trust.is_full else {"id": card.id, "origin": card.origin}
        earlier = [old for old in incoming.revisions or () if old.revision < card.revision]
        return [old.model_copy(update=own) for old in earlier]
