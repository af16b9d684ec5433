"""Roles, what each one knows, and the sessions that are bound to them."""

from typing import get_args

from fastapi import APIRouter
from starlette.responses import Response

from cuecard.console.differences import Difference, pieces
from cuecard.console.view import USER, PageNumber, TheView, View
from cuecard.errors import CuecardError
from cuecard.operations import bindings, browsing, roles, watching
from cuecard.schema.console import KnowledgeGroup
from cuecard.schema.roles import AddRole, Bind, EditRole

router = APIRouter()

_SESSIONS = 15
_CARDS = 10


@router.get("/roles")
def list_roles(view: TheView, page: PageNumber = 1) -> Response:
    """`page` turns the sessions."""
    return _overview(view, page)


@router.post("/roles")
def add_role(view: TheView) -> Response:
    try:
        request = AddRole(id=view.form.get("id", "").strip(), persona=view.form.get("persona", ""))
        role = roles.add(view.app, USER, request)
    except Exception as error:
        return _overview(view, 1, view.backing.refusal(error))
    return view.done("Saved.", f"/roles/{role.id}")


@router.post("/bindings")
def bind(view: TheView) -> Response:
    """With no role, the session is unbound."""

    def carry_out() -> str:
        session, role = view.form.get("session", ""), view.form.get("role")
        if role is None:
            bindings.unbind(view.app, USER, session)
            return f"Session {session} is unbound."
        bindings.bind(view.app, USER, Bind(session=session, role=role))
        return f"Session {session} is bound to {role}."

    return view.act(carry_out, "/roles")


@router.get("/roles/{name}")
def show_role(
    view: TheView, name: str, group: KnowledgeGroup | None = None, page: PageNumber = 1
) -> Response:
    """With a `group`, only that one is shown."""
    return _role(view, name, group, page)


@router.post("/roles/{name}")
def edit_role(view: TheView, name: str) -> Response:
    given = {field: view.form.get(field) for field in EditRole.model_fields}
    try:
        roles.edit(view.app, USER, name, EditRole.model_validate(given))
    except Exception as error:
        return _role(view, name, None, 1, view.backing.refusal(error))
    return view.done("Saved.", f"/roles/{name}")


def _overview(view: View, page: int, error: CuecardError | None = None) -> Response:
    found = roles.list_roles(view.app, USER)
    return view.page(
        "roles.html",
        error.status if error else 200,
        roles=[(role, browsing.count_knowledge(view.app, role.id)) for role in found.roles],
        problems=found.problems,
        sessions=watching.sessions(
            view.app, USER, view.project_id, _SESSIONS, (page - 1) * _SESSIONS
        ),
        page=page,
        error=error,
    )


def _role(
    view: View, name: str, only: KnowledgeGroup | None, page: int, error: CuecardError | None = None
) -> Response:
    role = roles.show(view.app, USER, name)
    groups = {
        group: browsing.knowledge(view.app, USER, role.id, group, _CARDS, (page - 1) * _CARDS)
        for group in ([only] if only else get_args(KnowledgeGroup))
    }
    proposed = role.proposed_persona
    return view.page(
        "role.html",
        error.status if error else 200,
        role=role,
        proposal=[Difference("persona", pieces(role.persona, proposed))] if proposed else [],
        groups=groups,
        only=only,
        page=page,
        error=error,
    )
