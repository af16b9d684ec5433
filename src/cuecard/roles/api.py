"""Operations on roles, their bindings, their cards and their consolidation.

An empty `role` means the one that the caller's session is bound to.
"""

from dataclasses import replace

from cuecard import purging
from cuecard.context import policies
from cuecard.context.cues import Cue
from cuecard.context.text import CARD_PATH
from cuecard.core import Call, operation
from cuecard.errors import ConflictError, InvalidError, NotFoundError, UnavailableError
from cuecard.roles import knowledge
from cuecard.roles.access import policy_of, role_of, roles_of, visible_card
from cuecard.roles.text import whole_form
from cuecard.roles.validation import role_id
from cuecard.schema.cards import Card, role_shelf
from cuecard.schema.knowledge import (
    Consolidation,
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
    RequiredRead,
    Role,
    RoleList,
)


@operation("GET", "/v1/roles", needs_project=False)
def list_roles(call: Call) -> RoleList:
    """List the roles. Of one that is not its own, an agent gets only the name."""
    registry = roles_of(call).registry
    roles = [
        role
        if call.origin == "user" or role.id == call.role
        else Role(id=role.id, updated_at=role.updated_at)
        for role in registry.list()
    ]
    return RoleList(roles=roles, problems=registry.problems())


@operation("GET", "/v1/roles/{role}", needs_project=False)
def show_role(call: Call, role: str) -> Role:
    return role_of(call, role)


@operation("POST", "/v1/roles", needs_project=False)
def add_role(call: Call, request: AddRole) -> Role:
    """Add a role. Adding the same one again changes nothing."""
    call.require_user("add a role")
    name, registry = role_id(request.id), roles_of(call).registry
    with call.core.store.write():
        for taken in registry.ids():
            if taken.casefold() == name.casefold():
                known = registry.require(taken)
                if (known.id, known.persona) == (name, request.persona):
                    return known
                raise ConflictError(
                    f"The role {taken} exists already. Change it with `cuecard role edit {taken}`."
                )
        return registry.put(name, request.persona)


@operation("PATCH", "/v1/roles/{role}", needs_project=False)
def edit_role(call: Call, role: str, request: EditRole) -> Role:
    """Change a persona, or decide on a proposed one. An agent's change waits for the user."""
    if (request.persona is None) == (request.proposal is None):
        raise InvalidError("persona: give either a new persona, or accept or reject the proposal.")
    registry = roles_of(call).registry
    with call.core.store.write():
        found = role_of(call, role)
        if request.revision not in (None, found.revision):
            raise ConflictError(
                f"revision: the role {found.id} is at revision {found.revision}, not"
                f" {request.revision}. Read it again and repeat the change."
            )
        if request.persona and call.origin == "agent":
            return registry.propose(found.id, request.persona)
        if request.persona:
            return registry.put(found.id, request.persona)
        call.require_user("decide on a change to a persona")
        if not found.proposed_persona:
            raise ConflictError(f"No change to {found.id} is waiting. `cuecard roles` shows any.")
        if request.proposal == "accept":
            registry.put(found.id, found.proposed_persona, "agent")
        return registry.propose(found.id, None)


@operation("DELETE", "/v1/roles/{role}", needs_project=False)
def remove_role(call: Call, role: str, *, purge: bool = False) -> RemovedRole:
    """Remove a role. `purge` erases its cards too, and also works after an earlier removal."""
    call.require_user("remove a role")
    core, roles = call.core, roles_of(call)
    is_orphaned = role not in roles.registry.ids() and core.cards.count(
        [role_shelf(role)], status=None
    )
    name = role if is_orphaned else roles.registry.require(role).id
    with core.store.write():
        roles.registry.remove(name)
        for capability in core.capabilities:
            capability.forget_role(name)
        bound = [roles.binder.unbind(binding.session) for binding in roles.bindings.all(name)]
    cards = list(core.cards.each(role_shelf(name)))
    if purge:
        roles.consolidations.forget_role(name)
        purging.purge_cards(core, cards)
    return RemovedRole(
        id=name,
        cards_kept=0 if purge else len(cards),
        cards_erased=len(cards) if purge else 0,
        sessions_unbound=len(bound),
    )


@operation("POST", "/v1/bindings", needs_project=False)
def bind(call: Call, request: Bind) -> Binding:
    call.require_user("bind a session to a role")
    return roles_of(call).binder.bind(request.session, request.role)


@operation("GET", "/v1/bindings/{of:path}", needs_project=False)
def binding_status(call: Call, of: str) -> Binding:
    """Return the role and the unread required reads of the session `of`."""
    if of != call.session:
        call.require_user("look at another session's binding")
    unread = roles_of(call).required_reads.unread(of)
    active = {
        card.id for card in call.core.cards.get_many(unread).values() if card.status == "active"
    }
    unread = [card_id for card_id in unread if card_id in active]
    return roles_of(call).bindings.get(of).model_copy(update={"unread": unread})


@operation("DELETE", "/v1/bindings/{of:path}", needs_project=False)
def unbind(call: Call, of: str) -> Binding:
    """Remove the binding of the session `of`. The role's cards stay."""
    call.require_user("unbind a session")
    roles_of(call).binder.unbind(of)
    return Binding(session=of)


@operation("POST", "/v1/roles/{role}/messages")
def deliver(call: Call, role: str, request: Deliver) -> Packet:
    """Return the context for a message to a role. The sender passes on both."""
    workspace = call.unpaused_workspace
    found = role_of(call, role)
    cue = with_role(call, Cue("message", workspace, text=request.message), found)
    composed = call.core.engine.compose(cue, policies.MESSAGE)
    if not composed.text and composed.steps.errors:
        raise UnavailableError(composed.steps.errors[0])
    reads = [
        RequiredRead(
            id=card.id,
            kind=card.kind,
            title=card.summary,
            focus=card.focus,
            path=CARD_PATH + card.id,
            reason=choice.reason,
            score=choice.score,
            whole=not item.shortened and whole_form(card, call.core.clock()) is not None,
        )
        for item in composed.items.get("required_reads", [])
        if (card := item.card) and (choice := item.choice)
    ]
    return Packet(role=found.id, text=composed.text, required_reads=reads, api_base=cue.api_base)


def with_role(call: Call, cue: Cue, role: Role) -> Cue:
    """Return the cue with a role, and an address at which to read its cards.

    An agent gets its session's token, because the role's would outlast its binding.
    """
    if call.origin == "agent":
        return replace(cue, role=role, api_base=call.core.api_base(call.session))
    token = roles_of(call).packet_tokens.issue(role.id, cue.workspace.project)
    return replace(cue, role=role, api_base=f"{call.core.url}/t/{token}" if call.core.url else "")


@operation("POST", "/v1/roles/{role}/cards")
def add_knowledge(call: Call, role: str, request: NewKnowledge) -> Card:
    name = role_of(call, role).id
    policy = policy_of(call, name)
    return call.core.cards.put(
        knowledge.compose(call.core.cards, name, request, call.origin, policy)
    )


@operation("PATCH", "/v1/role-cards/{card_id}")
def edit_knowledge(call: Call, card_id: str, request: KnowledgeEdit) -> Card:
    """Change a role's card. An agent's change to what the user wrote comes back as a draft."""
    with call.core.store.write():
        card = _role_card(call, card_id)
        changes = knowledge.changes_of(call.core.cards, card, request)
        policy = policy_of(call, card.role or "")
        return knowledge.change(
            call.core.cards, card.id, changes, call.origin, policy, request.revision
        )


@operation("POST", "/v1/role-cards/{card_id}/reopen", needs_project=False)
def reopen_memory(call: Call, card_id: str) -> Card:
    """Count a memory as viewed, which opens its edit window again."""
    return roles_of(call).catalog.touch(_role_card(call, card_id), recalled=False)


def _role_card(call: Call, card_id: str) -> Card:
    card = visible_card(call, card_id)
    if card.scope != "role":
        raise InvalidError(f"id: {card.id} is not a role's card. Use `cuecard edit` or `update`.")
    return card


@operation("GET", "/v1/roles/{role}/consolidations", needs_project=False)
def list_consolidations(call: Call, role: str) -> ConsolidationList:
    return ConsolidationList(
        consolidations=roles_of(call).consolidations.of(role_of(call, role).id)
    )


@operation("POST", "/v1/roles/{role}/consolidations")
def open_consolidation(call: Call, role: str, *, force: bool = False) -> ConsolidationWork:
    """Return the open work, or new work if any is due. `force` takes whatever is eligible."""
    name = role_of(call, role).id
    policy = policy_of(call, name)
    if work := roles_of(call).consolidator.open(name, policy, force=force):
        return _with_cards(call, work)
    hours = policy.eligible_hours if force else policy.due_hours
    may_force = call.origin == "user" and not force
    then = "Add --force to take those that are eligible." if may_force else "Try again later."
    raise ConflictError(f"No memory of {name} has been idle for {hours:g} hours. {then}")


@operation("GET", "/v1/consolidations/{work_id}", needs_project=False)
def show_consolidation(call: Call, work_id: str) -> ConsolidationWork:
    return _with_cards(call, _visible_work(call, work_id))


@operation("POST", "/v1/consolidations/{work_id}/result")
def complete_consolidation(
    call: Call, work_id: str, result: ConsolidationResult
) -> ConsolidationWork:
    work = _visible_work(call, work_id)
    policy = policy_of(call, work.role)
    return _with_cards(
        call, roles_of(call).consolidator.complete(work, result.memories, call.origin, policy)
    )


def _visible_work(call: Call, work_id: str) -> Consolidation:
    work = roles_of(call).consolidations.get(work_id)
    if work and (call.origin == "user" or role_of(call, None).id == work.role):
        return work
    raise NotFoundError(f"There is no consolidation {work_id[:80]!r}. Ask for the current one.")


def _with_cards(call: Call, work: Consolidation) -> ConsolidationWork:
    found = call.core.cards.get_many(work.inputs + work.outputs)
    inputs, outputs = (
        [found[i] for i in ids if i in found and found[i].role == work.role]
        for ids in (work.inputs, work.outputs)
    )
    if work.status == "requested":
        inputs = roles_of(call).consolidator.unchanged_inputs(work)
    return ConsolidationWork(consolidation=work, inputs=inputs, outputs=outputs)
