"""Cards a page at a time, each with its use and its check results. For the user alone."""

import time
from collections.abc import Sequence

from cuecard.cards.finding import holding, memories
from cuecard.context.offers import CHECK_TIME_S
from cuecard.operations.access import require_user
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.recall import Query
from cuecard.roles.clocks import is_recent_memory
from cuecard.roles.mirror import is_mirrored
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


def browse(
    app: App, caller: Caller, project: Project, wanted: CardFilter, limit: int, offset: int
) -> CardPage:
    """A search of active cards is ranked as `recall` ranks it. Any other needs every word."""
    require_user(caller, "browse all cards")
    shelves, text = _shelves(app, project, wanted), wanted.query.strip()
    kind, status = wanted.kind, wanted.status
    page = CardPage(cards=[], more=False)
    if not text:
        page.total = app.cards.count(shelves, kind=kind, status=status)
        found = app.cards.newest(shelves, kind=kind, status=status, limit=limit + 1, offset=offset)
    elif named := app.cards.get(text.strip("[]")):
        found = [named][offset:]
    elif status == "active" and not kind and wanted.scope != "role":
        most = min(offset + limit + 1, _MOST_RANKED)
        ranking = app.recall.search(Query(shelves, text, "search", limit=most, patient=True))
        ids = [hit.id for hit in ranking.hits[offset:]]
        cards = app.cards.get_many(ids)
        found = [cards[id] for id in ids if id in cards and cards[id].status == status]
        page.ranked, page.degraded = True, ranking.degraded
    else:
        found = holding(
            app.cards, shelves, text, kind=kind, status=status, limit=limit + 1, offset=offset
        )
    page.cards, page.more = _states(app, project, found[:limit], CHECK_TIME_S), len(found) > limit
    return page


def inspect(app: App, caller: Caller, project: Project, card_id: str) -> CardState:
    require_user(caller, "browse all cards")
    return _states(app, project, [app.cards.require(card_id)], _ONE_CARD_CHECK_TIME_S)[0]


def knowledge(
    app: App, caller: Caller, role: str, group: KnowledgeGroup, limit: int, offset: int
) -> KnowledgePage:
    """Looking does not count as a role's use of a card, so it moves none of its clocks."""
    require_user(caller, "browse all cards")
    shelf = role_shelf(role)
    if group == "plan" or group == "skill":
        found = app.cards.newest([shelf], kind=group, limit=limit + 1, offset=offset)
    else:
        found = memories(app.cards, shelf, group, limit + 1, offset)
    return KnowledgePage(cards=found[:limit], more=len(found) > limit)


def count_knowledge(app: App, role: str) -> dict[Kind, int]:
    kinds: tuple[Kind, ...] = ("plan", "memory", "skill")
    return {kind: app.cards.count([role_shelf(role)], kind=kind) for kind in kinds}


def count_drafts(app: App, project: Project) -> int:
    return app.cards.count(_shelves(app, project, CardFilter()), status="draft")


def _shelves(app: App, project: Project, wanted: CardFilter) -> list[str]:
    by_scope = {
        "project": [project_shelf(project.project)],
        "user": [USER_SHELF],
        "role": [shelf for shelf in app.cards.shelves() if shelf.startswith(role_shelf(""))],
    }
    scopes = [wanted.scope] if wanted.scope else list(by_scope)
    return [shelf for scope in scopes for shelf in by_scope[scope]]


def _lock(card: Card) -> str:
    """Said up front, so that nobody types an edit that the role's rules would refuse."""
    if card.scope != "role" or card.proposal:
        return ""
    if is_mirrored(card) and card.status != "retired":
        return f"This skill is kept by hand. To change it, edit `{card.source}`."
    if card.kind == "memory" and not is_recent_memory(card):
        return "A consolidated memory cannot be edited. Save a correction as a new memory."
    return f"Restore this {card.kind} to edit it." if card.status == "archived" else ""


def _states(app: App, project: Project, cards: Sequence[Card], seconds: float) -> list[CardState]:
    uses = app.deliveries.uses(card.id for card in cards)
    deadline = time.monotonic() + seconds
    states = [CardState(card=card, use=uses.get(card.id), locked=_lock(card)) for card in cards]
    for state in states:
        if project.root and state.card.project in (None, project.project):
            verdict = app.checker.verdict(state.card, project.root, deadline)
            state.state, state.reason = verdict.state, verdict.reason
            state.results = [
                CheckResult(check=result.check, state=result.state, reason=result.reason)
                for result in verdict.results
            ]
    return states
