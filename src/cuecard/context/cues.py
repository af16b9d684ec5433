"""A moment that may call for cards."""

import math
from dataclasses import dataclass, field
from typing import Any

from cuecard.cards.checkouts import shelves_of
from cuecard.schema.activity import AgentContext, CueKind
from cuecard.schema.events import Edit, Event
from cuecard.schema.projects import Workspace
from cuecard.schema.roles import Role


@dataclass(frozen=True, slots=True)
class Cue:
    kind: CueKind
    workspace: Workspace
    text: str = ""
    """The prompt, the message, or `session_start`'s query."""
    command: str = ""
    paths: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()
    output: str = ""
    context: AgentContext | None = None
    session: str | None = None
    """Set even when no hook has reported the session, which then has no `context`."""
    role: Role | None = None
    event: Event | None = None
    lead: tuple[str, ...] = ()
    """Our own sentences for the model, which go first and are never cut."""
    api_base: str = ""
    deadline: float = math.inf
    """On `time.monotonic`. A later reply does not count as delivered."""
    host_pages: dict[str, Any] = field(default_factory=dict, compare=False)
    """What the host has loaded, by a card's source, so that it is worked out once a cue."""

    @classmethod
    def of_event(
        cls,
        kind: CueKind,
        event: Event,
        workspace: Workspace,
        context: AgentContext,
        deadline: float,
    ) -> "Cue":
        tool = event.tool
        return cls(
            kind,
            workspace,
            text=event.prompt,
            command=tool.command if tool else "",
            paths=tool.paths if tool else (),
            edits=tool.edits if tool else (),
            output=tool.output if tool and tool.kind == "shell" else "",
            context=context,
            session=event.session,
            event=event,
            deadline=deadline,
        )

    @property
    def shelves(self) -> tuple[str, ...]:
        """Return the shelves that learnings come from."""
        return shelves_of(self.workspace)


def kind_of(event: Event) -> CueKind | None:
    """Return the kind of cue that an event is, or None if it calls for no cards."""
    tool = event.tool
    if event.moment in ("session_start", "subagent_start"):
        return "session_start"
    if event.moment == "prompt":
        return "prompt"
    if tool is None:
        return None
    if tool.kind != "shell":
        return "file" if tool.paths else "output"
    if event.moment == "before_tool":
        return "command"
    return "error" if tool.judgement.outcome == "failed" else "output"
