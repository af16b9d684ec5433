from fastapi import APIRouter

from cuecard.manager.routes.parameters import TheApp, Who
from cuecard.operations import bindings, consolidation, knowledge, packets, roles
from cuecard.schema.cards import Card
from cuecard.schema.knowledge import (
    ConsolidationList,
    ConsolidationResult,
    KnowledgeEdit,
    NewKnowledge,
)
from cuecard.schema.roles import (
    AddRole,
    Bind,
    Binding,
    ConsolidationWork,
    Deliver,
    EditRole,
    Packet,
    RemovedRole,
    Role,
    RoleList,
)

router = APIRouter(prefix="/v1", tags=["roles"])


@router.get("/roles")
def list_roles(app: TheApp, who: Who) -> RoleList:
    return roles.list_roles(app, who)


@router.post("/roles")
def add_role(app: TheApp, who: Who, request: AddRole) -> Role:
    return roles.add(app, who, request)


@router.get("/roles/{role}")
def show_role(app: TheApp, who: Who, role: str) -> Role:
    return roles.show(app, who, role)


@router.patch("/roles/{role}")
def edit_role(app: TheApp, who: Who, role: str, request: EditRole) -> Role:
    return roles.edit(app, who, role, request)


@router.delete("/roles/{role}")
def remove_role(app: TheApp, who: Who, role: str, purge: bool = False) -> RemovedRole:
    return roles.remove(app, who, role, purge=purge)


@router.post("/roles/{role}/messages")
def deliver(app: TheApp, who: Who, role: str, request: Deliver) -> Packet:
    return packets.deliver(app, who, role, request)


@router.post("/bindings")
def bind(app: TheApp, who: Who, request: Bind) -> Binding:
    return bindings.bind(app, who, request)


@router.get("/bindings/{of:path}")
def binding_status(app: TheApp, who: Who, of: str) -> Binding:
    """`of` is the session's id."""
    return bindings.status(app, who, of)


@router.delete("/bindings/{of:path}")
def unbind(app: TheApp, who: Who, of: str) -> Binding:
    return bindings.unbind(app, who, of)


@router.post("/roles/{role}/cards")
def add_knowledge(app: TheApp, who: Who, role: str, request: NewKnowledge) -> Card:
    return knowledge.add(app, who, role, request)


@router.patch("/role-cards/{card_id}")
def edit_knowledge(app: TheApp, who: Who, card_id: str, request: KnowledgeEdit) -> Card:
    return knowledge.edit(app, who, card_id, request)


@router.post("/role-cards/{card_id}/reopen")
def reopen_memory(app: TheApp, who: Who, card_id: str) -> Card:
    return knowledge.reopen(app, who, card_id)


@router.get("/roles/{role}/consolidations")
def list_consolidations(app: TheApp, who: Who, role: str) -> ConsolidationList:
    return consolidation.list_work(app, who, role)


@router.post("/roles/{role}/consolidations")
def open_consolidation(app: TheApp, who: Who, role: str, force: bool = False) -> ConsolidationWork:
    return consolidation.open_work(app, who, role, force=force)


@router.get("/consolidations/{work_id}")
def show_consolidation(app: TheApp, who: Who, work_id: str) -> ConsolidationWork:
    return consolidation.show(app, who, work_id)


@router.post("/consolidations/{work_id}/result")
def complete_consolidation(
    app: TheApp, who: Who, work_id: str, result: ConsolidationResult
) -> ConsolidationWork:
    return consolidation.complete(app, who, work_id, result)
