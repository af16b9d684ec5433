"""Finds the user's standing rules that a new one seems to contradict."""

from collections.abc import Sequence

from cuecard.cards.contradictions import conflict
from cuecard.core import Core
from cuecard.recall import Query
from cuecard.schema.cards import Card

_CANDIDATES = 20
_MOST = 3


def contradicted(core: Core, shelves: Sequence[str], *texts: str, but: str = "") -> list[Card]:
    """Return the closest active rules that go against one of the texts, other than `but`."""
    query = Query(shelves, "\n".join(texts), "search", limit=_CANDIDATES, exclude=(but,))
    rules = [
        hit.card
        for hit in core.recall.search(query).hits
        if hit.card.speaks_for_user or hit.card.origin == "import"
    ]
    return [rule for rule in rules if any(goes_against(text, rule) for text in texts)][:_MOST]


def goes_against(text: str, rule: Card) -> bool:
    return any(conflict(text, stated) for stated in (rule.summary, rule.said) if stated)
