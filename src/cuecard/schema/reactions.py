"""Simulated audiences, and what they make of a text."""

from typing import Annotated, Literal, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, StringConstraints, field_validator

from cuecard.schema.base import Record, Request, Time

Leaning = Literal["positive", "mixed", "negative"]
Winner = Literal["artifact", "versus", "tie"]
Trigger = Literal["copy", "docs", "errors", "commit", "pr"]
Provider = Literal["openai", "anthropic", "host"]
Status = Literal["asking", "waiting", "delivered", "dropped", "failed", "answered"]
"""`answered` was asked by hand. `dropped` is about text that changed before it was delivered."""

TRIGGERS: tuple[Trigger, ...] = get_args(Trigger)
HOST_PROGRAMS = ("claude", "codex", "gemini")
PANEL_SIZE = 5

Artifact = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]
Phrase = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


def _plain_address(url: str) -> str:
    parts = urlsplit(url := url.strip())
    if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0):
        raise ValueError("must be an address such as http://localhost:11434/v1")
    if "api-version=" in parts.query:
        raise ValueError(f"must be https://{parts.hostname}/openai/v1 for Azure, with no query")
    if parts.username or parts.password or parts.query:
        raise ValueError("must hold no password or query; `cuecard init KEY` stores a key")
    return url


Address = Annotated[str, AfterValidator(_plain_address)]


class ReactionSettings(Request):
    provider: Provider = "openai"
    base_url: Address = ""
    model: str = ""
    host: Literal["", "claude", "codex", "gemini"] = ""
    """The program that the provider `host` runs. Empty means the first one that is installed."""
    host_folder: str = ""
    """Where that program keeps the user's account, if not in its usual folder."""
    max_tokens: int = Field(4000, ge=100, le=200_000)
    """Far more than a reaction needs, because a reasoning model's thoughts count too."""
    triggers: list[Trigger] = Field(default_factory=list)
    cap: int = Field(5, ge=0)
    deadline_seconds: float = Field(20, gt=0, le=600)
    settle_seconds: float = Field(1.5, ge=0, le=60)

    @property
    def has_model(self) -> bool:
        return self.provider == "host" or bool(self.model)


class Ask(Request):
    artifact: Artifact
    audience: Phrase = ""
    """The name of a stored audience, or a description. Default: the project's users."""
    goal: Phrase = ""
    versus: Artifact | None = None


class Reader(Record):
    name: str
    typical: bool = False
    quote: str = ""
    """Always a span of the text that was read, or empty."""
    reason: str
    leaning: Leaning
    """In a comparison: positive for the artifact, negative for `versus`, mixed for a tie."""
    sources: list[str] = Field(default_factory=list)


class Reaction(Record):
    leaning: Leaning | None
    """None when no model is set. `instructions` then tell an agent how to do the reading."""
    why: str
    readers: list[Reader] = Field(default_factory=list)
    warm: bool = False
    simulated: bool = True
    audience: str = ""
    asked: int = 0
    dissent: int = 0
    """How many of the readers who answered lean another way."""
    winner: Winner | None = None
    model: str = ""
    tokens: int = 0
    notes: list[str] = Field(default_factory=list)
    instructions: str | None = None


class PastReaction(Record):
    id: int
    at: Time
    session: str | None = None
    trigger: Trigger | None = None
    place: str = ""
    """The file that a trigger saw change."""
    excerpt: str = ""
    versus: str = ""
    """The start of a comparison's second text."""
    status: Status
    reaction: Reaction | None = None
    error: str = ""


class ReactionList(Record):
    reactions: list[PastReaction]


class Persona(Record):
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
    description: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)
    ]
    sources: list[Name] = Field(default_factory=list, max_length=40)
    """Paths, `issues` and `card:ID`. A persona with none is not grounded in the project."""


class Audience(Record):
    name: str
    description: str
    files: list[str] = Field(default_factory=list)
    """Evidence that the user added."""
    personas: list[Persona] = Field(default_factory=list)
    """Empty until the pool is built."""
    edited: bool = False
    """The user set the personas, so they are never rebuilt."""
    model: str = ""
    built_at: Time | None = None


class AudienceList(Record):
    audiences: list[Audience]


class AudienceName(Request):
    name: Name


class AudienceEdit(AudienceName):
    """A change to an audience, which is created if it is new. Fields left out stay as they are."""

    description: Phrase | None = None
    files: Annotated[list[Name], Field(max_length=10)] | None = None
    personas: Annotated[list[Persona], Field(max_length=PANEL_SIZE)] | None = None
    """Replaces them all. An empty list hands them back to the model."""


class Spending(Record):
    """What a project's reactions cost. Tokens are estimated where a provider reports none."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    tokens: int = 0


class SaveKey(Request):
    provider: Literal["openai", "anthropic"]
    key: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[!-~]{1,4000}$")]
    base_url: Address = ""
    """The endpoint that the key is for. Default: the provider's own."""


class KeyPlace(Record):
    kept_in: str
    """`the system keyring`, a file's path, or empty once there is no key."""


class Pair(Record):
    """Two texts and the one that people preferred. Other fields of a file are never read."""

    a: Artifact
    b: Artifact
    winner: Literal["a", "b"]
    audience: Phrase = ""
    question: Phrase = ""

    @field_validator("winner", mode="before")
    @classmethod
    def _in_any_case(cls, winner: object) -> object:
        return winner.strip().lower() if isinstance(winner, str) else winner


class Votes(Record):
    """Each judge's choice on one pair, or None if that judge gave no usable answer."""

    panel: Winner | None = None
    no_persona: Winner | None = None
    model: str = ""
    tokens: int = 0
    error: str = ""


class Score(Record):
    """How often a judge chose as people did.

    A tie counts as half right. `low` and `high` bound the 95% Wilson interval.
    """

    accuracy: float
    low: float
    high: float
    pairs: int
    ties: int


class Evaluation(Record):
    model: str
    pairs: int
    failed: int
    """Pairs on which a judge did not answer. They are left out of all three scores."""
    panel: Score
    no_persona: Score
    longer_text: Score
    tokens: int
