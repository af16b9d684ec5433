"""The tools of a session that is bound to a role."""

from typing import Any

from pydantic import Field

from cuecard.core import Call
from cuecard.editing import api as editing
from cuecard.errors import InvalidError
from cuecard.manager.mcp.tool import Tool
from cuecard.manager.mcp.tools import card_json
from cuecard.roles import api as roles
from cuecard.schema.base import Request
from cuecard.schema.cards import Card
from cuecard.schema.knowledge import (
    ConsolidationResult,
    KnowledgeEdit,
    NewKnowledge,
    NewMemory,
    PlanFields,
    RoleKind,
)
from cuecard.schema.roles import EditRole

_PAGE = 40
_WAITS = {"note": "The change waits until the user accepts it."}
_HOW = (
    "Sum these up in as few memories as keep every fact that still matters. Then call consolidate"
    " with this id and memories: [{title, focus (one line), keywords, content}]."
)


class Look(Request):
    kind: RoleKind | None = None
    offset: int = Field(0, ge=0, le=10**9)


class Save(PlanFields):
    id: str | None = None
    revision: int | None = None
    kind: RoleKind | None = None
    title: str | None = None
    focus: str | None = None
    keywords: list[str] | None = None
    content: str | None = None
    persona: str | None = None


class Consolidate(Request):
    id: str | None = None
    memories: list[NewMemory] | None = None
    force: bool = False


def _look(call: Call, request: Look) -> dict[str, Any]:
    role = roles.show_role(call, "")
    found = editing.list_cards(
        call, kind=request.kind, role=role.id, limit=_PAGE, offset=request.offset
    )
    persona = {} if request.kind or request.offset else {"persona": role.persona}
    listed = {"cards": [_line(card) for card in found.cards], "total": found.total}
    return {"role": role.id} | persona | listed


def _line(card: Card) -> dict[str, Any]:
    line = {"id": card.id, "kind": card.kind, "title": card.summary[:200], "origin": card.origin}
    return line | ({"status": card.plan.status} if card.plan else {})


def _save(call: Call, request: Save) -> dict[str, Any]:
    # Some models fill every optional argument with null.
    given = request.model_dump(exclude_unset=True, exclude_none=True, exclude={"id"})
    if "persona" in given:
        if request.id or given.keys() - {"persona", "revision"}:
            raise InvalidError("persona: it cannot go with a card's fields. Make two calls.")
        return {"role": roles.edit_role(call, "", EditRole(**given)).id} | _WAITS
    if plan := {name: given.pop(name) for name in PlanFields.model_fields if name in given}:
        given["plan"] = plan
    if request.id:
        given.pop("kind", None)
        card = roles.edit_knowledge(call, request.id, KnowledgeEdit(**given))
    else:
        given.setdefault("kind", "plan" if plan else "memory")
        card = roles.add_knowledge(call, "", NewKnowledge(**given))
    return card_json(card) | (_WAITS if card.proposal else {})


def _consolidate(call: Call, request: Consolidate) -> dict[str, Any]:
    if request.memories is None:
        if request.id:
            work = roles.show_consolidation(call, request.id)
        else:
            work = roles.open_consolidation(call, "", force=request.force)
        inputs = [
            _line(card) | {"focus": card.focus, "keywords": card.keywords, "content": card.detail}
            for card in work.inputs
        ]
        state = work.consolidation.model_dump(include={"id", "status"})
        return state | {"inputs": inputs} | ({"next": _HOW} if not work.outputs else {})
    if not request.id:
        raise InvalidError("id: it is missing. Call consolidate with no arguments to get it.")
    result = ConsolidationResult(memories=request.memories)
    done = roles.complete_consolidation(call, request.id, result).consolidation
    return done.model_dump(include={"id", "status", "outputs", "skipped"})


ROLE_TOOLS: tuple[Tool[Any], ...] = (
    Tool("role", "Show your bound role's persona and cards.", Look, _look, read_only=True),
    Tool(
        "role_save",
        "Add a card to your role (needs title, focus, keywords, content), or change one by id."
        " A plan also takes status, steps, next_action. persona proposes a new persona.",
        Save,
        _save,
        hidden=(
            *("step_status", "current_step_id", "current_step", "waiting_for", "blocked_by"),
            *("importance", "urgency", "due_at"),
        ),
    ),
    Tool(
        "consolidate",
        "Get your role's memories that are due; call again with id and memories that sum them up.",
        Consolidate,
        _consolidate,
        hidden=("force",),
    ),
)
