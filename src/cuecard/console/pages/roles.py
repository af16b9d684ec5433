"""Roles, what each one knows, and the sessions that are bound to them."""

from typing import get_args

from fastapi import APIRouter
from starlette.responses import Response

from cuecard.briefing import deliveries
from cuecard.console.differences import Difference, pieces
from cuecard.console.view import PageNumber, TheView, View
from cuecard.editing import browsing
from cuecard.errors import CuecardError, NotFoundError
from cuecard.roles import api as roles
from cuecard.roles.text import is_cut
from cuecard.schema.console import KnowledgeGroup
from cuecard.schema.roles import AddRole, Bind, EditRole

router = APIRouter()

_SESSIONS = 15
_CARDS = 10


@router.get("/roles")
def list_roles(view: TheView, page: PageNumber = 1) -> Response:
    """Show the roles. `page` turns the sessions."""
    return _overview(view, page)


@router.post("/roles")
def add_role(view: TheView) -> Response:
    try:
        request = AddRole(id=view.form.get("id", "").strip(), persona=view.form.get("persona", ""))
        role = roles.add_role(view.user, request)
    except Exception as error:
        return _overview(view, 1, view.refusal(error))
    return view.done("Saved.", f"/roles/{role.id}")


@router.post("/bindings")
def bind(view: TheView) -> Response:
    """Bind a session, or unbind it if the form names no role."""

    def carry_out() -> str:
        session, role = view.form.get("session", ""), view.form.get("role")
        known = view.app.core.sessions.get(session)
        if known is None or known.project != view.project_id:
            raise NotFoundError("This project has no such session. Choose one from the list.")
        if role is None:
            roles.unbind(view.user, session)
            return f"Session {session} is unbound."
        roles.bind(view.user, Bind(session=session, role=role))
        return f"Session {session} is bound to {role}."

    return view.act(carry_out, "/roles")


@router.get("/roles/{name}")
def show_role(
    view: TheView, name: str, group: KnowledgeGroup | None = None, page: PageNumber = 1
) -> Response:
    """Show a role, with all its cards or only one `group` of them."""
    return _role(view, name, group, page)


@router.post("/roles/{name}")
def edit_role(view: TheView, name: str) -> Response:
    given = {field: view.form.get(field) for field in EditRole.model_fields}
    try:
        roles.edit_role(view.user, name, EditRole.model_validate(given))
    except Exception as error:
        return _role(view, name, None, 1, view.refusal(error))
    return view.done("Saved.", f"/roles/{name}")


def _overview(view: View, page: int, error: CuecardError | None = None) -> Response:
    found = roles.list_roles(view.user)
    return view.page(
        "roles.html",
        error.status if error else 200,
        roles=[(role, browsing.count_knowledge(view.user, role.id)) for role in found.roles],
        problems=found.problems,
        sessions=deliveries.sessions(view.user, view.project_id, _SESSIONS, (page - 1) * _SESSIONS),
        page=page,
        error=error,
    )


def _role(
    view: View, name: str, only: KnowledgeGroup | None, page: int, error: CuecardError | None = None
) -> Response:
    role = roles.show_role(view.user, name)
    groups = {
        group: browsing.knowledge(view.user, role.id, group, _CARDS, (page - 1) * _CARDS)
        for group in ([only] if only else get_args(KnowledgeGroup))
    }
    proposed = role.proposed_persona
    return view.page(
        "role.html",
        error.status if error else 200,
        role=role,
        proposal=[Difference("persona", pieces(role.persona, proposed))] if proposed else [],
        is_cut=is_cut(role, view.about_project.settings.roles.of(role.id).persona_chars),
        groups=groups,
        only=only,
        page=page,
        error=error,
    )
