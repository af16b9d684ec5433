"""Saving, changing and retiring cards, under the rules of who may change and see what."""

from datetime import datetime
from typing import Any

from pydantic_core import to_jsonable_python

from cuecard.cards.checks import validate_checks
from cuecard.cards.identity import additions, is_repeat, new_id
from cuecard.cards.matches import validate_matches
from cuecard.cards.merging import merge
from cuecard.cards.store import CardStore, masked, missing, validated
from cuecard.errors import ConflictError, InvalidError, RefusedError
from cuecard.masking import mask, mask_all, mask_private
from cuecard.schema.cards import (
    MATCH_FIELDS,
    USER_SHELF,
    Card,
    Learn,
    Mark,
    Origin,
    fields_marked,
    project_shelf,
)

PERSONAL_FILE = "claude.local.md"
"""An instruction file whose rules are one person's. It is kept out of git for that reason."""

CHANGES_TO_SHARE = f"""
    SELECT id, shelf = :shelf AND status = 'active'
        AND (json_type(body, '$.fix') IS NULL OR json_extract(body, '$.fix.accepted'))
        AND coalesce(json_extract(body, '$.source'), '') NOT LIKE '%{PERSONAL_FILE}'
        AND (:since IS NULL OR julianday(json_extract(body, '$.created_at'))
            >= julianday(:since, 'unixepoch')) AS may_be_shared
    FROM cards WHERE change > :after AND change <= :until
    UNION ALL SELECT id, FALSE FROM purges WHERE change > :after AND change <= :until
"""
"""A subquery for the cards that were changed or purged in a range of change numbers.

`may_be_shared` marks the active cards of a shelf, made since a time, without parsing any in
Python. It is a first filter only: `is_unshared` decides.
"""

# Once the user has rewritten one of these, the card is theirs, and an agent's change waits.
_WORDS = fields_marked(Mark.WORDS)
_ONLY_THE_USER = (
    "Only the user makes a guard. Give their own sentence from this turn as `said` to `learn`,"
    " or leave `guard` out."
)
_ONLY_THE_USER_UNMASKS = "as_typed: only the user keeps a text unmasked. Leave it out."


def learn(
    cards: CardStore,
    request: Learn,
    origin: Origin,
    project: str,
    *,
    said: str = "",
    successor_of: Card | None = None,
) -> tuple[Card, bool]:
    """Save a learning. Return the stored card, and whether it was merged into an existing one.

    `said` is a sentence that the user is known to have typed. The request's own is only a claim.
    `successor_of` is a purged draft, whose id a new card takes over.
    """
    if request.guard and origin != "user" and not said:
        raise RefusedError(_ONLY_THE_USER)
    if request.as_typed and origin != "user":
        raise RefusedError(_ONLY_THE_USER_UNMASKS)
    now, hide = cards.clock(), mask_private if request.as_typed else mask
    card = validated(
        dict(request)
        | {"id": new_id(), "summary": hide(request.summary), "detail": hide(request.detail)}
        | {"origin": origin, "project": project if request.scope == "project" else None}
        | {"said": mask(said), "created_at": now, "updated_at": now}
        | ({"id": successor_of.id, "revision": successor_of.revision + 1} if successor_of else {})
    )
    validate(card)
    if origin != "user":
        cards.agent_writes.count(card.shelf)
    with cards.database.write():
        replaced = _replaced_by(cards, card, project)
        if twin := _stored_twin(cards, card):
            return _merge(cards, twin, card, origin, request.model_fields_set), True
        waits = (card.scope == "user" and not said) or bool(replaced and needs_the_user(replaced))
        if origin != "user" and waits:
            return cards.put(card.model_copy(update={"status": "draft"})), False
        return _supersede(cards, cards.put(card)), False


def change(
    cards: CardStore,
    card_id: str,
    changes: dict[str, Any],
    origin: Origin,
    based_on: int | None = None,
) -> Card:
    """Change a card and return it. If the change must wait for the user, return the draft."""
    with cards.database.write():
        card = cards.require_revision(card_id, based_on)
        changes = {name: value for name, value in changes.items() if getattr(card, name) != value}
        if not changes:
            return card
        if changes.keys() & {*MATCH_FIELDS, "checks", "guard"}:
            validate(validated(dict(card) | changes))
        if origin != "user":
            cards.agent_writes.count(card.shelf)
            if changes.get("guard"):
                raise RefusedError(_ONLY_THE_USER)
            if changes.get("as_typed"):
                raise RefusedError(_ONLY_THE_USER_UNMASKS)
            if card.as_typed:
                changes = _masked_changes(card, changes)
            if card.status == "draft" and changes.get("status") == "active":
                raise RefusedError(
                    "Only the user accepts a draft. Ask them to run `cuecard review`."
                )
            if _must_wait(card, changes):
                return _propose(cards, card, changes, origin)
        elif card.origin == "agent" and not card.proposal and changes.keys() & _WORDS:
            changes["origin"] = "user"
        if origin == "user" and card.status == "draft" and changes.get("status") == "active":
            changes |= acceptance(card)
        if changes.get("status") == "active":
            return _activate(cards, card, changes)
        if card.proposal:
            edits = to_jsonable_python({k: v for k, v in changes.items() if k != "status"})
            changes["proposal"] = dict(card.proposal) | {"changes": card.proposal.changes | edits}
        elif changes.get("status") == "retired":
            for draft in cards.proposals_for(card.shelf, [card_id]):
                if draft.status == "draft" and draft.proposal and draft.proposal.only_retires:
                    cards.purge(draft.id)
        return cards.revise(card_id, changes)


def validate(card: Card) -> None:
    """Raise `InvalidError` if one of the card's matches or checks cannot work."""
    validate_matches(card)
    validate_checks(card.checks)


def acceptance(card: Card) -> dict[str, Any]:
    """Return the change by which the user makes a card their rule, if it can be one."""
    can_be_rule = card.kind == "learning" and not (card.fix or card.proposal)
    return {"accepted": True} if can_be_rule and not card.is_rule else {}


def accepting(card: Card) -> dict[str, Any]:
    """Return all the changes by which the user accepts a card, whether a draft or an active one."""
    changes: dict[str, Any] = {"status": "active"}
    if card.fix:
        return changes | {"fix": card.fix.model_copy(update={"accepted": True})}
    # A captured rule is in the user's own words, which an agent may not change.
    return changes | ({"origin": "user"} if card.origin == "capture" else acceptance(card))


def replace(cards: CardStore, card: Card, old_id: str) -> Card:
    """Have an active card supersede another that is still active, on the user's word."""
    old = cards.get(old_id)
    if not old or old.status != "active" or old.id == card.id:
        return card
    return _supersede(cards, cards.revise(card.id, {"supersedes": old_id}))


def needs_the_user(card: Card) -> bool:
    """Return True if an agent's change to this card must wait as a draft."""
    is_theirs = card.guard or card.speaks_for_user or card.scope == "user"
    return is_theirs or card.origin not in ("agent", "capture")


def is_personal(source: str | None) -> bool:
    """Return True if a card's source is a file of one person's rules."""
    return (source or "").lower().endswith(PERSONAL_FILE)


def is_unshared(card: Card) -> bool:
    """Return True if the card must reach no teammate, by sync or by a committed export."""
    is_unaccepted = card.status == "draft" or card.proposal is not None or card.has_unaccepted_fix
    return is_unaccepted or is_personal(card.source)


def proposal_draft(card: Card, changes: dict[str, Any], when: datetime, **fields: Any) -> Card:
    """Return a draft, not yet stored, that applies `changes` to `card` when it is accepted.

    `fields` are set on the draft alone, such as its origin.
    """
    proposal = {"card": card.id, "changes": mask_all(to_jsonable_python(changes))}
    return validated(
        dict(card)
        | changes
        | {"id": new_id(), "status": "draft", "proposal": proposal, "guard": False, "fix": None}
        | {"said": "", "accepted": False, "revision": 1, "created_at": when, "updated_at": when}
        | fields
    )


def _masked_changes(card: Card, changes: dict[str, Any]) -> dict[str, Any]:
    """Return the changes masked, which the store would not do for a card that is kept as typed."""
    changed = masked(validated(dict(card) | changes | {"as_typed": False}))
    return {name: getattr(changed, name) for name in changes}


def _must_wait(card: Card, changes: dict[str, Any]) -> bool:
    if card.status == "draft" and card.origin == "agent":
        return False
    if card.origin == "import" and card.status == "active" and _only_adds_matches(card, changes):
        return False
    # Bringing a card back could undo the user's decision to retire it.
    undoes = changes.get("status") == "active" or changes.get("scope") == "user"
    return needs_the_user(card) or undoes or card.status == "draft"


def _only_adds_matches(card: Card, changes: dict[str, Any]) -> bool:
    """Return True if the changes just bring a card up at more moments. A guard would stop more."""
    return not card.guard and all(
        name in MATCH_FIELDS and all(match in value for match in getattr(card, name))
        for name, value in changes.items()
    )


def _propose(cards: CardStore, card: Card, changes: dict[str, Any], origin: Origin) -> Card:
    """Store the change as a draft and return it. An equal draft is not stored twice."""
    draft = proposal_draft(card, changes, cards.clock(), origin=origin)
    assert draft.proposal
    wanted = (card.id, draft.proposal.changes)
    for other in cards.with_summary(draft.shelf, mask(draft.summary)):
        proposal = other.proposal if other.status == "draft" else None
        if proposal and (proposal.card, proposal.changes) == wanted:
            return other
    draft.proposal.revision = card.revision
    return cards.put(draft)


def _activate(cards: CardStore, card: Card, changes: dict[str, Any]) -> Card:
    """Make a card active. For a proposal, apply it to its target and return that."""
    if card.proposal:
        edits = {name: value for name, value in changes.items() if name != "status"}
        target = cards.revise(card.proposal.card, proposed_changes(cards, card, edits))
        cards.purge(card.id)
        return _supersede(cards, target)
    if card.fix:
        accepted = card.fix.model_copy(update={"accepted": True, "failures_in_a_row": 0})
        changes = changes | {"fix": accepted}
    return _supersede(cards, cards.revise(card.id, changes | {"superseded_by": None}))


def proposed_changes(
    cards: CardStore, draft: Card, edits: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Return what accepting a proposal, with the user's `edits`, changes in its card as it is now.

    Raise `ConflictError` if that would undo an edit that came after it.
    """
    assert draft.proposal
    proposal, edits = draft.proposal, edits or {}
    target = cards.require(proposal.card)
    earlier = [
        old
        for old in (*cards.history(target.id), target)
        if old.revision == proposal.revision
        or (proposal.revision is None and old.updated_at <= draft.created_at)
    ]
    known = {name: value for name, value in proposal.changes.items() if name in Card.model_fields}
    merged = merge(earlier[-1] if earlier else target, known, target)
    if changed := sorted(set(merged.conflicts) - edits.keys()):
        raise ConflictError(
            f"{', '.join(changed)}: card {target.id} was changed after this draft was made."
            " Edit the card itself, and retire the draft."
        )
    return merged.changes | edits


def _supersede(cards: CardStore, card: Card) -> Card:
    """Mark the card that this one replaces as superseded, once this one is active."""
    if card.status == "active" and card.supersedes and cards.get(card.supersedes):
        cards.revise(card.supersedes, {"status": "superseded", "superseded_by": card.id})
    return card


def _replaced_by(cards: CardStore, card: Card, project: str) -> Card | None:
    """Return the card that this one supersedes. Raise if it may not."""
    if not card.supersedes:
        return None
    replaced = cards.get(card.supersedes)
    if not replaced or replaced.shelf not in (USER_SHELF, project_shelf(project)):
        raise missing(card.supersedes)
    if replaced.scope == "user" and card.scope != "user":
        raise InvalidError(
            f"supersedes: {replaced.id} applies to all projects. Give this card user scope too."
        )
    return replaced


def _stored_twin(cards: CardStore, card: Card) -> Card | None:
    """Return the stored card that this one repeats, preferring an active one with a detail."""
    twins = [
        other
        for other in cards.with_summary(card.shelf, card.summary)
        if other.status != "superseded" and not other.proposal and is_repeat(card, other)
    ]
    return max(twins, key=lambda t: (t.status == "active", bool(t.detail)), default=None)


def _merge(cards: CardStore, twin: Card, card: Card, origin: Origin, given: set[str]) -> Card:
    """Add to `twin` whatever its repeat brings. A field that was not `given` changes nothing."""
    changes = additions(twin, masked(card)) | ({"as_typed": True} if card.as_typed else {})
    if origin == "user" or not needs_the_user(twin):
        stated = {"type": card.type, "impact": max(twin.impact, card.impact)}
        changes |= {name: value for name, value in stated.items() if name in given}
        if card.expires_at or twin.has_expired(card.created_at):
            changes["expires_at"] = card.expires_at
    if origin == "user" and twin.origin == "agent":
        changes["origin"] = origin
    elif origin == "user":
        changes |= acceptance(twin)
    if card.supersedes and card.supersedes != twin.id:
        changes["supersedes"] = card.supersedes
        waits = origin != "user" and needs_the_user(cards.require(card.supersedes))
        if waits and twin.status == "active":
            return _propose(cards, twin, changes, origin)
    if card.said and origin != "user" and not (twin.is_rule and "detail" in changes):
        # The user's sentence vouches for the matches and the guard, but for no words of a rule.
        changes |= {"said": card.said, "status": "active"}
        return _supersede(cards, cards.revise(twin.id, changes))
    if origin == "user" or twin.status == "retired":
        changes["status"] = "active"
    merged = change(cards, twin.id, changes, origin)
    return _supersede(cards, merged) if card.supersedes else merged
