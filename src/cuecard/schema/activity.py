"""Sessions, their trails, and what was delivered to them."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from cuecard.schema.base import Record, Request, Time

CueKind = Literal["session_start", "prompt", "command", "file", "output", "error", "message"]


@dataclass(frozen=True, slots=True)
class AgentContext:
    """One model's history: a session's main agent, or one of its subagents."""

    session: str
    agent: str = ""
    turn: int = 0
    owed: str = ""
    """`startup`, `resume`, `clear`, `compact` or `subagent` while that briefing is undelivered."""


class Session(Record):
    id: str
    host: str
    project: str
    worktree: str
    cwd: str
    role: str | None = None
    live: bool = False
    began_with_clear: bool = False
    started_at: Time
    last_event_at: Time
    ended_at: Time | None = None


class SessionList(Record):
    sessions: list[Session]


class Trail(Record):
    """What a session was doing, as far as its hooks show."""

    session: str
    host: str
    branch: str = ""
    goal: str = ""
    """The request that led to the latest edits."""
    began_with: str = ""
    """The earlier request that began the work on its files, or the discussion that it ends."""
    requests: list[str] = Field(default_factory=list)
    """A few that followed the goal. `last_prompt` is the latest of them."""
    last_prompt: str = ""
    files: list[str] = Field(default_factory=list)
    failing_command: str = ""
    failing_error: str = ""
    last_answer: str = ""
    updated_at: Time


class Choice(Record):
    """A card that the engine considered, and why."""

    id: str
    summary: str
    reason: str
    """`command`, `file`, `error`, `similar`, `recent`, `impact`, `query`, ..."""
    why: str = ""
    score: float | None = None
    confidence: float | None = None
    outdated: str = ""


class Delivery(Record):
    id: int = 0
    at: Time
    project: str
    session: str | None = None
    agent: str = ""
    host: str = ""
    cue: str
    excerpt: str = ""
    """The masked start of the prompt, command or error."""
    text: str = ""
    cards: list[Choice] = Field(default_factory=list)
    near_misses: list[Choice] = Field(default_factory=list)
    omitted: int = 0
    bytes: int = 0
    tokens: int = 0
    took_ms: float = 0


class DeliveryList(Record):
    deliveries: list[Delivery]


class Preview(Request):
    """A request to see what one cue would get; with no cue, what the briefing would be."""

    prompt: str | None = None
    command: str | None = None
    file: str | None = None
    adds: str | None = None
    """With `file`: the cue is an edit that adds this text. A missing file counts as new."""
    error: str | None = None
    role: str | None = None


class Day(Record):
    day: str
    cues: int
    deliveries: int
    cards: int
    tokens: int


class CardUse(Record):
    deliveries: int
    last_at: Time
