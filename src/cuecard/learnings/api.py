"""Saving a learning, and searching the cards."""

import time

from cuecard.cards import derivation, folders
from cuecard.context.eligibility import CHECK_TIME_S
from cuecard.context.text import delivered_ids
from cuecard.core import Call, operation
from cuecard.errors import InvalidError
from cuecard.learnings.guards import guard_advice
from cuecard.masking import MASK
from cuecard.noticing.saving import save
from cuecard.recall import Query
from cuecard.schema.briefing import Recalled, Recollection, Search
from cuecard.schema.cards import USER_SHELF, DerivedMatches, Learn, Learned, Similar, project_shelf

_REVIVED = "That card had been retired, and is now active again."


@operation("POST", "/v1/cards")
def learn(call: Call, request: Learn) -> Learned:
    """Save a learning, or merge it into a card that says the same."""
    workspace = call.workspace
    echoed = delivered_ids(f"{request.summary}\n{request.detail}")
    if echoed is not None:
        shelves = call.shelves
        known = [
            card for card in call.core.cards.get_many(echoed).values() if card.shelf in shelves
        ]
        if not known:
            raise InvalidError("summary: this is Cuecard's own text. Save only what is new.")
        return Learned(id=known[0].id, status="merged")
    if delivered_ids(request.detail):
        request = request.model_copy(update={"detail": ""})
    if request.summary.startswith("| "):
        request = request.model_copy(update={"summary": request.summary[2:].strip()})
    if request.scope == "project":
        given = {name: value for name, value in request if name in request.model_fields_set}
        request = request.model_copy(update=folders.with_globs_from_root(given, workspace))
    shelf = USER_SHELF if request.scope == "user" else project_shelf(workspace.project)
    retired = {
        twin.id
        for twin in call.core.cards.with_summary(shelf, request.summary)
        if twin.status == "retired"
    }
    saved = save(call, request)
    card, merged = saved.card, saved.merged
    if not merged:
        folders.note_folder(call.core.cards, card, workspace)
    # Seeing a cited file now is how it is later known to be gone, even if it was never committed.
    call.core.engine.eligibility.outdated(card, workspace.root, time.monotonic() + CHECK_TIME_S)
    alike = [] if merged else call.core.recall.similar(card)
    found = call.core.cards.get_many(alike)
    revived = _REVIVED if card.id in retired and card.status == "active" else ""
    return Learned(
        id=card.id,
        status="merged" if merged else "recorded",
        similar=[Similar(id=id, summary=found[id].summary[:200]) for id in alike if id in found],
        contradicts=[Similar(id=rule.id, summary=rule.summary[:200]) for rule in saved.against],
        note=" ".join(filter(None, [revived, saved.note, guard_advice(card, call.origin)])),
        draft=card.status == "draft",
        masked=f"{card.summary}{card.detail}".count(MASK)
        > f"{request.summary}{request.detail}".count(MASK),
    )


@operation("GET", "/v1/cards/{card_id}/derived-matches", needs_project=False)
def derived_matches(call: Call, card_id: str) -> DerivedMatches:
    """List the matches that a learning gets from its own text."""
    card = call.core.cards.require(card_id)
    if call.origin != "user" and card.shelf not in call.shelves:
        return DerivedMatches()
    is_on = call.core.settings.get(card.project).recall.derived_cap > 0
    return DerivedMatches(derived_matches=derivation.described(card) if is_on else [])


@operation("POST", "/v1/recall")
def recall(call: Call, request: Search) -> Recollection:
    """Return the best cards for a query, without the gate and whatever was delivered before."""
    if not request.query.strip():
        raise InvalidError("query: it is empty. Say what to look for, or use `list`.")
    workspace = call.workspace
    shelves, sensitivity = call.shelves, call.settings.recall.sensitivity
    ranking = call.core.recall.search(
        Query(shelves, request.query, "search", "", request.limit, sensitivity, patient=True)
    )
    deadline = time.monotonic() + CHECK_TIME_S
    found = [
        Recalled(
            **dict(hit.card),
            score=round(hit.score, 4),
            confident=hit.confident,
            outdated=call.core.engine.eligibility.outdated(hit.card, workspace.root, deadline),
        )
        for hit in ranking.hits
    ]
    found.sort(key=lambda card: bool(card.outdated))
    omitted = max(ranking.matched - len(ranking.hits), 0)
    return Recollection(cards=found, omitted=omitted, degraded=ranking.degraded)


@operation("GET", "/v1/cards")
def recall_by_url(call: Call, q: str, limit: int = 10) -> Recollection:
    """Search as `POST /v1/recall` does, for a query that is short enough for a URL."""
    return recall(call, Search(query=q, limit=limit))
