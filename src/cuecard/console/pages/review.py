"""The review queue: drafts, outdated cards and likely contradictions."""

from typing import Any

from fastapi import APIRouter
from starlette.responses import Response

from cuecard.console.differences import proposed
from cuecard.console.sign_ins import Notice
from cuecard.console.view import PageNumber, TheView, View
from cuecard.editing import api as editing
from cuecard.errors import InvalidError
from cuecard.schema.capture import Decision, ReviewItem

router = APIRouter()

_ITEMS = 25
_ALL = 10**9


@router.get("/review")
def drafts(view: TheView, page: PageNumber = 1) -> Response:
    return _page(view, "drafts", editing.pending(view.about_project, "draft", _ALL).items, page)


# Apart from the drafts, because running every card's checks can take seconds.
@router.get("/review/doubts")
def doubts(view: TheView, page: PageNumber = 1) -> Response:
    items = editing.pending(view.about_project, None, _ALL).items
    return _page(view, "doubts", [item for item in items if item.kind != "draft"], page)


@router.post("/review")
def decide_many(view: TheView) -> Response:
    """Accept or reject the chosen drafts. One that cannot be decided holds up no other."""

    def carry_out() -> Notice:
        chosen, failures = view.form.getlist("chosen"), []
        if not chosen:
            raise InvalidError("No draft is selected. Tick some first.")
        for card_id, _, revision in (each.partition(" ") for each in chosen):
            try:
                _decide(view, card_id, {"revision": revision})
            except Exception as error:
                failures.append(f"[{card_id}] was left as it is. {view.refusal(error)}")
        verb = "Accepted" if view.form.get("action") == "accept" else "Rejected"
        done = f"{verb} {len(chosen) - len(failures)} of {len(chosen)}."
        return Notice(" ".join([done, *failures[:3]]), failed=bool(failures))

    return view.act(carry_out, "/review")


@router.post("/review/{card_id}")
def decide(view: TheView, card_id: str) -> Response:
    def carry_out() -> str:
        card, form = view.card(card_id), view.form
        texts = {name: form[name].strip() for name in ("summary", "detail") if name in form}
        edit = {name: text for name, text in texts.items() if text != getattr(card, name)}
        return _decide(view, card_id, {"revision": form.get("revision"), "edit": edit or None})

    return view.act(carry_out, "/review")


def _decide(view: View, card_id: str, given: dict[str, Any]) -> str:
    """Carry out the form's action on one card, and return what happened."""
    card = view.card(card_id)
    decision = Decision.model_validate(given | {"action": view.form.get("action")})
    decided = editing.decide(view.about_project, card_id, decision)
    words = decided.summary[:120]
    if decision.action == "retire":
        if card.proposal:
            return "Rejected; your card is unchanged."
        return f"{'Rejected' if card.status == 'draft' else 'Retired'}: {words}"
    if card.proposal and decided.status == "retired":
        return f"Accepted, so the card is retired: {words}"
    return f"Accepted: {words}"


def _page(view: View, part: str, items: list[ReviewItem], page: int) -> Response:
    # Deciding the last items of a page leaves it empty.
    page = min(page, max(len(items) - 1, 0) // _ITEMS + 1)
    rest = items[(page - 1) * _ITEMS :]
    return view.page(
        "review.html",
        part=part,
        items=[(item, proposed(view.app.core.cards, item.card)) for item in rest[:_ITEMS]],
        total=len(items),
        more=len(rest) > _ITEMS,
        page=page,
    )
