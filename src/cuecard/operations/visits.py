"""Who is asking: a hook's visit, or a caller of any other door."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from cuecard.schema.activity import AgentContext
from cuecard.schema.events import Event, Reply
from cuecard.schema.projects import Workspace
from cuecard.schema.settings import Settings


@dataclass(frozen=True, slots=True)
class Caller:
    origin: Literal["user", "agent"] = "user"
    cwd: str | None = None
    session: str | None = None
    agent: str = ""
    shelves: tuple[str, ...] = ()
    """Set for the holder of a delivered message's token, which sees these and has no session."""


@dataclass(frozen=True, slots=True)
class Visit:
    """One hook event of a project that is not paused, after duplicates have been dropped."""

    event: Event
    workspace: Workspace
    settings: Settings
    context: AgentContext
    deadline: float


Observer = Callable[[Visit], Reply | None]
"""Sees every visit before the engine does. The `context` of its reply leads the engine's text."""
