"""Results of the explicit requests for cards: `session_start`, `recall` and `preview`."""

from typing import Any

from pydantic import Field

from cuecard.schema.activity import Choice
from cuecard.schema.base import Record, Request
from cuecard.schema.cards import Card
from cuecard.schema.recall import Embeddings
from cuecard.schema.runs import RunState


class SessionStart(Request):
    query: str = ""
    verbose: bool = False


class Learning(Record):
    """A card in brief. When `more` is set, `read` gives the rest."""

    id: str
    summary: str
    detail: str | None = None
    type: str | None = None
    impact: float
    tags: list[str] | None = None
    origin: str
    rule: bool | None = None
    """The user wrote or accepted it, so it is their instruction."""
    said: str | None = None
    """The user's own sentence, which is their instruction although the summary is an agent's."""
    age: str
    outdated: str | None = None
    more: bool | None = None


class AssertionHealth(Record):
    """Counts of cards that have checks."""

    passing: int = 0
    failing: int = 0
    unverifiable: int = 0
    total: int = 0


class Brief(Record):
    learnings: list[Learning]
    learnings_count: int
    learnings_omitted: int
    auto_recalled: list[Learning]
    run: RunState
    framework_reminder: str
    advisories: list[str]
    errors: list[str]
    success: bool
    compact: bool
    payload_token_estimate: int = 0
    health_summary: str | None = None
    embed_health: Embeddings | None = None
    assertion_health: AssertionHealth | None = None
    sync_health: dict[str, Any] | None = None
    step_durations_ms: dict[str, float] | None = None

    def payload(self) -> dict[str, Any]:
        """Return the briefing as JSON, without the empty fields that would cost an agent tokens."""
        data = self.model_dump(mode="json", exclude_none=True)
        always = ("active_run", "task", "phase", "progress", "last_checkpoint")
        data["run"] = dict.fromkeys(always) | data["run"]
        return data


class Search(Request):
    query: str
    limit: int = Field(10, ge=1, le=1000)


class Recalled(Card):
    score: float
    confident: bool
    outdated: str = ""
    """Why the card may no longer hold."""


class Recollection(Record):
    cards: list[Recalled]
    omitted: int
    degraded: str = ""


class Previewed(Record):
    text: str
    cards: list[Choice]
    near_misses: list[Choice] = Field(default_factory=list)
    omitted: int = 0
    tokens: int = 0
    stopped: bool = False
    """The call would be stopped once, with `text` as the reason."""
    advisories: list[str] = Field(default_factory=list)
