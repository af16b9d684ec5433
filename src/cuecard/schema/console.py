"""The console's sign-in link, and the views that only the console shows."""

from typing import Literal

from pydantic import Field

from cuecard.schema.activity import CardUse, Day, Delivery, Session
from cuecard.schema.base import Record, Request, Time
from cuecard.schema.cards import Card, Check, Kind, LearningType, Origin, Scope, Status

CheckState = Literal["none", "passing", "failing", "unverifiable"]
KnowledgeGroup = Literal["plan", "recent", "consolidated", "skill"]
Trait = Literal["rules", "guards", "fixes", "helpful", "unhelpful"]


class SignInLink(Record):
    url: str
    """Works once."""
    expires_at: Time


class CardFilter(Request):
    query: str = Field("", max_length=2000)
    kind: Kind | None = None
    scope: Scope | None = None
    status: Status | None = "active"
    type: LearningType | None = None
    origin: Origin | None = None
    tag: str = Field("", max_length=80)
    only: Trait | None = None


class CheckResult(Record):
    check: Check
    state: CheckState
    reason: str


class CardState(Record):
    """A card with how it has been used, and whether it still holds."""

    card: Card
    use: CardUse | None
    locked: str = ""
    """Why its text cannot be edited."""
    state: CheckState = "none"
    reason: str = ""
    results: list[CheckResult] = Field(default_factory=list)


class CardPage(Record):
    cards: list[CardState]
    more: bool
    total: int | None = None
    """A search is not counted."""
    ranked: bool = False
    only_near: bool = False
    """Nothing fitted, so these are the nearest in meaning."""
    degraded: str = ""


class KnowledgePage(Record):
    cards: list[Card]
    more: bool


class ActivityPage(Record):
    deliveries: list[Delivery]
    more: bool
    cards: dict[str, Card]
    """Those that the deliveries name, as they are now."""
    days: list[Day]
    """Up to today, with no gaps."""


class SessionPage(Record):
    sessions: list[Session]
    more: bool
    tasks: dict[str, str]
    """By session, what the user asked of it."""
