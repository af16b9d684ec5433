"""Cards a page at a time, each with its use and its check results. For the user alone."""

import time
from collections.abc import Sequence
from typing import Any, get_args

from cuecard.capture import review
from cuecard.cards.finding import fitting, in_order, memories
from cuecard.context.eligibility import CHECK_TIME_S
from cuecard.core import Call
from cuecard.recall import Query
from cuecard.roles.folder import is_mirrored
from cuecard.roles.knowledge import is_recent_memory
from cuecard.schema.cards import USER_SHELF, Card, Feedback, Kind, Scope, project_shelf, role_shelf
from cuecard.schema.console import (
    CardFilter,
    CardPage,
    CardState,
    CheckResult,
    KnowledgeGroup,
    KnowledgePage,
)
from cuecard.schema.projects import Project

_MOST_RANKED = 200
_NEAREST = 5
_ONE_CARD_CHECK_TIME_S = 1


def browse(call: Call, project: Project, wanted: CardFilter, limit: int, offset: int) -> CardPage:
    """Return a page of the cards that the project's sessions can get."""
    call.require_user("browse all cards")
    cards, shelves = call.core.cards, shelves_of(call, project, wanted.scope)
    text, most = wanted.query.strip(), offset + limit + 1
    page = CardPage(cards=[], more=False)
    if text and (named := cards.get(text.strip("[]"))) and named.shelf in shelves:
        found = [named][offset:]
    elif text and wanted.status == "active":
        found = in_order(cards, _search(call, shelves, wanted, most, page)[offset:most])
    elif text or wanted.type or wanted.only or wanted.origin or wanted.tag:
        found = in_order(cards, fitting(cards, shelves, wanted, most)[offset:])
    else:
        plain: dict[str, Any] = {"kind": wanted.kind, "status": wanted.status}
        page.total = cards.count(shelves, **plain)
        found = cards.newest(shelves, limit=limit + 1, offset=offset, **plain)
    page.cards, page.more = _states(call, project, found[:limit], CHECK_TIME_S), len(found) > limit
    return page


def _search(
    call: Call, shelves: list[str], wanted: CardFilter, most: int, page: CardPage
) -> list[str]:
    """Return the ids of the cards that hold the words or that recall is sure of, best first."""
    cards = call.core.cards
    query = Query(shelves, wanted.query, "search", limit=_MOST_RANKED, patient=True)
    ranking = call.core.recall.search(query)
    page.ranked, page.degraded = True, ranking.degraded
    ids = [hit.id for hit in ranking.hits]
    allowed = fitting(cards, shelves, wanted.model_copy(update={"query": ""}), len(ids), ids)
    hits = [hit for hit in ranking.hits if hit.id in allowed]
    literal = fitting(cards, shelves, wanted, len(ids), ids)
    best = [hit.id for hit in hits if hit.confident or hit.id in literal]
    found = list(dict.fromkeys([*best, *fitting(cards, shelves, wanted, most)]))
    page.only_near = not found and bool(hits)
    return found or [hit.id for hit in hits[:_NEAREST]]


def mark(call: Call, card_id: str, vote: Feedback | None) -> None:
    """Make this the user's one mark on a card, or with None take it back."""
    call.require_user("mark a card")
    with call.core.store.write():
        card = call.core.cards.require(card_id)
        counts = {
            name: max(getattr(card, name) + (vote == name) - (card.vote == name), 0)
            for name in get_args(Feedback)
        }
        call.core.cards.note(card_id, vote=vote, **counts)


def inspect(call: Call, project: Project, card_id: str) -> CardState:
    call.require_user("browse all cards")
    return _states(call, project, [call.core.cards.require(card_id)], _ONE_CARD_CHECK_TIME_S)[0]


def knowledge(
    call: Call, role: str, group: KnowledgeGroup, limit: int, offset: int
) -> KnowledgePage:
    """Return a page of a role's cards, without counting that as the role's use of them."""
    call.require_user("browse all cards")
    shelf = role_shelf(role)
    if group == "plan" or group == "skill":
        found = call.core.cards.newest([shelf], kind=group, limit=limit + 1, offset=offset)
    else:
        found = memories(call.core.cards, shelf, group, limit + 1, offset)
    return KnowledgePage(cards=found[:limit], more=len(found) > limit)


def count_knowledge(call: Call, role: str) -> dict[Kind, int]:
    kinds: tuple[Kind, ...] = ("plan", "memory", "skill")
    return {kind: call.core.cards.count([role_shelf(role)], kind=kind) for kind in kinds}


def count_drafts(call: Call, project: Project) -> int:
    """Return how many drafts and proven fixes wait in the review."""
    drafts = call.core.cards.count(shelves_of(call, project), status="draft")
    return drafts + len(review.proven_fixes(call.core.cards, project.project))


def shelves_of(call: Call, project: Project, only: Scope | None = None) -> list[str]:
    by_scope = {
        "project": [project_shelf(project.project)],
        "user": [USER_SHELF],
        "role": [shelf for shelf in call.core.cards.shelves() if shelf.startswith(role_shelf(""))],
    }
    return [shelf for scope in ([only] if only else by_scope) for shelf in by_scope[scope]]


def _lock(card: Card) -> str:
    """Return why a card cannot be edited, so that nobody types an edit in vain."""
    if card.scope != "role" or card.proposal:
        return ""
    if is_mirrored(card) and card.status != "retired":
        return f"This skill is kept by hand. To change it, edit `{card.source}`."
    if card.kind == "memory" and not is_recent_memory(card):
        return "A consolidated memory cannot be edited. Save a correction as a new memory."
    return f"Restore this {card.kind} to edit it." if card.status == "archived" else ""


def _states(call: Call, project: Project, cards: Sequence[Card], seconds: float) -> list[CardState]:
    uses = call.core.deliveries.uses(card.id for card in cards)
    deadline = time.monotonic() + seconds
    states = [CardState(card=card, use=uses.get(card.id), locked=_lock(card)) for card in cards]
    for state in states:
        if project.root and state.card.project in (None, project.project):
            verdict = call.core.engine.checker.verdict(state.card, project.root, deadline)
            state.state, state.reason = verdict.state, verdict.reason
            state.results = [
                CheckResult(check=result.check, state=result.state, reason=result.reason)
                for result in verdict.results
            ]
    return states
