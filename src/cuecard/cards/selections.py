"""Reads the few cards of a shelf that a failed command asks for: its fixes and its guards."""

from functools import lru_cache

from cuecard.cards.store import CardStore
from cuecard.schema.cards import Card, project_shelf


def fixes_of(cards: CardStore, project: str) -> list[Card]:
    """Return the fixes of any status. They are shared between callers, so none may be changed."""
    return [card for card in _holding(cards, project_shelf(project), '"fix":{') if card.fix]


def guards_on(cards: CardStore, shelf: str) -> list[Card]:
    found = _holding(cards, shelf, '"guard":true')
    return [card for card in found if card.guard and card.status == "active"]


def _holding(cards: CardStore, shelf: str, text: str) -> list[Card]:
    # Searching the text is many times quicker than parsing each card's JSON.
    rows = cards.database.rows(
        "SELECT body FROM cards INDEXED BY cards_with_matches"
        " WHERE shelf = ? AND has_matches AND instr(body, ?)",
        (shelf, text),
    )
    return [_parsed(row[0]) for row in rows]


@lru_cache(maxsize=512)
def _parsed(body: str) -> Card:
    return Card.model_validate_json(body)
