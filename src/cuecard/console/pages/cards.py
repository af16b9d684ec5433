"""Finding, reading, writing and retiring cards."""

from typing import Literal, get_args

from fastapi import APIRouter
from starlette.responses import Response

from cuecard.console.card_form import blank_form, changes_in, fields_of, form_of, posted_edit
from cuecard.console.differences import Difference, differences
from cuecard.console.view import Form, PageNumber, TheView, View
from cuecard.editing import api as editing
from cuecard.editing import browsing
from cuecard.errors import CuecardError
from cuecard.learnings import api as learnings
from cuecard.schema.cards import Card, CardEdit, Check, Kind, Learn, LearningType, Scope, Status
from cuecard.schema.console import CardFilter

router = APIRouter()

_CARDS = 50
_REVISIONS = 10
_CHOICES = {
    "kinds": get_args(Kind),
    "scopes": get_args(Scope),
    "statuses": get_args(Status),
    "types": get_args(LearningType),
    "check_types": get_args(Check.model_fields["type"].annotation),
}


@router.get("/cards")
def list_cards(
    view: TheView,
    q: str = "",
    kind: Kind | Literal[""] = "",
    scope: Scope | Literal[""] = "",
    status: Status | Literal["all"] = "active",
    page: PageNumber = 1,
) -> Response:
    wanted = CardFilter(
        query=q, kind=kind or None, scope=scope or None, status=None if status == "all" else status
    )
    found = browsing.browse(view.user, view.project, wanted, _CARDS, (page - 1) * _CARDS)
    return view.page("cards.html", found=found, wanted=wanted, page=page, size=_CARDS, **_CHOICES)


# Not under /cards, where any word could be a card's id.
@router.get("/new-card")
def new_card(view: TheView) -> Response:
    return _form(view, None, blank_form())


@router.post("/new-card")
def create_card(view: TheView) -> Response:
    try:
        learned = learnings.learn(view.in_project, Learn.model_validate(fields_of(view.form)))
    except Exception as error:
        return _form(view, None, view.form, view.app.refusal(error))
    message = "Saved." if learned.status == "recorded" else "Merged with a card that says the same."
    if learned.similar:
        message += f" It resembles [{learned.similar[0].id}]: {learned.similar[0].summary}"
    return view.done(message, f"/cards/{learned.id}")


@router.get("/cards/{card_id}")
def show_card(view: TheView, card_id: str, page: PageNumber = 1) -> Response:
    """Show a card. `page` turns its history."""
    state = browsing.inspect(view.user, view.project, card_id)
    revisions = editing.history(view.user, card_id).revisions
    steps = list(zip([None, *revisions], revisions, strict=False))[::-1][(page - 1) * _REVISIONS :]
    history = [(new, differences(old, new) if old else None) for old, new in steps[:_REVISIONS]]
    more = len(steps) > _REVISIONS
    return view.page("card.html", state=state, history=history, page=page, more=more)


@router.get("/cards/{card_id}/edit")
def edit_card(view: TheView, card_id: str) -> Response:
    card = editing.read(view.user, card_id)
    return _form(view, card, form_of(card))


@router.post("/cards/{card_id}/edit")
def save_card(view: TheView, card_id: str) -> Response:
    edit = posted_edit(view, card_id)
    try:
        changes = changes_in(view.form, edit.opened) | {"revision": edit.seen}
        call = view.in_project if "scope" in changes else view.user
        editing.edit(call, card_id, CardEdit.model_validate(changes))
    except Exception as error:
        return _form(view, edit.card, view.form, view.app.refusal(error), edit.meanwhile)
    return view.done("Saved.", f"/cards/{card_id}")


@router.post("/cards/{card_id}/feedback")
def give_feedback(view: TheView, card_id: str) -> Response:
    def give() -> str:
        edit = CardEdit.model_validate({"feedback": view.form.get("feedback", "")})
        editing.edit(view.user, card_id, edit)
        return f"Marked {edit.feedback}."

    return view.act(give, f"/cards/{card_id}")


@router.post("/cards/{card_id}/retire")
def retire_card(view: TheView, card_id: str) -> Response:
    def retire() -> str:
        editing.forget(view.user, card_id)
        return "Retired. Agents no longer get this card."

    return view.act(retire, f"/cards/{card_id}")


@router.post("/cards/{card_id}/restore")
def restore_card(view: TheView, card_id: str) -> Response:
    def restore() -> str:
        editing.edit(view.user, card_id, CardEdit(status="active"))
        return "Restored."

    return view.act(restore, f"/cards/{card_id}")


def _form(
    view: View,
    card: Card | None,
    form: Form,
    error: CuecardError | None = None,
    meanwhile: list[Difference] | None = None,
) -> Response:
    values = {"card": card, "form": form, "error": error, "meanwhile": meanwhile, **_CHOICES}
    return view.page("card_form.html", error.status if error else 200, **values)
