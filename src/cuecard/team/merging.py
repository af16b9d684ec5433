"""Joins two edits of one card, field by field."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

from pydantic_core import to_jsonable_python

from cuecard.cards.identity import new_id
from cuecard.schema.cards import Card, Proposal
from cuecard.schema.team import CONFLICT_SOURCE
from cuecard.team.content import FIELDS, WORDS, digest

# One person's summary above another's detail could say what neither of them meant.
_TOGETHER = (WORDS, ("status", "superseded_by"))
_GROUPS = (*_TOGETHER, *((n,) for n in FIELDS if not any(n in group for group in _TOGETHER)))


def common_ancestor(newest_first: Iterable[Card], digests: Collection[str]) -> Card | None:
    return next((card for card in newest_first if digest(card) in digests), None)


def merge(ours: Card, theirs: Card, ancestor: Card | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """Our changes that fit on top of theirs, and those that lose because theirs came first."""
    kept: dict[str, Any] = {}
    lost: dict[str, Any] = {}
    for group in _GROUPS:
        mine, other = _values(ours, group), _values(theirs, group)
        before = _values(ancestor, group) if ancestor else None
        if mine not in (other, before):
            (kept if other == before else lost).update(mine)
    return kept, lost


def differences(card: Card, other: Card) -> dict[str, Any]:
    """What would turn `card` into `other`."""
    return {n: getattr(other, n) for n in FIELDS if getattr(other, n) != getattr(card, n)}


def proposal_draft(losing: Card, changes: dict[str, Any], when: datetime) -> Card:
    """Accepting it in a review applies `changes` to the card."""
    return losing.model_copy(
        update={
            "id": new_id(),
            "status": "draft",
            "proposal": Proposal(card=losing.id, changes=to_jsonable_python(changes)),
            "source": CONFLICT_SOURCE,
            "guard": False,
            "fix": None,
            "supersedes": None,
            "revision": 1,
            "created_at": when,
            "updated_at": when,
        }
    )


def _values(card: Card, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(card, name) for name in names}
