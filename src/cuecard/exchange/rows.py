"""Keeps the rows of a file apart when their ids are only a count, which an insertion shifts."""

import re
from collections.abc import Callable, Iterator

from cuecard.cards.identity import fold
from cuecard.cards.store import CardStore
from cuecard.exchange.deduplicate import Incoming
from cuecard.exchange.pairing import pair_edits
from cuecard.exchange.source_items import SourceItems, digests_of
from cuecard.schema.cards import Card

_COUNT = re.compile(r"\D{0,8}\d{1,7}\D?")


def is_count(label: str) -> bool:
    """Return True for an id such as `3`, `3.` or `R-003`."""
    return _COUNT.fullmatch(label) is not None


def is_numbered(row: Incoming) -> bool:
    return bool(row.source and row.label and row.revisions is None)


class NumberedRows:
    """Finds a row's card by its text first, and by its number only if no row has moved."""

    def __init__(self, cards: CardStore, is_claimed: Callable[[str], bool]) -> None:
        self._cards = cards
        self._items = SourceItems(cards.database)
        self._is_claimed = is_claimed
        self._labels: dict[tuple[str, str], dict[str, str]] = {}
        self._has_moved: set[tuple[str, str]] = set()
        self._waiting: dict[tuple[str, str], list[tuple[Incoming, Card | None]]] = {}

    def card_of(self, row: Incoming) -> Card | None:
        """Return the card that the file had with this summary, at whatever number."""
        holder, card = self._holder(row), row.card
        if holder and self._says(row, holder, "summary", "detail"):
            return holder
        if not (holder or self._labels[_file(row)] or _file(row) in self._has_moved):
            return None
        alike = [
            other
            for other in self._cards.with_summary(card.shelf, card.summary)
            if not (other.proposal or self._is_claimed(other.id))
            if other.source == row.source or self._items.get(*_file(row), other.id)
        ]
        if holder and self._says(row, holder, "summary"):
            alike.insert(0, holder)
        found = max(alike, key=lambda other: fold(other.detail) == fold(card.detail), default=None)
        if found and not (holder and holder.id == found.id):
            self._has_moved.add(_file(row))
        return found

    def waits(self, row: Incoming) -> bool:
        """Keep back a row with a new text, if only the later rows can tell whose it is."""
        holder = self._holder(row)
        if must_wait := bool(holder or self._labels[_file(row)] or _file(row) in self._has_moved):
            self._waiting.setdefault(_file(row), []).append((row, holder))
        return must_wait

    def waiting(self) -> Iterator[tuple[Incoming, Card | None]]:
        """Yield the rows that were kept back, each with its card, or None if it is new."""
        for file, rows in self._waiting.items():
            for (row, _), card in zip(rows, self._cards_of(file, rows), strict=True):
                yield row, None if card and self._is_claimed(card.id) else card

    def _cards_of(
        self, file: tuple[str, str], rows: list[tuple[Incoming, Card | None]]
    ) -> list[Card | None]:
        holders = [holder.id if holder else "" for _, holder in rows]
        ids = [*self._labels[file].values(), *holders]
        left = self._cards.get_many(each for each in ids if not self._is_claimed(each))
        old = dict(enumerate(left.values()))
        new = {number: row.card for number, (row, _) in enumerate(rows)}
        pairs = pair_edits(old, new, lambda at, number: old[at].id == holders[number])
        if file in self._has_moved or any(old[at].id != holders[n] for n, at in pairs.items()):
            return [old.get(pairs.get(number, -1)) for number in new]
        return [left.get(holder) for holder in holders]

    def _holder(self, row: Incoming) -> Card | None:
        """Return the card that had the row's number, unless another row has taken it."""
        if (labels := self._labels.get(_file(row))) is None:
            labels = self._labels[_file(row)] = self._items.labels(*_file(row))
        card_id = labels.get(row.label, row.card.id)
        card = None if self._is_claimed(card_id) else self._cards.get(card_id)
        if card is None or card.shelf != row.card.shelf:
            return None
        return card if row.label in labels or (not labels and card.source == row.source) else None

    def _says(self, row: Incoming, card: Card, *names: str) -> bool:
        item = self._items.get(*_file(row), card.id)
        before, now = item.digests if item else digests_of(card), digests_of(row.card)
        return all(before.get(name) == now.get(name) for name in names)


def _file(row: Incoming) -> tuple[str, str]:
    return row.card.shelf, row.source
