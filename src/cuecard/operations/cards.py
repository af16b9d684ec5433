"""Saving, finding, reading, changing and forgetting cards."""

import time
from typing import Any

from cuecard.cards import authoring
from cuecard.context.offers import CHECK_TIME_S
from cuecard.context.text import delivered_ids
from cuecard.errors import InvalidError
from cuecard.masking import MASK
from cuecard.operations.access import (
    policy_of,
    require_user,
    role_of,
    shelves_of,
    visible_card,
    workspace_of,
)
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.recall import Query
from cuecard.roles import knowledge
from cuecard.schema.briefing import Recalled, Recollection, Search
from cuecard.schema.cards import (
    Card,
    CardEdit,
    CardList,
    History,
    Kind,
    Learn,
    Learned,
    Similar,
    Status,
    role_shelf,
)


def learn(app: App, caller: Caller, request: Learn) -> Learned:
    workspace = workspace_of(app, caller)
    echoed = delivered_ids(f"{request.summary}\n{request.detail}")
    if echoed is not None:
        shelves = shelves_of(app, caller)
        known = [card for card in app.cards.get_many(echoed).values() if card.shelf in shelves]
        if not known:
            raise InvalidError("summary: this is Cuecard's own text. Save only what is new.")
        return Learned(id=known[0].id, status="merged")
    if delivered_ids(request.detail):
        request = request.model_copy(update={"detail": ""})
    if request.summary.startswith("| "):
        request = request.model_copy(update={"summary": request.summary[2:].strip()})
    card, merged = authoring.learn(app.cards, request, caller.origin, workspace.project)
    # Seeing a cited file now is how it is later known to be gone, even if it was never committed.
    app.offers.outdated(card, workspace.root, time.monotonic() + CHECK_TIME_S)
    alike = [] if merged else app.recall.similar(card)
    found = app.cards.get_many(alike)
    return Learned(
        id=card.id,
        status="merged" if merged else "recorded",
        similar=[Similar(id=id, summary=found[id].summary[:200]) for id in alike if id in found],
        draft=card.status == "draft",
        masked=f"{card.summary}{card.detail}".count(MASK)
        > f"{request.summary}{request.detail}".count(MASK),
    )


def recall(app: App, caller: Caller, request: Search) -> Recollection:
    """Not gated, and not filtered by the ledger."""
    if not request.query.strip():
        raise InvalidError("query: it is empty. Say what to look for, or use `list`.")
    workspace = workspace_of(app, caller)
    sensitivity = app.settings.get(workspace.project).recall.sensitivity
    shelves = shelves_of(app, caller)
    ranking = app.recall.search(
        Query(shelves, request.query, "search", "", request.limit, sensitivity, patient=True)
    )
    deadline = time.monotonic() + CHECK_TIME_S
    found = [
        Recalled(
            **dict(hit.card),
            score=round(hit.score, 4),
            confident=hit.confident,
            outdated=app.offers.outdated(hit.card, workspace.root, deadline),
        )
        for hit in ranking.hits
    ]
    found.sort(key=lambda card: bool(card.outdated))
    omitted = max(ranking.matched - len(ranking.hits), 0)
    return Recollection(cards=found, omitted=omitted, degraded=ranking.degraded)


def list_cards(
    app: App,
    caller: Caller,
    *,
    kind: Kind | None = None,
    status: Status | None = "active",
    role: str | None = None,
    limit: int = 50,
    offset: int = 0,
) -> CardList:
    shelves = shelves_of(app, caller)
    if role:
        shelves = [role_shelf(_listed_role(app, caller, role))]
    elif caller.origin == "user" and status == "draft":
        # A role belongs to no project, so its drafts would otherwise wait unseen.
        shelves += [role_shelf(name) for name in app.roles.ids()]
    cards = app.cards.newest(shelves, kind=kind, status=status, limit=limit, offset=offset)
    return CardList(cards=cards, total=app.cards.count(shelves, kind=kind, status=status))


def read(app: App, caller: Caller, card_id: str) -> Card:
    """An agent's read of a role's card is noted. The user's look at it changes nothing."""
    card = visible_card(app, caller, card_id)
    if card.scope != "role" or caller.origin == "user":
        return card
    if caller.session:
        app.required_reads.note_read(caller.session, card.id)
    return app.catalog.touch(card, recalled=False)


def history(app: App, caller: Caller, card_id: str) -> History:
    card = visible_card(app, caller, card_id)
    return History(revisions=[*app.cards.history(card_id), card])


def edit(app: App, caller: Caller, card_id: str, request: CardEdit) -> Card:
    """An agent's change to what the user wrote comes back as a draft with a `proposal`."""
    card = visible_card(app, caller, card_id)
    changes = {
        name: value
        for name, value in request
        if name not in ("feedback", "revision")
        and (value is not None or (name == "expires_at" and name in request.model_fields_set))
    }
    if request.scope and request.scope != card.scope:
        in_project = request.scope == "project"
        changes["project"] = workspace_of(app, caller).project if in_project else None
    with app.store.write():
        if request.feedback:
            count = getattr(app.cards.require(card_id), request.feedback)
            app.cards.note(card_id, **{request.feedback: count + 1})
        return change(app, caller, card, changes, request.revision)


def forget(app: App, caller: Caller, card_id: str, *, purge: bool = False) -> Card:
    """Retires the card, which keeps its history; a purge erases it."""
    card = visible_card(app, caller, card_id)
    if not purge:
        return change(app, caller, card, {"status": "retired"})
    require_user(caller, "purge a card")
    knowledge.refuse_if_mirrored(card)
    copies = app.consolidator.dissolve_copies_of(card) if card.kind == "memory" else []
    app.purger.purge([card, *copies])
    return card.model_copy(update={"status": "retired"})


def change(
    app: App, caller: Caller, card: Card, changes: dict[str, Any], based_on: int | None = None
) -> Card:
    """Every change to a card that the caller may see goes through here, whatever its kind."""
    if card.scope != "role":
        return authoring.change(app.cards, card.id, changes, caller.origin, based_on)
    policy = policy_of(app, caller, card.role or "")
    return knowledge.change(app.cards, card.id, changes, caller.origin, policy, based_on)


def _listed_role(app: App, caller: Caller, name: str) -> str:
    """The user can still list the cards of a role that has been removed."""
    is_orphaned = not app.roles.get(name) and app.cards.count([role_shelf(name)], status=None)
    return name if caller.origin == "user" and is_orphaned else role_of(app, caller, name).id
