"""Decides whether an incoming card is new, here already, or a change to one that is here."""

from dataclasses import dataclass
from typing import Any, Literal

from cuecard.cards.store import CardStore
from cuecard.exchange.identity import SUBSTANCE, derived_id, text_key
from cuecard.exchange.seen import Seen
from cuecard.exchange.trust import Trust
from cuecard.exchange.writer import Writer
from cuecard.schema.cards import Card

_LISTS = ("tags", "keywords", "on_command", "on_file", "on_error", "checks")


@dataclass(frozen=True, slots=True)
class Incoming:
    card: Card
    given: frozenset[str]
    """The fields that the source named. The others hold defaults."""
    revisions: list[Card] | None = None
    """A list, if only an empty one, for a card that Cuecard exported."""


@dataclass(frozen=True, slots=True)
class Placed:
    outcome: Literal["imported", "merged", "updated", "proposed"]
    card: Card
    note: str = ""


class Placing:
    def __init__(self, cards: CardStore, writer: Writer, seen: Seen, trust: Trust) -> None:
        self._cards = cards
        self._writer = writer
        self._seen = seen
        self._trust = trust

    def place(self, incoming: Incoming) -> Placed:
        card, note = incoming.card, ""
        key = text_key(card) + card.status
        card_id = card.id if "id" in incoming.given else derived_id(key)
        stored = self._writer.get(card_id)
        if stored and stored.shelf != card.shelf:
            card_id, note = derived_id(card.shelf, card_id), "its id is in use elsewhere"
            stored = self._writer.get(card_id)
        met = self._seen.text_of(card_id)
        if "id" in incoming.given and self._is_another_card(incoming, stored, met, key):
            card_id, note = derived_id(card_id, key), "another card has its id"
            stored, met = self._writer.get(card_id), self._seen.text_of(card_id)
        if stored or met:
            self._seen.add(card_id, key)
            if stored and "id" in incoming.given and not met:
                return self._update(stored, incoming)
            return self._merge(stored, card)
        if twin_id := self._twin(incoming, key):
            return self._merge(self._writer.get(twin_id), card)
        self._seen.add(card_id, key)
        card = self._trust.admit(card.model_copy(update={"id": card_id}))
        self._writer.add(card, self._history(incoming, card))
        return Placed("imported", card, note and f"It has a new id, because {note}.")

    def _is_another_card(
        self, incoming: Incoming, stored: Card | None, met: str | None, key: str
    ) -> bool:
        """Two files may well both number their cards from 1."""
        card = incoming.card
        if met or not stored:
            return met not in (None, key)
        born_together = "created_at" in incoming.given and stored.created_at == card.created_at
        if born_together or text_key(stored) == text_key(card):
            return False
        if card.source and card.source == stored.source:
            return False
        return all(text_key(old) != text_key(card) for old in self._cards.history(stored.id))

    def _twin(self, incoming: Incoming, key: str) -> str | None:
        card = incoming.card
        # What was two cards where it was exported stays two cards.
        if incoming.revisions is None and (met := self._seen.id_with(key)):
            return met
        for other in self._cards.with_summary(card.shelf, card.summary):
            if other.proposal or card.proposal or text_key(other) != text_key(card):
                continue
            if incoming.revisions is not None and self._seen.text_of(other.id):
                continue
            # If the user has retired the twin since, an import does not bring its text back.
            if card.status in [old.status for old in (other, *self._cards.history(other.id))]:
                return other.id
        return None

    def _merge(self, twin: Card | None, card: Card) -> Placed:
        """A duplicate adds the tags and matches that its twin never had."""
        if twin is None:
            return Placed("merged", card)
        changes: dict[str, Any] = {}
        for name in _LISTS:
            if added := [item for item in getattr(card, name) if item not in getattr(twin, name)]:
                had = [item for old in self._cards.history(twin.id) for item in getattr(old, name)]
                if added := [item for item in added if item not in had]:
                    changes[name] = getattr(twin, name) + added
        if card.guard and not any(old.guard for old in (twin, *self._cards.history(twin.id))):
            changes["guard"] = True
        waits = bool(changes) and self._change(twin, card, changes)
        return Placed("proposed" if waits else "merged", twin)

    def _update(self, stored: Card, incoming: Incoming) -> Placed:
        """Only news is taken: a value that the card has had before was changed here on purpose."""
        card, dated = incoming.card, "updated_at" in incoming.given
        changes = {
            name: getattr(card, name)
            for name in SUBSTANCE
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
            return Placed("merged", stored)
        if dated and card.updated_at < stored.updated_at:
            return Placed("merged", stored, "The card here is newer, and stays as it is.")
        waits = self._change(stored, card, changes, dated=dated)
        return Placed("proposed" if waits else "updated", stored)

    def _change(
        self, stored: Card, card: Card, changes: dict[str, Any], *, dated: bool = False
    ) -> bool:
        """True if the change waits for the user."""
        editor = self._trust.editor_of(stored, card)
        if editor != "user":
            return self._writer.propose(stored, changes, editor)
        when = max(card.updated_at, stored.updated_at) if dated else self._cards.clock()
        stamp = {"revision": max(stored.revision + 1, card.revision), "updated_at": when}
        self._writer.replace(stored, changes | stamp)
        return False

    def _history(self, incoming: Incoming, card: Card) -> list[Card]:
        home = {"id": card.id} if self._trust.is_full else {"id": card.id, "origin": card.origin}
        earlier = [old for old in incoming.revisions or () if old.revision < card.revision]
        return [old.model_copy(update=home) for old in earlier]
