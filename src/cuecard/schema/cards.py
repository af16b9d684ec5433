"""The card, and the requests and results that concern cards of every kind."""

from dataclasses import dataclass
from datetime import datetime
from enum import Flag, auto
from typing import Annotated, Any, Literal, get_origin

from pydantic import Field, StringConstraints, model_validator

from cuecard.schema.base import Record, Request, Time
from cuecard.schema.fixes import Fix
from cuecard.schema.knowledge import Memory, Plan

Kind = Literal["learning", "memory", "plan", "skill"]
LearningType = Literal["gotcha", "pattern", "decision", "convention", "workaround"]
Status = Literal["draft", "active", "superseded", "retired", "archived"]
Scope = Literal["project", "user", "role"]
Origin = Literal["user", "agent", "capture", "import", "teammate"]
Feedback = Literal["helpful", "unhelpful"]

CardId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,120}$")]
Summary = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Detail = Annotated[str, StringConstraints(strip_whitespace=True, max_length=64_000)]
Impact = Annotated[float, Field(ge=0, le=1)]
Tag = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
Tags = Annotated[list[Tag], Field(max_length=50)]
Match = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=8000)]
Matches = Annotated[list[Match], Field(max_length=50)]

PAGE_ENDINGS = (".md", ".mdc", ".cursorrules")
"""How a card's source ends if it is a page of instructions."""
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


class EditMatch(Request):
    """Fires on an edit that meets every part that is given."""

    files: Matches = Field(default_factory=list)
    """Globs, of which the edited file must fit one, and none that starts with `!`."""
    adds: Annotated[str, StringConstraints(max_length=1000)] = ""
    """An RE2 pattern, which is searched in the lines that the edit adds."""
    new_file: bool = False

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if unknown := given.keys() - cls.model_fields.keys():
            name = str(min(unknown, key=str))[:40]
            raise ValueError(f"{name!r} is no part of an edit match; use files, adds or new_file")
        files = given.get("files")
        return given | {"files": [files]} if isinstance(files, str) else given

    def __str__(self) -> str:
        excluded = [glob[1:] for glob in self.files if glob.startswith("!")]
        where = " or ".join(glob for glob in self.files if not glob.startswith("!")) or "any file"
        where += f", except {' and '.join(excluded)}" if excluded else ""
        place = f"{where} (new)" if self.new_file else where
        return f"adds /{self.adds}/ to {place}" if self.adds else place


EditMatches = Annotated[list[EditMatch], Field(max_length=50)]
Said = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]


class Proposal(Record):
    """A change to another card that waits, as a draft, for the user."""

    card: str
    changes: dict[str, Any]
    revision: int | None = None
    """The revision that it was made to. Later edits of other parts are then kept."""

    @property
    def only_retires(self) -> bool:
        return self.changes == {"status": "retired"}


class Mark(Flag):
    """The groups that a field of `Card` is in. Sync, import and export take their lists here."""

    SYNCED = auto()
    """It crosses to teammates, and is part of the digest that tells whether a card changed."""
    IMPORTED = auto()
    """An import updates it on a card that is already here."""
    CONTENT = SYNCED | IMPORTED
    """What the card says and does. Most new fields are this."""
    WORDS = auto()
    """The card's own text. Whoever rewrote it last is the card's author."""
    LEARNINGS_ONLY = auto()
    """It cannot be changed on a role's card."""
    USAGE = auto()
    """It changes with use and without a revision, so it stays out of a card's exported file."""
    BOOKKEEPING = auto()
    """Each machine keeps its own: where the card is, where it came from, and when."""


@dataclass(frozen=True, slots=True)
class MatchField:
    """Marks a list of matches, and says how the console and the CLI present it."""

    label: str
    example: str


_LEARNING_CONTENT = Mark.CONTENT | Mark.LEARNINGS_ONLY


class Card(Record):
    id: Annotated[CardId, Mark.BOOKKEEPING]
    kind: Annotated[Kind, Mark.SYNCED] = "learning"
    summary: Annotated[Summary, Mark.CONTENT | Mark.WORDS]
    """For a role's card, its title."""
    detail: Annotated[Detail, Mark.CONTENT | Mark.WORDS] = ""
    type: Annotated[LearningType | None, _LEARNING_CONTENT] = None
    impact: Annotated[Impact, Mark.CONTENT] = 0.5
    tags: Annotated[Tags, Mark.CONTENT] = Field(default_factory=list)
    status: Annotated[Status, Mark.CONTENT] = "active"
    scope: Annotated[Scope, Mark.BOOKKEEPING | Mark.LEARNINGS_ONLY] = "project"
    project: Annotated[str | None, Mark.BOOKKEEPING] = None
    role: Annotated[str | None, Mark.BOOKKEEPING] = None
    origin: Annotated[Origin, Mark.BOOKKEEPING] = "user"
    author: Annotated[str | None, Mark.BOOKKEEPING] = None
    source: Annotated[str | None, Mark.BOOKKEEPING] = None
    """Where it came from; for an import, the file."""
    said: Annotated[Said, Mark.BOOKKEEPING] = ""
    """The user's own sentence behind an agent's wording, verified when the card was saved."""
    accepted: Annotated[bool, Mark.BOOKKEEPING] = False
    """The user has made its present words their own, although someone else wrote them."""
    always: Annotated[bool, _LEARNING_CONTENT] = False
    """It is in every briefing, whatever its matches."""
    on_command: Annotated[Matches, _LEARNING_CONTENT, MatchField("Command", "git push")] = Field(
        default_factory=list
    )
    on_file: Annotated[Matches, _LEARNING_CONTENT, MatchField("File", "migrations/*.sql")] = Field(
        default_factory=list
    )
    on_error: Annotated[
        Matches, _LEARNING_CONTENT, MatchField("Error", "An example of the output")
    ] = Field(default_factory=list)
    on_edit: Annotated[EditMatches, _LEARNING_CONTENT, MatchField("Edit", "src/**/*.ts")] = Field(
        default_factory=list
    )
    checks: Annotated[Checks, _LEARNING_CONTENT] = Field(default_factory=list)
    # Not synced: each user decides what may stop their own agent.
    guard: Annotated[bool, Mark.IMPORTED | Mark.LEARNINGS_ONLY] = False
    # Not synced: a teammate's copy is masked by their rules.
    as_typed: Annotated[bool, Mark.IMPORTED | Mark.LEARNINGS_ONLY] = False
    """The user says that it holds no secret, so only its `<private>` parts are masked."""
    # Not synced: it could name a card that is not the team's.
    supersedes: Annotated[str | None, Mark.IMPORTED] = None
    superseded_by: Annotated[str | None, Mark.CONTENT] = None
    proposal: Annotated[Proposal | None, Mark.BOOKKEEPING] = None
    helpful: Annotated[int, Mark.USAGE] = 0
    unhelpful: Annotated[int, Mark.USAGE] = 0
    vote: Annotated[Feedback | None, Mark.USAGE] = None
    """Which of those two counts holds the user's own mark from the console."""
    focus: Annotated[str, Mark.CONTENT] = ""
    keywords: Annotated[list[str], Mark.CONTENT] = Field(default_factory=list)
    memory: Annotated[Memory | None, Mark.CONTENT] = None
    plan: Annotated[Plan | None, Mark.CONTENT] = None
    fix: Annotated[Fix | None, Mark.BOOKKEEPING] = None
    revision: Annotated[int, Mark.BOOKKEEPING] = 1
    created_at: Annotated[Time, Mark.BOOKKEEPING]
    updated_at: Annotated[Time, Mark.BOOKKEEPING]
    viewed_at: Annotated[Time | None, Mark.USAGE] = None
    recalled_at: Annotated[Time | None, Mark.USAGE] = None
    expires_at: Annotated[Time | None, Mark.CONTENT] = None

    @property
    def shelf(self) -> str:
        """One key for the scope and its owner: this project, this role, or the user."""
        if self.scope == "role":
            return role_shelf(self.role or "")
        return USER_SHELF if self.scope == "user" else project_shelf(self.project or "")

    @property
    def matches(self) -> dict[str, list[str]]:
        """The written matches as text, by field. Fields without any are left out."""
        return {name: [*map(str, found)] for name in MATCH_FIELDS if (found := getattr(self, name))}

    @property
    def is_rule(self) -> bool:
        """Whether it is a learning that the user wrote or accepted, so that it speaks as them."""
        is_theirs = self.origin == "user" or self.accepted
        return is_theirs and self.kind == "learning" and not (self.fix or self.proposal)

    @property
    def speaks_for_user(self) -> bool:
        """Whether it carries an instruction: all of a rule, or else only its `said`."""
        return self.is_rule or bool(self.said)

    @property
    def has_unaccepted_fix(self) -> bool:
        """Whether it holds a captured fix that the user has not accepted in a review."""
        return self.fix is not None and not self.fix.accepted

    def has_expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now


def fields_marked(mark: Mark) -> tuple[str, ...]:
    """Return the names of the fields of `Card` that have this mark."""
    return tuple(
        name
        for name, field in Card.model_fields.items()
        if any(isinstance(item, Mark) and mark in item for item in field.metadata)
    )


LIST_FIELDS = tuple(
    name for name, field in Card.model_fields.items() if get_origin(field.annotation) is list
)
MATCH_FIELDS = {
    name: item
    for name, field in Card.model_fields.items()
    for item in field.metadata
    if isinstance(item, MatchField)
}


class DerivedMatches(Record):
    derived_matches: list[str] = Field(default_factory=list)
    """The acts that call a card up by its own text, since it has no written match."""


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
    on_edit: EditMatches = Field(default_factory=list)
    checks: Checks = Field(default_factory=list)
    always: bool = False
    guard: bool = False
    as_typed: bool = False
    said: Said = ""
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
    on_edit: EditMatches | None = None
    checks: Checks | None = None
    always: bool | None = None
    guard: bool | None = None
    as_typed: bool | None = None
    expires_at: Time | None = None
    feedback: Feedback | None = None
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
    contradicts: list[Similar] = Field(default_factory=list)
    """The standing rules that it seems to go against."""
    note: str = ""
    """What the caller should know or do next."""


class CardList(Record):
    cards: list[Card]
    total: int


class History(Record):
    revisions: list[Card]
    """Oldest first, ending with the card as it is now."""
