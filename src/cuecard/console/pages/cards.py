"""Finding, reading, writing and retiring cards."""

from typing import Any, get_args

from fastapi import APIRouter
from starlette.responses import Response

from cuecard.console.card_form import blank_form, changes_in, form_of
from cuecard.console.differences import Difference, differences, proposed
from cuecard.console.forms import Form
from cuecard.console.posted_edit import PostedEdit
from cuecard.console.view import PageNumber, TheView, View
from cuecard.editing import api as editing
from cuecard.editing import browsing
from cuecard.errors import CuecardError, InvalidError, NotFoundError
from cuecard.learnings import api as learnings
from cuecard.roles import api as roles
from cuecard.schema.cards import (
    Card,
    CardEdit,
    Check,
    Kind,
    Learn,
    LearningType,
    Origin,
    Scope,
    Status,
)
from cuecard.schema.console import CardFilter
from cuecard.schema.knowledge import KnowledgeEdit

router = APIRouter()

_CARDS = 50
_REVISIONS = 10
_CHOICES = {
    "kinds": get_args(Kind),
    "scopes": get_args(Scope),
    "statuses": get_args(Status),
    "types": get_args(LearningType),
    "origins": get_args(Origin),
    "check_types": get_args(Check.model_fields["type"].annotation),
}
_REVERTED = CardEdit.model_fields.keys() - {"status", "scope", "feedback", "revision"}


@router.get("/cards")
def list_cards(
    view: TheView, q: str = "", status: str = "active", page: PageNumber = 1
) -> Response:
    asked = view.request.query_params
    given: dict[str, Any] = {
        name: asked[name] for name in CardFilter.model_fields if asked.get(name)
    }
    given |= {"query": q, "status": None if status == "all" else status}
    wanted = CardFilter.model_validate(given)
    found = browsing.browse(view.user, view.project, wanted, _CARDS, (page - 1) * _CARDS)
    values = {"found": found, "wanted": wanted, "is_filtered": dict(wanted) != dict(CardFilter())}
    return view.page("cards.html", page=page, size=_CARDS, **values, **_CHOICES)


# Not under /cards, where any word could be a card's id.
@router.get("/new-card")
def new_card(view: TheView) -> Response:
    return _form(view, None, blank_form())


@router.post("/new-card")
def create_card(view: TheView) -> Response:
    try:
        # What the user left as it was must not change a card that says the same.
        request = Learn.model_validate(changes_in(view.form, blank_form()))
        learned = learnings.learn(view.in_project, request)
    except Exception as error:
        return _form(view, None, view.form, view.refusal(error))
    told = ["Saved." if learned.status == "recorded" else "Added to a card that says the same."]
    told += [learned.note, "A secret in it was masked." * learned.masked]
    told += [f"It resembles [{other.id}]: {other.summary}" for other in learned.similar[:1]]
    return view.done(" ".join(filter(None, told)), f"/cards/{learned.id}")


@router.get("/cards/{card_id}")
def show_card(view: TheView, card_id: str, page: PageNumber = 1) -> Response:
    """Show a card. `page` turns its history."""
    state = browsing.inspect(view.user, view.project, view.card(card_id).id)
    card, revisions = state.card, editing.history(view.user, card_id).revisions
    steps = list(zip([None, *revisions], revisions, strict=False))[::-1][(page - 1) * _REVISIONS :]
    target = view.app.core.cards.get(card.proposal.card) if card.proposal else None
    return view.page(
        "card.html",
        state=state,
        derived=learnings.derived_matches(view.user, card_id).derived_matches,
        target=target,
        proposed=proposed(view.app.core.cards, card) if target else [],
        history=[(new, differences(old, new) if old else None) for old, new in steps[:_REVISIONS]],
        page=page,
        more=len(steps) > _REVISIONS,
    )


@router.get("/cards/{card_id}/edit")
def edit_card(view: TheView, card_id: str) -> Response:
    card = view.card(card_id)
    return _form(view, card, form_of(card))


@router.post("/cards/{card_id}/edit")
def save_card(view: TheView, card_id: str) -> Response:
    edit = PostedEdit(view, card_id)
    try:
        changes = edit.merged(changes_in(view.form, form_of(edit.opened)))
        call = view.about_project if "scope" in changes else view.user
        editing.edit(call, card_id, CardEdit(**changes, revision=edit.card.revision))
    except Exception as error:
        return _form(view, edit.card, view.form, view.refusal(error), edit.conflicts)
    return view.done(edit.saved, f"/cards/{card_id}")


@router.post("/cards/{card_id}/feedback")
def give_feedback(view: TheView, card_id: str) -> Response:
    def give() -> str:
        vote = CardEdit.model_validate({"feedback": view.form.get("feedback") or None}).feedback
        browsing.mark(view.user, view.card(card_id).id, vote)
        return f"Marked {vote}." if vote else "Your mark is taken back."

    return view.act(give, f"/cards/{card_id}")


@router.post("/cards/{card_id}/retire")
def retire_card(view: TheView, card_id: str) -> Response:
    def retire() -> str:
        editing.forget(view.user, view.card(card_id).id)
        return "Retired. Agents no longer get this card."

    return view.act(retire, f"/cards/{card_id}")


@router.post("/cards/{card_id}/restore")
def restore_card(view: TheView, card_id: str) -> Response:
    def restore() -> str:
        # Making a proposed change active would carry it out.
        if view.card(card_id).proposal:
            editing.edit(view.user, card_id, CardEdit(status="draft"))
            return "The proposed change waits in Review again."
        editing.edit(view.user, card_id, CardEdit(status="active"))
        return "Restored."

    return view.act(restore, f"/cards/{card_id}")


@router.post("/cards/{card_id}/revert")
def revert_card(view: TheView, card_id: str) -> Response:
    """Give a card the content of an earlier revision, as a new one."""

    def revert() -> str:
        card, wanted = view.card(card_id), view.form.get("to")
        revisions = editing.history(view.user, card_id).revisions
        old = next((each for each in revisions if str(each.revision) == wanted), None)
        if old is None:
            raise NotFoundError("The card has no such revision. Choose one from its history.")
        if card.proposal:
            raise InvalidError("This is a proposed change. Accept or reject it in Review.")
        seen = {"revision": view.form.get("revision")}
        if card.scope == "role":
            texts = {"title": old.summary, "content": old.detail}
            texts |= old.model_dump(include={"focus", "keywords"})
            roles.reopen_memory(view.user, card_id)
            roles.edit_knowledge(view.user, card_id, KnowledgeEdit.model_validate(texts | seen))
        else:
            content = old.model_dump(include=_REVERTED)
            editing.edit(view.user, card_id, CardEdit.model_validate(content | seen))
        return f"The card says again what it said in revision {old.revision}."

    return view.act(revert, f"/cards/{card_id}")


def _form(
    view: View,
    card: Card | None,
    form: Form,
    error: CuecardError | None = None,
    conflicts: list[Difference] | None = None,
) -> Response:
    values = {"card": card, "form": form, "error": error, "conflicts": conflicts, **_CHOICES}
    return view.page("card_form.html", error.status if error else 200, **values)
