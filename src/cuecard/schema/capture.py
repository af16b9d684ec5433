"""Capture's settings and totals, and what `review` shows."""

from typing import Literal

from pydantic import Field

from cuecard.schema.base import Record, Request
from cuecard.schema.cards import Card, CardEdit
from cuecard.schema.fixes import Followed

ReviewKind = Literal["draft", "outdated", "contradiction"]


class CaptureSettings(Request):
    enabled: bool = True
    notices: bool = True
    stops: bool = True
    """Stop, once, a form of command that failed alike in its last sessions."""
    reminders: int = Field(5, ge=0)
    """How often one context may get each kind of reminder to save a rule."""
    max_drafts: int = Field(50, ge=1)
    draft_days: float = Field(30, gt=0, le=36_500)


class CaptureStats(Record):
    fixes_learned: int = 0
    errors_seen_again: int = 0
    fixes_delivered: int = 0
    fixes_used: int = 0
    fixes_worked: int = 0
    tokens: int = 0
    """What delivering those fixes cost."""
    guards_fired: int = 0
    calls_stopped: int = 0
    failures_saved: int = 0
    """An estimate of the failed commands that followed fixes spared."""
    followed: list[Followed] = Field(default_factory=list)


class ReviewItem(Record):
    kind: ReviewKind
    reason: str
    card: Card
    other: Card | None = None
    """The card that it would change or replace, or that it seems to contradict."""


class Review(Record):
    items: list[ReviewItem]
    total: int


class Decision(Request):
    action: Literal["accept", "retire"]
    edit: CardEdit | None = None
    """Applied first."""
    revision: int | None = None
    """The revision that the user saw. The decision is refused if the card has changed since."""
