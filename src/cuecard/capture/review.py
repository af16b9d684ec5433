"""What needs the user's eye: drafts, cards that may be outdated, and likely contradictions."""

import time
from collections.abc import Iterator, Sequence

from cuecard.cards.checks import Checker
from cuecard.cards.contradictions import contradictions
from cuecard.cards.identity import fingerprint
from cuecard.cards.prohibitions import Prohibitions
from cuecard.cards.selections import fixes_of
from cuecard.cards.store import CardStore
from cuecard.schema.capture import ReviewItem
from cuecard.schema.cards import Card
from cuecard.schema.fixes import Fix
from cuecard.schema.team import CONFLICT_SOURCE

_MOST_CARDS = 2000
_CHECK_SECONDS = 5


def proven_fixes(cards: CardStore, project: str) -> list[Card]:
    """Return the fixes that use has made active, and that the user has not accepted."""
    return [
        card
        for card in fixes_of(cards, project)
        if card.status == "active" and card.has_unaccepted_fix and card.on_error
    ]


def waiting(cards: CardStore, shelves: Sequence[str], project: str) -> list[ReviewItem]:
    """Return the drafts and the proven fixes that the user has not accepted, best first."""
    proven = proven_fixes(cards, project)
    found = sorted([*proven, *cards.newest(shelves, status="draft")], key=_support, reverse=True)
    prohibitions = Prohibitions(cards, shelves)
    return [_draft(cards, card, prohibitions.forbid(card)) for card in found]


def _support(card: Card) -> tuple[bool, int]:
    """Any other draft counts as one session's evidence, so it keeps its place by age."""
    if card.fix is None:
        return True, 1
    return card.fix.state not in ("failed", "faded"), card.fix.balance


def doubts(
    cards: CardStore, checker: Checker, shelves: Sequence[str], root: str
) -> list[ReviewItem]:
    """Among the newest learnings and all that have checks, less what the user has dismissed."""
    newest = cards.newest(shelves, kind="learning", limit=_MOST_CARDS)
    checked = [card for shelf in shelves for card in cards.with_checks(shelf)]
    now = cards.clock()
    live = {c.id: c for c in (*checked, *newest) if not c.has_expired(now)}
    stated = [card for card in reversed(newest) if card.id in live and not card.fix]
    found = [
        *(_outdated(checker, list(live.values()), root) if root else ()),
        *(
            ReviewItem(kind="contradiction", reason=reason, card=card, other=other)
            for card, other, reason in contradictions(stated)
        ),
    ]
    dismissed = {tuple(row) for row in cards.database.rows("SELECT card, doubt FROM dismissals")}
    return [item for item in found if _doubt(item) not in dismissed]


def dismiss(cards: CardStore, item: ReviewItem) -> None:
    """It comes back only if a summary, or the reason, changes."""
    cards.database.execute("INSERT OR IGNORE INTO dismissals VALUES (?, ?)", _doubt(item))


def _doubt(item: ReviewItem) -> tuple[str, str]:
    pair = sorted(filter(None, (item.card, item.other)), key=lambda card: card.id)
    parts = [*(f"{card.id} {card.summary}" for card in pair), "" if item.other else item.reason]
    return pair[0].id, fingerprint("\n".join(parts))


def _outdated(checker: Checker, cards: list[Card], root: str) -> Iterator[ReviewItem]:
    deadline = time.monotonic() + _CHECK_SECONDS
    for card in cards:
        verdict = checker.verdict(card, root, deadline)
        if verdict.state == "failing":
            yield ReviewItem(kind="outdated", reason=verdict.reason, card=card)


def _draft(cards: CardStore, draft: Card, forbidding: Card | None) -> ReviewItem:
    target = draft.proposal.card if draft.proposal else draft.supersedes
    other = cards.get(target) if target else None
    reason = f"a captured fix, {_standing(draft.fix, forbidding)}" if draft.fix else _why(draft)
    return ReviewItem(kind="draft", reason=reason, card=draft, other=other)


def _standing(fix: Fix, forbidding: Card | None) -> str:
    if forbidding:
        return f"not delivered, because [{forbidding.id}] forbids it"
    return {
        "held": f"not delivered until you accept it: {fix.held_because}",
        "failed": "no longer delivered, because it failed when it was last followed",
        "faded": "no longer delivered, because no agent followed it",
        "new": "delivered as an observation until you accept it",
        "proven": "proven by use, and delivered as an observation until you accept it",
    }[fix.state]


def _why(draft: Card) -> str:
    who = {"agent": "an agent", "teammate": draft.author or "a teammate"}.get(draft.origin, "")
    if draft.proposal:
        fields = ", ".join(draft.proposal.changes).replace("_at", "").replace("_", " ")
        change = f"to {draft.proposal.card} ({fields})"
        if draft.source == CONFLICT_SOURCE:
            return f"a change {change} that conflicts with another; accepting it replaces that one"
        if who and draft.proposal.only_retires:
            return f"{who} asks to retire {draft.proposal.card}; accepting this does that"
        return f"a change by {who} {change}" if who else f"a change {change} that was set aside"
    if draft.origin == "capture":
        return "a correction from one of your prompts"
    if draft.supersedes:
        return f"it would replace {draft.supersedes}"
    if draft.scope == "user" and who:
        return f"{who} saved it for all your projects"
    return f"a draft from {draft.origin}"
