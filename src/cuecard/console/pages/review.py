"""The review queue: drafts, outdated cards and likely contradictions."""

from fastapi import APIRouter
from starlette.responses import Response

from cuecard.cards.store import validated
from cuecard.console.differences import Difference, differences
from cuecard.console.view import PageNumber, TheView, View
from cuecard.editing import api as editing
from cuecard.schema.capture import Decision, ReviewItem

router = APIRouter()

_ITEMS = 25
_ALL = 10**9


@router.get("/review")
def drafts(view: TheView, page: PageNumber = 1) -> Response:
    return _page(view, "drafts", editing.pending(view.in_project, "draft", _ALL).items, page)


# Apart from the drafts, because running every card's checks can take seconds.
@router.get("/review/doubts")
def doubts(view: TheView, page: PageNumber = 1) -> Response:
    items = editing.pending(view.in_project, None, _ALL).items
    return _page(view, "doubts", [item for item in items if item.kind != "draft"], page)


@router.post("/review/{card_id}")
def decide(view: TheView, card_id: str) -> Response:
    def carry_out() -> str:
        given = {name: view.form.get(name) for name in ("action", "revision")}
        decision = Decision.model_validate(given)
        card = editing.decide(view.in_project, card_id, decision)
        return f"{'Accepted' if decision.action == 'accept' else 'Retired'}: {card.summary[:120]}"

    return view.act(carry_out, "/review")


def _page(view: View, part: str, items: list[ReviewItem], page: int) -> Response:
    rest = items[(page - 1) * _ITEMS :]
    return view.page(
        "review.html",
        part=part,
        items=[(item, _proposed(item)) for item in rest[:_ITEMS]],
        total=len(items),
        more=len(rest) > _ITEMS,
        page=page,
    )


def _proposed(item: ReviewItem) -> list[Difference]:
    """Return what accepting a draft would change in the other card."""
    if not item.card.proposal or not item.other:
        return []
    return differences(item.other, validated(dict(item.other) | item.card.proposal.changes))
