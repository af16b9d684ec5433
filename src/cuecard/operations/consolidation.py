"""Getting and finishing the work of summing up a role's memories."""

from cuecard.errors import ConflictError, NotFoundError
from cuecard.operations.access import policy_of, role_of
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.schema.knowledge import Consolidation, ConsolidationList, ConsolidationResult
from cuecard.schema.roles import ConsolidationWork


def list_work(app: App, caller: Caller, name: str | None) -> ConsolidationList:
    return ConsolidationList(consolidations=app.consolidations.of(role_of(app, caller, name).id))


def open_work(
    app: App, caller: Caller, name: str | None, *, force: bool = False
) -> ConsolidationWork:
    """The open work, or new work if any is due. `force` takes whatever is eligible."""
    role = role_of(app, caller, name).id
    policy = policy_of(app, caller, role)
    if work := app.consolidator.open(role, policy, force=force):
        return _with_cards(app, work)
    hours = policy.eligible_hours if force else policy.due_hours
    may_force = caller.origin == "user" and not force
    then = "Add --force to take those that are eligible." if may_force else "Try again later."
    raise ConflictError(f"No memory of {role} has been idle for {hours:g} hours. {then}")


def show(app: App, caller: Caller, work_id: str) -> ConsolidationWork:
    return _with_cards(app, _visible(app, caller, work_id))


def complete(
    app: App, caller: Caller, work_id: str, result: ConsolidationResult
) -> ConsolidationWork:
    work = _visible(app, caller, work_id)
    policy = policy_of(app, caller, work.role)
    return _with_cards(app, app.consolidator.complete(work, result.memories, caller.origin, policy))


def _visible(app: App, caller: Caller, work_id: str) -> Consolidation:
    work = app.consolidations.get(work_id)
    if work and (caller.origin == "user" or role_of(app, caller, None).id == work.role):
        return work
    raise NotFoundError(f"There is no consolidation {work_id[:80]!r}. Ask for the current one.")


def _with_cards(app: App, work: Consolidation) -> ConsolidationWork:
    found = app.cards.get_many(work.inputs + work.outputs)
    inputs, outputs = (
        [found[i] for i in ids if i in found and found[i].role == work.role]
        for ids in (work.inputs, work.outputs)
    )
    if work.status == "requested":
        inputs = app.consolidator.unchanged_inputs(work)
    return ConsolidationWork(consolidation=work, inputs=inputs, outputs=outputs)
