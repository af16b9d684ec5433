"""The user goes through drafts, outdated cards and likely contradictions."""

from typing import Any

from cuecard.capture import drafts, review
from cuecard.errors import ConflictError
from cuecard.operations import cards
from cuecard.operations.access import require_user, shelves_of, workspace_of
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.schema.capture import Decision, Review, ReviewItem, ReviewKind
from cuecard.schema.cards import Card


def pending(app: App, caller: Caller, kind: ReviewKind | None = None, limit: int = 200) -> Review:
    expire_drafts(app)
    shelves = shelves_of(app, caller)
    if caller.origin == "user":
        shelves += [shelf for shelf in app.cards.shelves() if shelf.startswith("role:")]
    items = review.waiting(app.cards, shelves) + ([] if kind == "draft" else _doubts(app, caller))
    items = [item for item in items if kind in (None, item.kind)]
    return Review(items=items[:limit], total=len(items))


def decide(app: App, caller: Caller, card_id: str, decision: Decision) -> Card:
    """Accepting makes a draft active. For an active card, it says that the card still holds."""
    require_user(caller, "accept or retire a card in a review")
    with app.store.write():
        card = app.cards.revise(card_id, {}, based_on=decision.revision)
        if decision.action == "accept" and card.status not in ("draft", "active"):
            raise ConflictError(
                f"Card {card_id} is {card.status}."
                f" `cuecard edit {card_id} --status active` brings it back."
            )
        if decision.edit:
            cards.edit(app, caller, card_id, decision.edit)
        changes = _accepted(card) if decision.action == "accept" else {"status": "retired"}
        decided = cards.change(app, caller, card, changes)
    if decision.action == "accept" and card.status == "active":
        for item in _doubts(app, caller):
            if card_id in (item.card.id, item.other and item.other.id):
                review.dismiss(app.cards, item)
    return decided


def expire_drafts(app: App) -> None:
    for shelf in app.cards.shelves():
        kind, _, owner = shelf.partition(":")
        settings = app.settings.get(owner if kind == "project" else None)
        drafts.tidy(app.cards, shelf, settings.capture)


def _accepted(card: Card) -> dict[str, Any]:
    changes: dict[str, Any] = {"status": "active"}
    if card.fix:
        changes["fix"] = card.fix.model_copy(update={"accepted": True})
    elif card.origin == "capture":
        # These are the user's own words, which an agent may not change.
        changes["origin"] = "user"
    return changes


def _doubts(app: App, caller: Caller) -> list[ReviewItem]:
    root = workspace_of(app, caller).root
    return review.doubts(app.cards, app.checker, shelves_of(app, caller), root)
