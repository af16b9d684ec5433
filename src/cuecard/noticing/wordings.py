"""Saves the rules that an agent words for `distil`, as drafts for the user to keep."""

from cuecard.cards import authoring
from cuecard.cards.identity import is_repeat, new_id
from cuecard.cards.store import CardStore, masked, validated
from cuecard.schema.cards import Card, Learn


def save_wording(cards: CardStore, request: Learn, project: str) -> tuple[Card, bool]:
    """Return the draft, and False; or a card that already says the same, and True.

    A draft that it supersedes is rewritten, so that the user has one card to decide on.
    """
    now = cards.clock()
    card = masked(
        validated(
            dict(request)
            | {"id": new_id(), "status": "draft", "origin": "agent", "said": "", "supersedes": None}
            | {"project": project if request.scope == "project" else None}
            | {"created_at": now, "updated_at": now}
        )
    )
    authoring.validate(card)
    cards.agent_writes.count(card.shelf)
    with cards.database.write():
        old = cards.require(request.supersedes) if request.supersedes else None
        if old and old.project == project and _is_open_to_rewording(old):
            kept = {"id", "source", "revision", "created_at", "updated_at"}
            return cards.revise(old.id, {k: v for k, v in card if k not in kept}), False
        for twin in cards.with_summary(card.shelf, card.summary):
            if is_repeat(card, twin) and not twin.proposal:
                return twin, True
        return cards.put(card), False


def _is_open_to_rewording(card: Card) -> bool:
    is_plain = card.status == "draft" and not (card.fix or card.proposal or card.supersedes)
    return is_plain and card.origin in ("capture", "agent")
