"""Imports one page of rules as a whole, so that an edited or a deleted rule is seen as that."""

from bisect import bisect
from collections import defaultdict
from dataclasses import replace

from cuecard.cards.store import CardStore
from cuecard.exchange.deduplicate import Incoming
from cuecard.exchange.pairing import pair_edits
from cuecard.exchange.source_items import SourceItem, SourceItems, digests_of, wording
from cuecard.schema.cards import Card

Step = tuple[Incoming | None, SourceItem | None]
"""A rule and the item that it was. A new rule has no item, and a deleted one only that."""


class Pages:
    """Serves one import."""

    def __init__(self, cards: CardStore) -> None:
        self._cards = cards
        self._items = SourceItems(cards.database)
        self._by_source: dict[str, dict[str, list[str]]] = {}

    def steps(self, shelf: str, source: str, rules: list[Incoming]) -> list[Step]:
        """Return what to do for a page: known rules first, then new ones, then deleted ones."""
        items = self._items.of_source(shelf, source) or self._unrecorded(shelf, source)
        by_wording = defaultdict(list)
        for at, item in sorted(enumerate(items), key=lambda pair: pair[1].is_gone):
            by_wording[wording(item.digests)].append(at)
        pairs = {
            place: same.pop(0)
            for place, rule in enumerate(rules)
            if (same := by_wording[wording(digests_of(rule.card))])
        }
        pairs |= self._edits(items, rules, pairs)
        rules = [replace(rule, label=str(place)) for place, rule in enumerate(rules)]
        kept = set(pairs.values())
        return [
            *((rules[place], items[at]) for place, at in pairs.items()),
            *((rule, None) for place, rule in enumerate(rules) if place not in pairs),
            *((None, item) for at, item in enumerate(items) if not (at in kept or item.is_gone)),
        ]

    def _edits(
        self, items: list[SourceItem], rules: list[Incoming], same: dict[int, int]
    ) -> dict[int, int]:
        stay, stood = sorted(same), sorted(same.values())
        written = {(rule.card.summary, rule.card.detail) for rule in map(rules.__getitem__, same)}

        def is_in_place(at: int, place: int) -> bool:
            """Return True if both have the same unchanged rule above them, or below them."""
            old, new = bisect(stood, at), bisect(stay, place)
            above = same[stay[new - 1]] if new else None, stood[old - 1] if old else None
            below = [same[each] for each in stay[new : new + 1]], stood[old : old + 1]
            return not items[at].is_gone and (above[0] == above[1] or below[0] == below[1])

        new = {
            place: rule.card
            for place, rule in enumerate(rules)
            if (rule.card.summary, rule.card.detail) not in written
        }
        left = set(range(len(items))).difference(stood) if new else set()
        old = {at: card for at in left if (card := self._as_written(items[at]))}
        return pair_edits(old, new, is_in_place)

    def _as_written(self, item: SourceItem) -> Card | None:
        """Return the item's card in the words of its file, which the user may have changed here."""
        card = self._cards.get(item.card)
        versions = [card, *self._cards.history(card.id)] if card else []
        return next((v for v in versions if wording(digests_of(v)) == wording(item.digests)), card)

    def _unrecorded(self, shelf: str, source: str) -> list[SourceItem]:
        """Return items for the cards that Cuecard 0.1, which recorded none, took from the page."""
        if shelf not in self._by_source:
            self._by_source[shelf] = self._cards.imported_from_pages(shelf)
        return [
            SourceItem(shelf, source, card_id, "", digests_of(first))
            for card_id in self._by_source[shelf].get(source, ())
            if not self._items.in_followed_files(shelf, card_id)
            for first in [*self._cards.history(card_id), self._cards.require(card_id)][:1]
        ]
