"""The form for a role's memories, plans and skills."""

from typing import Any, Literal

from fastapi import APIRouter
from starlette.responses import Response

from cuecard.console.differences import Difference
from cuecard.console.forms import Form
from cuecard.console.posted_edit import PostedEdit
from cuecard.console.view import TheView, View
from cuecard.errors import CuecardError
from cuecard.roles import api as roles
from cuecard.schema.cards import Card
from cuecard.schema.knowledge import KnowledgeEdit, NewKnowledge

router = APIRouter()

NewKind = Literal["memory", "skill"]

_ON_THE_CARD = {"title": "summary", "content": "detail"}


@router.get("/roles/{name}/new")
def new(view: TheView, name: str, kind: NewKind = "memory") -> Response:
    return _page(view, roles.show_role(view.user, name).id, kind, None, Form())


@router.post("/roles/{name}/new")
def create(view: TheView, name: str, kind: NewKind = "memory") -> Response:
    try:
        roles.add_knowledge(view.user, name, NewKnowledge(kind=kind, **_fields(view.form)))
    except Exception as error:
        return _page(view, name, kind, None, view.form, view.refusal(error))
    return view.done("Saved.", f"/roles/{name}")


@router.get("/knowledge/{card_id}")
def show_form(view: TheView, card_id: str) -> Response:
    card = view.card(card_id)
    return _page(view, card.role or "", card.kind, card, _form_of(card))


@router.post("/knowledge/{card_id}")
def save(view: TheView, card_id: str) -> Response:
    edit = PostedEdit(view, card_id)
    card, before = edit.card, _fields(_form_of(edit.opened))
    changes = {name: value for name, value in _fields(view.form).items() if value != before[name]}
    try:
        merged = edit.merged({_ON_THE_CARD.get(name, name): changes[name] for name in changes})
        changes = {name: merged[_ON_THE_CARD.get(name, name)] for name in changes}
        # The form has shown the memory, which is what its edit window asks for.
        roles.reopen_memory(view.user, card_id)
        roles.edit_knowledge(view.user, card_id, KnowledgeEdit(**changes, revision=card.revision))
    except Exception as error:
        refusal = view.refusal(error)
        return _page(view, card.role or "", card.kind, card, view.form, refusal, edit.conflicts)
    return view.done(edit.saved, f"/cards/{card_id}")


def _form_of(card: Card) -> Form:
    texts = {"title": card.summary, "focus": card.focus, "content": card.detail}
    return Form(texts | {"keywords": ", ".join(card.keywords), "opened": str(card.revision)})


def _fields(form: Form) -> dict[str, Any]:
    keywords = [word.strip() for word in form.get("keywords", "").split(",") if word.strip()]
    texts = {name: form.get(name, "") for name in ("title", "focus", "content")}
    return texts | {"keywords": keywords}


def _page(
    view: View,
    role: str,
    kind: str,
    card: Card | None,
    form: Form,
    error: CuecardError | None = None,
    conflicts: list[Difference] | None = None,
) -> Response:
    values = {"role": role, "kind": kind, "card": card, "form": form, "error": error}
    status = error.status if error else 200
    return view.page("knowledge_form.html", status, conflicts=conflicts, **values)
