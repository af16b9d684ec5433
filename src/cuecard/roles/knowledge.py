"""Writes a role's memories, plans and skills, under the rules of each kind."""

from datetime import datetime, timedelta
from typing import Any

from cuecard.cards import authoring
from cuecard.cards.identity import new_id
from cuecard.cards.store import CardStore, validated
from cuecard.errors import ConflictError, InvalidError
from cuecard.roles.folder import is_mirrored
from cuecard.roles.plans import changed_plan, new_plan, with_progress
from cuecard.roles.validation import normalise_keywords, refusal, validate
from cuecard.schema.cards import Card, Mark, Origin, fields_marked
from cuecard.schema.knowledge import KnowledgeEdit, Memory, NewKnowledge, Plan, PlanFields
from cuecard.schema.roles import RolePolicy

_LEARNINGS_ONLY = fields_marked(Mark.LEARNINGS_ONLY)


def compose(
    cards: CardStore, role: str, request: NewKnowledge, origin: Origin, policy: RolePolicy
) -> Card:
    """Return a valid new card for a role, without storing it."""
    if request.plan and request.kind != "plan":
        raise refusal("plan", f"a {request.kind} has no steps or status")
    now = cards.clock()
    is_plan = request.kind == "plan"
    # The role's limits are checked first, so that a refusal names the fields of the request.
    card = Card.model_construct(
        id=new_id(),
        kind=request.kind,
        summary=request.title,
        detail=request.content,
        focus=request.focus,
        keywords=normalise_keywords(request.keywords),
        source=request.source,
        memory=Memory() if request.kind == "memory" else None,
        plan=new_plan(request.title, request.plan or PlanFields(), now) if is_plan else None,
        scope="role",
        role=role,
        origin=origin,
        created_at=now,
        updated_at=now,
    )
    validate(card, policy.limits)
    return validated(dict(card))


def changes_of(cards: CardStore, card: Card, request: KnowledgeEdit) -> dict[str, Any]:
    changes: dict[str, Any] = {"summary": request.title, "focus": request.focus}
    changes["detail"] = request.content
    if request.keywords is not None:
        changes["keywords"] = normalise_keywords(request.keywords)
    if request.plan and card.kind != "plan":
        raise refusal("plan", f"a {card.kind} has no steps or status")
    if request.plan:
        changes["plan"] = changed_plan(card.plan or Plan(), request.plan, cards.clock())
    return {name: value for name, value in changes.items() if value is not None}


def change(
    cards: CardStore,
    card_id: str,
    changes: dict[str, Any],
    origin: Origin,
    policy: RolePolicy,
    based_on: int | None = None,
) -> Card:
    """Edit a role's card under the rules of its kind, and return it or the proposal."""
    with cards.database.write():
        card = cards.require_revision(card_id, based_on)
        changes = {name: value for name, value in changes.items() if getattr(card, name) != value}
        if not changes:
            return card
        refuse_if_mirrored(card)
        if name := next(filter(changes.__contains__, _LEARNINGS_ONLY), None):
            raise InvalidError(f"{name}: a role's card cannot have that changed. Use its keywords.")
        if card.proposal:
            if changes.get("status") == "active":
                _refuse_if_outdated(cards, card, policy)
        elif origin != "user" or changes.keys() != {"status"}:
            _refuse_if_closed(cards, card, policy)
        elif changes["status"] == "active":
            changes |= _revived(card)
        validate(card.model_copy(update=changes), policy.limits, card)
        if origin != "user" and card.status == "active" and card.plan and "plan" in changes:
            _note_progress(cards, card, changes, policy)
        changed = authoring.change(cards, card_id, changes, origin)
        is_edited = changed.kind == "memory" and changed.status == "active"
        return cards.note(changed.id, viewed_at=cards.clock()) if is_edited else changed


def refuse_if_mirrored(card: Card) -> None:
    """Raise for a copy of a skill file, unless the file is gone and the card retired."""
    if is_mirrored(card) and card.status != "retired":
        raise ConflictError(f"This skill is kept by hand. Change or delete {card.source} instead.")


def _refuse_if_closed(cards: CardStore, card: Card, policy: RolePolicy) -> None:
    _refuse_if_immutable(card)
    if card.status == "archived":
        raise ConflictError(
            f"The {card.kind} {card.id} is archived."
            f" The user can bring it back with `cuecard edit {card.id} --status active`."
        )
    if card.kind == "memory" and not is_in_edit_window(card, policy, cards.clock()):
        raise ConflictError(
            f"The {policy.edit_hours:g}-hour edit window of memory {card.id} has closed. Read it"
            f" first, with the `read` tool or `cuecard memory reopen {card.id}`, to reopen it."
        )


def _refuse_if_immutable(card: Card) -> None:
    if card.kind == "memory" and not is_recent_memory(card):
        raise ConflictError(
            f"The memory {card.id} is consolidated, and so immutable."
            " Save the correction as a new memory."
        )


def _note_progress(
    cards: CardStore, card: Card, changes: dict[str, Any], policy: RolePolicy
) -> None:
    """Store how far a plan's steps have come at once, although new words wait for the user."""
    assert card.plan
    if authoring.needs_the_user(card) and (moved := with_progress(card.plan, changes["plan"])):
        validate(card.model_copy(update={"plan": moved}), policy.limits, card)
        cards.agent_writes.count(card.shelf)
        cards.revise(card.id, {"plan": moved})


def _refuse_if_outdated(cards: CardStore, draft: Card, policy: RolePolicy) -> None:
    assert draft.proposal
    card = cards.require(draft.proposal.card)
    _refuse_if_immutable(card)
    # Two edits of a plan that are each sound may together leave two steps in progress.
    validate(validated(dict(card) | authoring.proposed_changes(cards, draft)), policy.limits, card)


def _revived(card: Card) -> dict[str, Any]:
    if card.plan and card.plan.archived_at:
        return {"plan": card.plan.model_copy(update={"archived_at": None})}
    return {"memory": Memory()} if is_summed_up(card) else {}


def is_summed_up(card: Card) -> bool:
    return card.memory is not None and card.memory.consolidated_at is not None


def is_recent_memory(card: Card) -> bool:
    is_consolidated = card.memory is not None and card.memory.tier == "consolidated"
    return card.kind == "memory" and not is_consolidated and not is_summed_up(card)


def last_used(card: Card) -> datetime:
    """Return when a card was last changed or recalled. Reading it does not count."""
    return max(card.updated_at, card.recalled_at or card.updated_at)


def is_in_edit_window(card: Card, policy: RolePolicy, now: datetime) -> bool:
    last_seen = max(card.updated_at, card.viewed_at or card.updated_at)
    return now - last_seen <= timedelta(hours=policy.edit_hours)
