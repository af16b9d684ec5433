"""Listing, reading, changing, reviewing and forgetting cards of any kind."""

from typing import Any, Literal

from cuecard import purging
from cuecard.capture import review
from cuecard.capture.hooks import CaptureCapability
from cuecard.cards import authoring, folders
from cuecard.cards.store import missing
from cuecard.context.text import one_line
from cuecard.core import Call, Limit, Offset, operation
from cuecard.errors import ConflictError
from cuecard.noticing.hooks import NoticingCapability
from cuecard.roles import knowledge
from cuecard.roles.access import policy_of, role_of, roles_of, visible_card
from cuecard.schema.capture import Decision, Review, ReviewItem, ReviewKind
from cuecard.schema.cards import (
    Card,
    CardEdit,
    CardList,
    History,
    Kind,
    Origin,
    Status,
    role_shelf,
)
from cuecard.schema.manager import CardId

_SHOWN_IDS = 4


@operation("GET", "/v1/card-list")
def list_cards(
    call: Call,
    *,
    kind: Kind | None = None,
    status: Literal[Status, "all"] = "active",
    role: str | None = None,
    origin: Origin | None = None,
    tags: str = "",
    rules: bool = False,
    limit: Limit = 50,
    offset: Offset = 0,
) -> CardList:
    """List cards, newest first. `tags` has one tag a line, and a card must have them all."""
    shelves = call.shelves
    if role:
        shelves = [role_shelf(_listed_role(call, role))]
    elif call.origin == "user" and status == "draft":
        # A role belongs to no project, so its drafts would otherwise wait unseen.
        shelves += [role_shelf(name) for name in roles_of(call).registry.ids()]
    wanted: dict[str, Any] = {"kind": kind, "status": None if status == "all" else status}
    wanted |= {"origin": origin, "tags": [tag.strip() for tag in tags.splitlines() if tag.strip()]}
    wanted |= {"rules": rules}
    cards = call.core.cards.newest(shelves, limit=limit, offset=offset, **wanted)
    return CardList(cards=cards, total=call.core.cards.count(shelves, **wanted))


@operation("GET", "/v1/card-id")
def whole_id(call: Call, start: str) -> CardId:
    """Return the id of the one card here whose id starts so, or else what was given."""
    cards, start = call.core.cards, start.strip().removeprefix("[").removesuffix("]")
    if not start or cards.get(start) or cards.purged_among([start]):
        return CardId(id=start)
    # Row 1 of a spreadsheet is not short for row 12.
    found = cards.with_id_prefix(_shelves_with_roles(call), start, _SHOWN_IDS)
    found = [card for card in found if not card.id.isdigit()]
    if len(found) > 1:
        named = ", ".join(f"[{card.id}] {one_line(card.summary, 40)}" for card in found)
        raise ConflictError(f"Several ids start with {start!r}: {named}. Type more of it.")
    return CardId(id=found[0].id if found else start)


def _shelves_with_roles(call: Call) -> list[str]:
    roles = [shelf for shelf in call.core.cards.shelves() if shelf.startswith("role:")]
    return call.shelves + (roles if call.origin == "user" else [])


@operation("GET", "/v1/cards/{card_id}", needs_project=False)
def read(call: Call, card_id: str) -> Card:
    """Return a card. An agent's read of a role's card is noted; the user's changes nothing."""
    card = _given_card(call, card_id) or visible_card(call, card_id)
    if card.scope != "role" or call.origin == "user":
        return card
    if call.session:
        roles_of(call).required_reads.note_read(call.session, card.id)
    return roles_of(call).catalog.touch(card, recalled=False)


@operation("GET", "/v1/cards/{card_id}/history", needs_project=False)
def history(call: Call, card_id: str) -> History:
    card = visible_card(call, card_id)
    return History(revisions=[*call.core.cards.history(card_id), card])


@operation("PATCH", "/v1/cards/{card_id}")
def edit(call: Call, card_id: str, request: CardEdit) -> Card:
    """Change a card. An agent's change to what the user wrote comes back as a draft."""
    card = visible_card(call, card_id)
    changes = {
        name: value
        for name, value in request
        if name not in ("feedback", "revision")
        and (value is not None or (name == "expires_at" and name in request.model_fields_set))
    }
    if request.scope and request.scope != card.scope:
        in_project = request.scope == "project"
        changes["project"] = call.workspace.project if in_project else None
    if card.project and call.place and card.project == call.place.project:
        # A glob that the card already has is from the root, wherever the edit is made.
        new = {name: value for name, value in changes.items() if value != getattr(card, name, None)}
        changes |= folders.with_globs_from_root(new, call.place)
    with call.core.store.write():
        if request.feedback:
            count = getattr(call.core.cards.require(card_id), request.feedback)
            call.core.cards.note(card_id, **{request.feedback: count + 1})
        changed = _change(call, card, changes, request.revision)
    if changed.proposal and call.origin == "agent" and call.session and card.scope != "role":
        noticing = call.core.capability(NoticingCapability)
        noticing.announce(call.session, call.workspace.project, changed)
    return changed


@operation("DELETE", "/v1/cards/{card_id}")
def forget(call: Call, card_id: str, *, purge: bool = False) -> Card:
    """Retire a card, which keeps its history, or erase it with `purge`."""
    if purge and call.origin == "user" and not call.core.cards.get(card_id):
        return _purge_again(call, card_id)
    card = visible_card(call, card_id)
    if not purge:
        return _change(call, card, {"status": "retired"})
    call.require_user("purge a card")
    knowledge.refuse_if_mirrored(card)
    copies = roles_of(call).consolidator.dissolve_copies_of(card) if card.kind == "memory" else []
    purging.purge_cards(call.core, [card, *copies])
    return card.model_copy(update={"status": "retired"})


def _purge_again(call: Call, card_id: str) -> Card:
    """Erase what is left of a card that the store lacks, after an earlier purge or a restore."""
    core, now = call.core, call.core.clock()
    versions = purging.versions_in_copies(core, card_id)
    if not versions and not core.cards.purged_among([card_id]):
        raise missing(card_id)
    purging.erase_traces(core, {card_id}, versions)
    return Card(id=card_id, summary="[purged]", status="retired", created_at=now, updated_at=now)


def _given_card(call: Call, card_id: str) -> Card | None:
    """Return another project's card if a call of the agent's that touched it called the card up."""
    ledger, card = call.core.engine.ledger, call.core.cards.require(card_id)
    if not (call.session and card.project) or call.core.settings.is_paused(card.project):
        return None
    context = ledger.context(call.session, call.caller.agent)
    return card if context and not call.is_paused and card.id in ledger.seen(context) else None


def _change(call: Call, card: Card, changes: dict[str, Any], based_on: int | None = None) -> Card:
    """Change a card of any kind, by the rules of its scope."""
    if card.scope != "role":
        return authoring.change(call.core.cards, card.id, changes, call.origin, based_on)
    policy = policy_of(call, card.role or "")
    return knowledge.change(call.core.cards, card.id, changes, call.origin, policy, based_on)


def _listed_role(call: Call, name: str) -> str:
    """Return the role's id. The user can still list the cards of one that was removed."""
    is_orphaned = not roles_of(call).registry.get(name) and call.core.cards.count(
        [role_shelf(name)], status=None
    )
    return name if call.origin == "user" and is_orphaned else role_of(call, name).id


@operation("GET", "/v1/review")
def pending(call: Call, kind: ReviewKind | None = None, limit: Limit = 200) -> Review:
    """List the drafts, outdated cards and likely contradictions that wait for the user."""
    call.core.capability(CaptureCapability).tidy()
    shelves = _shelves_with_roles(call)
    items = review.waiting(call.core.cards, shelves, call.workspace.project)
    items += [] if kind == "draft" else _doubts(call)
    items = [item for item in items if kind in (None, item.kind)]
    return Review(items=items[:limit], total=len(items))


@operation("POST", "/v1/review/{card_id}")
def decide(call: Call, card_id: str, decision: Decision) -> Card:
    """Accept or retire a card. Accepting an active one says that it still holds."""
    call.require_user("accept or retire a card in a review")
    with call.core.store.write():
        card = call.core.cards.require_revision(card_id, decision.revision)
        if decision.action == "accept" and card.status not in ("draft", "active"):
            raise ConflictError(
                f"Card {card_id} is {card.status}."
                f" `cuecard edit {card_id} --status active` brings it back."
            )
        if decision.edit:
            edit(call, card_id, decision.edit)
        is_accepted = decision.action == "accept"
        changes = authoring.accepting(card) if is_accepted else {"status": "retired"}
        decided = _change(call, card, changes)
    if is_accepted and card.status == "active":
        for item in _doubts(call):
            if card_id in (item.card.id, item.other and item.other.id):
                review.dismiss(call.core.cards, item)
    return decided


def _doubts(call: Call) -> list[ReviewItem]:
    root = call.workspace.root
    return review.doubts(call.core.cards, call.core.engine.checker, call.shelves, root)
