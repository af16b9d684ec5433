"""Recognises imported cards that were stored under the masking rules of Cuecard 0.1.

Their ids were derived from the masked text, so the same file now leads to other ids.
"""

from collections import defaultdict

from cuecard.cards.identity import fold
from cuecard.cards.store import CardStore
from cuecard.masking import MASK, holds_secret, mask
from cuecard.schema.cards import Card


class RemaskedCards:
    """Serves one import, and gives each stored card to one incoming card at most."""

    def __init__(self, cards: CardStore) -> None:
        self._cards = cards
        self._by_source: dict[tuple[str, str | None], dict[str, str]] | None = None

    def take(self, card: Card) -> str | None:
        """Return the id of a card from the same file whose text differs only by what is masked."""
        if self._by_source is None:
            self._by_source = self._load()
        texts = self._by_source.get((card.shelf, card.source))
        if not texts or not holds_secret(text := _text(card)):
            return None
        text = fold(text)
        found = next((each for each, stored in texts.items() if _fits(stored, text)), None)
        texts.pop(found or "", None)
        return found

    def _load(self) -> dict[tuple[str, str | None], dict[str, str]]:
        by_source: dict[tuple[str, str | None], dict[str, str]] = defaultdict(dict)
        for card in self._cards.under_first_masking():
            if card.source and MASK in (text := mask(_text(card))):
                by_source[card.shelf, card.source][card.id] = fold(text)
        return by_source


def _text(card: Card) -> str:
    return f"{card.summary}\n{card.detail}"


def _fits(stored: str, text: str) -> bool:
    """Return True if `text` is `stored` with something in the place of each mask."""
    first, *middle, last = stored.split(MASK)
    position = len(first)
    if not text.startswith(first):
        return False
    for piece in middle:
        position = text.find(piece, position + 1)
        if position < 0:
            return False
        position += len(piece)
    return text.endswith(last) and position < len(text) - len(last)
