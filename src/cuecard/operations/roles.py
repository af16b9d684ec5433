"""Adding, changing and removing roles."""

from cuecard.errors import ConflictError, InvalidError
from cuecard.operations.access import require_user, role_of
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.roles.names import role_id
from cuecard.schema.cards import role_shelf
from cuecard.schema.roles import AddRole, EditRole, RemovedRole, Role, RoleList


def list_roles(app: App, caller: Caller) -> RoleList:
    """Of a role that is not its own, an agent gets only the name."""
    own = app.bindings.role_of(caller.session)
    roles = [
        role
        if caller.origin == "user" or role.id == own
        else Role(id=role.id, updated_at=role.updated_at)
        for role in app.roles.list()
    ]
    return RoleList(roles=roles, problems=app.roles.problems())


def show(app: App, caller: Caller, name: str | None) -> Role:
    return role_of(app, caller, name)


def add(app: App, caller: Caller, request: AddRole) -> Role:
    """Adding the same role again changes nothing."""
    require_user(caller, "add a role")
    name = role_id(request.id)
    with app.store.write():
        for taken in app.roles.ids():
            if taken.casefold() == name.casefold():
                known = app.roles.require(taken)
                if (known.id, known.persona) == (name, request.persona):
                    return known
                raise ConflictError(
                    f"The role {taken} exists already. Change it with `cuecard role edit {taken}`."
                )
        return app.roles.put(name, request.persona)


def edit(app: App, caller: Caller, name: str | None, request: EditRole) -> Role:
    """An agent's persona waits in `proposed_persona` for the user."""
    if (request.persona is None) == (request.proposal is None):
        raise InvalidError("persona: give either a new persona, or accept or reject the proposal.")
    with app.store.write():
        role = role_of(app, caller, name)
        if request.revision not in (None, role.revision):
            raise ConflictError(
                f"revision: the role {role.id} is at revision {role.revision}, not"
                f" {request.revision}. Read it again and repeat the change."
            )
        if request.persona and caller.origin == "agent":
            return app.roles.propose(role.id, request.persona)
        if request.persona:
            return app.roles.put(role.id, request.persona)
        require_user(caller, "decide on a change to a persona")
        if not role.proposed_persona:
            raise ConflictError(f"No change to {role.id} is waiting. `cuecard roles` shows any.")
        if request.proposal == "accept":
            app.roles.put(role.id, role.proposed_persona, "agent")
        return app.roles.propose(role.id, None)


def remove(app: App, caller: Caller, name: str, *, purge: bool = False) -> RemovedRole:
    """Its cards are kept unless `purge` is set, which also works after an earlier removal."""
    require_user(caller, "remove a role")
    is_orphaned = name not in app.roles.ids() and app.cards.count([role_shelf(name)], status=None)
    role = name if is_orphaned else app.roles.require(name).id
    with app.store.write():
        app.roles.remove(role)
        app.team.leave_role(role)
        bound = [app.binder.unbind(binding.session) for binding in app.bindings.all(role)]
    cards = list(app.cards.each(role_shelf(role)))
    if purge:
        app.consolidations.forget_role(role)
        app.purger.purge(cards)
    return RemovedRole(
        id=role,
        cards_kept=0 if purge else len(cards),
        cards_erased=len(cards) if purge else 0,
        sessions_unbound=len(bound),
    )
