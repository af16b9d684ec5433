"""Consolidates without a model: memories of one focus are joined, and every word is kept."""

from collections.abc import Sequence
from datetime import datetime

from cuecard.cards.identity import fold, new_id
from cuecard.errors import InvalidError
from cuecard.roles.validation import tidy_keywords, validate
from cuecard.schema.cards import Card
from cuecard.schema.roles import Limits


def merged(memories: Sequence[Card], limits: Limits, now: datetime) -> list[tuple[Card, list[str]]]:
    """Join memories of one focus without a model, keeping every word.

    Returns the new cards, each with the ids of the memories that it holds.
    """
    groups: list[tuple[Card, list[str]]] = []
    for memory in memories:
        for place, (card, links) in enumerate(groups):
            if joined := _joined(card, memory, limits):
                groups[place] = (joined, [*links, memory.id])
                break
        else:
            fresh = {"id": new_id(), "revision": 1, "created_at": now, "updated_at": now}
            groups.append((memory.model_copy(update=fresh), [memory.id]))
    return groups


def _joined(card: Card, memory: Card, limits: Limits) -> Card | None:
    if _subject(card) != _subject(memory):
        return None
    detail = f"{card.detail}\n\n{memory.summary}\n{memory.detail}".strip()
    keywords = tidy_keywords(card.keywords + memory.keywords)
    joined = card.model_copy(update={"detail": detail, "keywords": keywords})
    try:
        validate(joined, limits, card)
    except InvalidError:
        return None
    return joined


def _subject(card: Card) -> tuple[object, ...]:
    return fold(card.focus or card.summary), card.origin, card.author, card.expires_at
