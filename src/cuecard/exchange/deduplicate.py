"""Decides whether an incoming card is new, a duplicate, or a change to a stored card."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from cuecard.cards.identity import additions, derived_id, has_mask, id_key, text_key
from cuecard.cards.store import CardStore
from cuecard.exchange.destination import BatchWriter
from cuecard.exchange.remasked import RemaskedCards
from cuecard.exchange.source_items import (
    IMPORTED,
    Digests,
    SourceItem,
    changes_since,
    digests_of,
    revision_label,
    wording,
)
from cuecard.exchange.trust import Trust
from cuecard.schema.cards import LIST_FIELDS, Card

_MARKS = 4_000_000
_ROWS_PER_WRITE = 100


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
    where: str = ""
    source: str = ""
    """The file that is being read, which the card's own `source` need not name."""
    label: str = ""
    emptied: frozenset[str] = frozenset()
    """The fields that the source named without a value."""


@dataclass(frozen=True, slots=True)
class CardResult:
    outcome: Literal["imported", "merged", "updated", "retired", "proposed"]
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
        self._items = writer.items
        self._claimed: dict[str, str] = {}
        """The stored cards that have been found, each with the last file that had it."""
        self._remasked = RemaskedCards(cards)
        self._masked: Counter[tuple[str, str | None]] = Counter()

    def is_claimed(self, card_id: str) -> bool:
        return card_id in self._claimed or self._seen.text_of(card_id) is not None

    def store(self, incoming: Incoming, *, is_new_row: bool = False) -> CardResult:
        """Add the card, merge it into its duplicate, or update the stored card with its id.

        `is_new_row` says that a stored card with its id was another row of the same file.
        """
        card, note = incoming.card, ""
        key = text_key(card) + card.status
        card_id = card.id if "id" in incoming.given else self._derived_id(card, key)
        stored = self._writer.get(card_id)
        if stored and stored.shelf != card.shelf:
            card_id, note = derived_id(card.shelf, card_id), "its id is in use elsewhere"
            stored = self._writer.get(card_id)
        seen_key = self._seen.text_of(card_id)
        if "id" in incoming.given and (
            (is_new_row and stored and text_key(stored) != text_key(card))
            or self._is_another_card(incoming, stored, seen_key, key)
        ):
            card_id, note = self._derived_id(card, key, card_id), "another card has its id"
            stored, seen_key = self._writer.get(card_id), self._seen.text_of(card_id)
        while stored and ("id" not in incoming.given or note) and self._has_moved_on(stored, card):
            card_id = derived_id(card_id, key)
            stored, seen_key = self._writer.get(card_id), self._seen.text_of(card_id)
        if stored or seen_key:
            self._seen.add(card_id, key)
            if stored and not seen_key:
                return self.update(stored, incoming, is_same="id" in incoming.given)
            return self._merge(stored, incoming)
        if duplicate_id := self._find_duplicate(incoming, key):
            duplicate = self._writer.get(duplicate_id)
            if duplicate and not self.is_claimed(duplicate_id):
                return self.update(duplicate, incoming, is_same=False)
            return self._merge(duplicate, incoming)
        self._seen.add(card_id, key)
        card = self._trust.restrict(card.model_copy(update={"id": card_id}))
        self._writer.add(card, self._history(incoming, card))
        self._remember(card_id, incoming, None)
        return CardResult("imported", card, note and f"It has a new id, because {note}.")

    def update(
        self,
        stored: Card,
        incoming: Incoming,
        item: SourceItem | None = None,
        *,
        is_same: bool = True,
    ) -> CardResult:
        """Bring a stored card in line with what its file has changed since the last import.

        Without `is_same`, the two are only known to have the same text.
        """
        self._claimed[stored.id] = incoming.source
        recorded = self._items.get(stored.shelf, incoming.source, stored.id)
        item = recorded or item
        before = self._last_said(stored, incoming, item)
        if before is None and self._was_dropped(stored, incoming, item):
            before = digests_of(incoming.card)
        if before is not None:
            result = self._take_changes(stored, incoming, before, item)
        else:
            result = self._update(stored, incoming) if is_same else self._merge(stored, incoming)
        # An export would overwrite a file whose content is remembered.
        if before is not None or not (result.note and incoming.revisions is not None):
            self._remember(stored.id, incoming, recorded)
        return result

    def retire(self, item: SourceItem) -> CardResult | None:
        """Retire the card of a rule that its page has lost, unless it has another source."""
        stored = self._writer.get(item.card)
        if self.is_claimed(item.card):
            if self._claimed.get(item.card, item.source) != item.source:
                self._writer.forget(item)  # It has moved to another file.
            return None
        others = self._items.in_followed_files(item.shelf, item.card)
        is_elsewhere = any(other.source != item.source and not other.is_gone for other in others)
        is_in_force = stored and stored.status == "active" and stored.shelf == item.shelf
        if (
            not (stored and is_in_force and stored.source and stored.type == "convention")
            or is_elsewhere
        ):
            self._writer.forget(item)
            return None
        wanted = Incoming(
            stored.model_copy(update={"status": "retired"}), frozenset(), source=item.source
        )
        self._writer.withdraw_proposals(stored)
        waits = self._change(stored, wanted, {"status": "retired"})
        self._writer.remember(item._replace(is_gone=True))
        return CardResult("proposed" if waits else "retired", stored)

    def _remember(self, card_id: str, incoming: Incoming, known: SourceItem | None) -> None:
        card = incoming.card
        item = SourceItem(card.shelf, incoming.source, card_id, incoming.label, digests_of(card))
        if incoming.source and item != known:
            self._writer.remember(item)

    def _last_said(
        self, stored: Card, incoming: Incoming, item: SourceItem | None
    ) -> Digests | None:
        """Return what the file held before it was edited, or None if that is not known."""
        if item and (incoming.revisions is None or item.label == incoming.label):
            return item.digests
        if incoming.revisions is None:
            return None
        versions = (stored, *self._cards.history(stored.id))
        return next((digests_of(v) for v in versions if revision_label(v) == incoming.label), None)

    def _was_dropped(self, stored: Card, incoming: Incoming, item: SourceItem | None) -> bool:
        """Return True if the card is retired only because a file had lost it."""
        if (stored.status, incoming.card.status) != ("retired", "active"):
            return False
        items = [item] if item else self._items.in_followed_files(stored.shelf, stored.id)
        return any(each.is_gone for each in items)

    def _has_moved_on(self, stored: Card, card: Card) -> bool:
        """Return True if the card that once had this text has since been reworded in its file."""
        if text_key(stored) == text_key(card):
            return False
        self._writer.commit_items()
        item = self._items.get(stored.shelf, stored.source or "", stored.id)
        return item is not None and wording(item.digests) != wording(digests_of(card))

    def _take_changes(
        self, stored: Card, incoming: Incoming, before: Digests, item: SourceItem | None
    ) -> CardResult:
        changes, ours = changes_since(before, incoming.card, stored), digests_of(stored)
        both = [n for n in changes if n not in LIST_FIELDS and ours.get(n) != before.get(n)]
        if item and (item.is_gone or item.digests != digests_of(incoming.card)):
            self._writer.withdraw_proposals(stored)
        if changes.get("status") == "active" and self._must_stay_a_draft(stored):
            del changes["status"]
        if self._was_dropped(stored, incoming, item):
            changes["status"] = "active"
        if not changes:
            return CardResult("merged", stored)
        if self._change(stored, incoming, changes):
            return CardResult("proposed", stored)
        note = f"Its {', '.join(both)} had been changed here too. That is now an earlier revision."
        return CardResult("updated", stored, note if both else "")

    def _must_stay_a_draft(self, stored: Card) -> bool:
        first = [*self._cards.history(stored.id), stored][0]
        return first.status == "draft" and not self._trust.is_full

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

    def _merge(self, duplicate: Card | None, incoming: Incoming) -> CardResult:
        """Add to the stored duplicate the tags and matches that it has never had."""
        card = incoming.card
        if duplicate is None:
            return CardResult("merged", card)
        changes = additions(duplicate, card)
        if changes:
            changes = additions(duplicate, card, self._cards.history(duplicate.id))
        waits = bool(changes) and self._change(duplicate, incoming, changes)
        return CardResult("proposed" if waits else "merged", duplicate, _left(duplicate, incoming))

    def _update(self, stored: Card, incoming: Incoming) -> CardResult:
        """Apply to a stored card the values of a file that has not been imported before.

        A value that the card had before is only reported, because it was changed here on purpose.
        """
        card, dated = incoming.card, "updated_at" in incoming.given
        changes = {
            name: getattr(card, name)
            for name in IMPORTED
            if incoming.revisions is not None or name in incoming.given
            if getattr(card, name) != getattr(stored, name)
        }
        history = self._cards.history(stored.id) if changes else []
        if changes.get("status") == "active" and self._must_stay_a_draft(stored):
            del changes["status"]
        differing = set(changes)
        is_later_revision = "revision" in incoming.given and card.updated_at > stored.updated_at
        if not (dated and is_later_revision):
            changes = {
                name: value
                for name, value in changes.items()
                if all(getattr(old, name) != value for old in history)
            }
        note = _left(stored, incoming, differing - changes.keys())
        if not changes:
            return CardResult("merged", stored, note)
        if dated and card.updated_at < stored.updated_at:
            return CardResult("merged", stored, "The card here is newer, and stays as it is.")
        waits = self._change(stored, incoming, changes)
        return CardResult("proposed" if waits else "updated", stored, note)

    def _change(self, stored: Card, incoming: Incoming, changes: dict[str, Any]) -> bool:
        """Change a stored card. Return True if the change waits for the user."""
        card, dated = incoming.card, "updated_at" in incoming.given
        editor = self._trust.editor_of(stored, card)
        if editor != "user":
            return self._writer.propose(stored, changes, editor, incoming.source)
        when = max(card.updated_at, stored.updated_at) if dated else self._cards.clock()
        stamp = {"revision": max(stored.revision + 1, card.revision), "updated_at": when}
        self._writer.replace(stored, changes | stamp, incoming.source)
        return False

    def _history(self, incoming: Incoming, card: Card) -> list[Card]:
        own = {"id": card.id} if self._trust.is_full else {"id": card.id, "origin": card.origin}
        earlier = [old for old in incoming.revisions or () if old.revision < card.revision]
        return [old.model_copy(update=own) for old in earlier]


def _left(stored: Card, incoming: Incoming, differing: Iterable[str] = ()) -> str:
    """Return the note on the values that a file gives or leaves empty, but that are not taken."""
    names = sorted({*differing, *(incoming.emptied & digests_of(stored).keys())})
    return f"The card keeps its own {', '.join(names)}. Use `cuecard edit`." if names else ""
