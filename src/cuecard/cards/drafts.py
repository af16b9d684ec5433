"""Keeps drafts few and fresh, so that reviewing them stays a small job."""

from datetime import timedelta

from cuecard.cards.store import CardStore
from cuecard.schema.capture import CaptureSettings
from cuecard.schema.cards import Card
from cuecard.schema.team import CONFLICT_SOURCE


def tidy(cards: CardStore, shelf: str, settings: CaptureSettings) -> None:
    """Drop what has waited too long, and the oldest beyond the bound for each origin."""
    if not cards.count([shelf], status="draft"):
        return
    oldest = cards.clock() - timedelta(days=settings.draft_days)
    kept: dict[str, int] = {}
    for draft in cards.newest([shelf], status="draft"):
        # The user asked for these, and their dates are the file's.
        if draft.origin == "import" or (draft.origin == "user" and not draft.proposal):
            continue
        if draft.source == CONFLICT_SOURCE:
            continue
        kept[draft.origin] = kept.get(draft.origin, 0) + 1
        if draft.updated_at < oldest or kept[draft.origin] > settings.max_drafts:
            _drop(cards, draft)


def _drop(cards: CardStore, draft: Card) -> None:
    # A fix can be learned again. Somebody's words cannot, so they are only retired.
    if draft.fix:
        cards.purge(draft.id)
    else:
        cards.revise(draft.id, {"status": "retired"})
