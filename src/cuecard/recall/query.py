"""The query that recall takes, and the ranking that it returns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from cuecard.schema.cards import Card

CueKind = Literal["search", "prompt", "command", "error"]
Sensitivity = Literal["quiet", "balanced", "eager"]


@dataclass(frozen=True, slots=True)
class Query:
    shelves: Sequence[str]
    text: str
    """For an error, the output."""
    cue: CueKind
    command: str = ""
    """For an error, the command that failed."""
    limit: int = 10
    sensitivity: Sensitivity = "balanced"
    exclude: Collection[str] = ()
    """Cards already seen. They still compete, but are not returned and take up no place."""
    patient: bool = False
    """Wait a moment for a model that is still loading. Never for a hook."""


@dataclass(frozen=True, slots=True)
class Hit:
    card: Card
    score: float
    confidence: float
    """From 0 to 1. A `balanced` gate passes what is above one half."""
    confident: bool

    @property
    def id(self) -> str:
        return self.card.id


@dataclass(frozen=True, slots=True)
class Ranking:
    hits: list[Hit]
    """Best first. Unless it is a search, at most three near misses follow the confident."""
    matched: int
    """How many there would be without the limit, near misses apart."""
    degraded: str = ""
