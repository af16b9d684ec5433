"""Cards a page at a time, each with its use and its check results. For the user alone."""

import time
from collections.abc import Sequence

from cuecard.cards.finding import containing_words, memories
from cuecard.context.eligibility import CHECK_TIME_S
from cuecard.core import Call
from cuecard.recall import Query
from cuecard.roles.folder import is_mirrored
from cuecard.roles.knowledge import is_recent_memory
from cuecard.schema.cards import USER_SHELF, Card, Kind, project_shelf, role_shelf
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
_ONE_CARD_CHECK_TIME_S = 1


def browse(call: Call, project: Project, wanted: CardFilter, limit: int, offset: int) -> CardPage:
    """Return a page of cards. Active ones are ranked as in `recall`; others need every word."""
    call.require_user("browse all cards")
    shelves, text = _shelves(call, project, wanted), wanted.query.strip()
    kind, status = wanted.kind, wanted.status
    page = CardPage(cards=[], more=False)
    if not text:
        page.total = call.core.cards.count(shelves, kind=kind, status=status)
        found = call.core.cards.newest(
            shelves, kind=kind, status=status, limit=limit + 1, offset=offset
        )
    elif named := call.core.cards.get(text.strip("[]")):
        found = [named][offset:]
    elif status == "active" and not kind and wanted.scope != "role":
        most = min(offset + limit + 1, _MOST_RANKED)
        ranking = call.core.recall.search(Query(shelves, text, "search", limit=most, patient=True))
        ids = [hit.id for hit in ranking.hits[offset:]]
        cards = call.core.cards.get_many(ids)
        found = [cards[id] for id in ids if id in cards and cards[id].status == status]
        page.ranked, page.degraded = True, ranking.degraded
    else:
        found = containing_words(
            call.core.cards, shelves, text, kind=kind, status=status, limit=limit + 1, offset=offset
        )
    page.cards, page.more = _states(call, project, found[:limit], CHECK_TIME_S), len(found) > limit
    return page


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
    return call.core.cards.count(_shelves(call, project, CardFilter()), status="draft")


def _shelves(call: Call, project: Project, wanted: CardFilter) -> list[str]:
    by_scope = {
        "project": [project_shelf(project.project)],
        "user": [USER_SHELF],
        "role": [shelf for shelf in call.core.cards.shelves() if shelf.startswith(role_shelf(""))],
    }
    scopes = [wanted.scope] if wanted.scope else list(by_scope)
    return [shelf for scope in scopes for shelf in by_scope[scope]]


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
