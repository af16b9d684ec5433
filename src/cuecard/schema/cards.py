"""The card, and the requests and results that concern cards of every kind."""

from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from cuecard.schema.base import Record, Request, Time
from cuecard.schema.fixes import Fix
from cuecard.schema.knowledge import Memory, Plan

Kind = Literal["learning", "memory", "plan", "skill"]
LearningType = Literal["gotcha", "pattern", "decision", "convention", "workaround"]
Status = Literal["draft", "active", "superseded", "retired", "archived"]
Scope = Literal["project", "user", "role"]
Origin = Literal["user", "agent", "capture", "import", "teammate"]

CardId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,120}$")]
Summary = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Detail = Annotated[str, StringConstraints(strip_whitespace=True, max_length=64_000)]
Impact = Annotated[float, Field(ge=0, le=1)]
Tag = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
Tags = Annotated[list[Tag], Field(max_length=50)]
Match = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=8000)]
Matches = Annotated[list[Match], Field(max_length=50)]

USER_SHELF = "user"


def project_shelf(project: str) -> str:
    return f"project:{project}"


def role_shelf(role: str) -> str:
    return f"role:{role}"


class Check(Request):
    """An assertion that the worktree must still satisfy."""

    type: Literal["grep_present", "grep_absent", "glob_exists", "glob_absent"]
    target: Annotated[str, StringConstraints(min_length=1, max_length=500)]
    pattern: Annotated[str, StringConstraints(max_length=500)] = ""


Checks = Annotated[list[Check], Field(max_length=20)]


class Proposal(Record):
    """A change to another card that waits, as a draft, for the user."""

    card: str
    changes: dict[str, Any]


class Card(Record):
    id: CardId
    kind: Kind = "learning"
    summary: Summary
    """For a role's card, its title."""
    detail: Detail = ""
    type: LearningType | None = None
    impact: Impact = 0.5
    tags: Tags = Field(default_factory=list)
    status: Status = "active"
    scope: Scope = "project"
    project: str | None = None
    role: str | None = None
    origin: Origin = "user"
    author: str | None = None
    source: str | None = None
    """Where it came from; for an import, the file."""
    on_command: Matches = Field(default_factory=list)
    on_file: Matches = Field(default_factory=list)
    on_error: Matches = Field(default_factory=list)
    checks: Checks = Field(default_factory=list)
    guard: bool = False
    supersedes: str | None = None
    superseded_by: str | None = None
    proposal: Proposal | None = None
    helpful: int = 0
    unhelpful: int = 0
    focus: str = ""
    keywords: list[str] = Field(default_factory=list)
    memory: Memory | None = None
    plan: Plan | None = None
    fix: Fix | None = None
    revision: int = 1
    created_at: Time
    updated_at: Time
    viewed_at: Time | None = None
    recalled_at: Time | None = None
    expires_at: Time | None = None

    @property
    def shelf(self) -> str:
        """One key for the scope and its owner: this project, this role, or the user."""
        if self.scope == "role":
            return role_shelf(self.role or "")
        return USER_SHELF if self.scope == "user" else project_shelf(self.project or "")


class Learn(Request):
    summary: Summary
    detail: Detail = ""
    type: LearningType = "pattern"
    impact: Impact = 0.5
    tags: Tags = Field(default_factory=list)
    scope: Literal["project", "user"] = "project"
    on_command: Matches = Field(default_factory=list)
    on_file: Matches = Field(default_factory=list)
    on_error: Matches = Field(default_factory=list)
    checks: Checks = Field(default_factory=list)
    guard: bool = False
    supersedes: str | None = None
    expires_at: Time | None = None


class CardEdit(Request):
    """Fields left out stay as they are. A list replaces the whole list."""

    summary: Summary | None = None
    detail: Detail | None = None
    type: LearningType | None = None
    impact: Impact | None = None
    tags: Tags | None = None
    status: Literal["draft", "active", "retired"] | None = None
    scope: Literal["project", "user"] | None = None
    on_command: Matches | None = None
    on_file: Matches | None = None
    on_error: Matches | None = None
    checks: Checks | None = None
    guard: bool | None = None
    expires_at: Time | None = None
    feedback: Literal["helpful", "unhelpful"] | None = None
    revision: int | None = None
    """The revision that the edit is based on. It is refused if the card has changed since."""


class Similar(Record):
    id: str
    summary: str


class Learned(Record):
    id: str
    status: Literal["recorded", "merged"]
    similar: list[Similar] = Field(default_factory=list)
    draft: bool = False
    """The card waits for the user to accept it."""
    masked: bool = False
    """Something in its text looked like a secret, and was not stored."""


class CardList(Record):
    cards: list[Card]
    total: int


class History(Record):
    revisions: list[Card]
    """Oldest first, ending with the card as it is now."""
