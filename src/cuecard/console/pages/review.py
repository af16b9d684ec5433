"""The review queue: drafts, outdated cards and likely contradictions."""

from typing import get_args

from fastapi import APIRouter
from starlette.responses import Response

from cuecard.cards.store import validated
from cuecard.console.differences import Difference, differences
from cuecard.console.view import PageNumber, TheView
from cuecard.operations import review
from cuecard.schema.capture import Decision, ReviewItem, ReviewKind

router = APIRouter()

_ITEMS = 25


@router.get("/review")
def queue(view: TheView, kind: ReviewKind | None = None, page: PageNumber = 1) -> Response:
    found = review.pending(view.app, view.caller, kind, page * _ITEMS)
    return view.page(
        "review.html",
        items=[(item, _proposed(item)) for item in found.items[(page - 1) * _ITEMS :]],
        total=found.total,
        more=found.total > page * _ITEMS,
        page=page,
        kind=kind,
        kinds=get_args(ReviewKind),
    )


@router.post("/review/{card_id}")
def decide(view: TheView, card_id: str) -> Response:
    def carry_out() -> str:
        given = {name: view.form.get(name) for name in ("action", "revision")}
        decision = Decision.model_validate(given)
        card = review.decide(view.app, view.caller, card_id, decision)
        return f"{'Accepted' if decision.action == 'accept' else 'Retired'}: {card.summary[:120]}"

    return view.act(carry_out, "/review")


def _proposed(item: ReviewItem) -> list[Difference]:
    """What accepting it would do to the other card."""
    if not item.card.proposal or not item.other:
        return []
    return differences(item.other, validated(dict(item.other) | item.card.proposal.changes))
