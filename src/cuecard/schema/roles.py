"""Roles, their bindings and their settings."""

import os
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, StringConstraints, field_validator, model_validator

from cuecard.schema.base import Record, Request, Time
from cuecard.schema.cards import Card, Kind, Origin
from cuecard.schema.knowledge import Consolidation

RoleCue = Literal["session_start", "prompt", "before_tool", "after_tool", "message"]
Persona = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=64_000)]
Hours = Annotated[float, Field(ge=0, le=1_000_000)]
Length = Annotated[int, Field(ge=1, le=64_000)]


class Limits(Request):
    """What one write may hold. Lengths are in code points."""

    title: int = Field(80, ge=1, le=2000)
    focus: Length = 80
    keywords: Length = 24
    keyword: Length = 32
    source: Length = 240
    memory_content: Length = 4000
    memory_text: Length = 4600
    skill_text: Length = 12_000
    plan_text: Length = 12_000
    steps: Length = 100
    step_title: Length = 120
    step_detail: Length = 600
    current_step: Length = 1200
    next_action: Length = 600
    waiting_for: Length = 300
    blocked_by: Length = 600


class RolePolicy(Request):
    cues: list[RoleCue] = Field(default_factory=lambda: list(get_args(RoleCue)))
    required_reads: int = Field(3, ge=1, le=12)
    persona_chars: int = Field(1600, ge=800, le=6000)
    input_chars: int = Field(12_000, ge=1000, le=200_000)
    output_chars: int = Field(18_000, ge=1000, le=200_000)
    edit_hours: Hours = 24
    eligible_hours: Hours = 24
    due_hours: Hours = 72
    unattended_hours: Hours = 168
    """After this long the manager finishes a consolidation itself. 0 is never."""
    archive_hours: Hours = 72
    limits: Limits = Field(default_factory=Limits)


class RoleSettings(RolePolicy):
    dir: str = ""
    overrides: dict[str, RolePolicy] = Field(default_factory=dict)
    """By role. What an override leaves out is as for all roles."""

    def of(self, role: str) -> RolePolicy:
        return self.overrides.get(role, self)

    @field_validator("dir")
    @classmethod
    def _is_absolute(cls, folder: str) -> str:
        if "\0" in folder or (folder and not os.path.isabs(os.path.expanduser(folder))):
            raise ValueError("it must be an absolute path")
        return folder

    @model_validator(mode="before")
    @classmethod
    def _inherit(cls, data: Any) -> Any:
        if not isinstance(data, dict) or not isinstance(data.get("overrides"), dict):
            return data
        shared = {name: value for name, value in data.items() if name in RolePolicy.model_fields}
        overrides = {role: _overlaid(shared, own) for role, own in data["overrides"].items()}
        return data | {"overrides": overrides}


def _overlaid(shared: Any, own: Any) -> Any:
    if not isinstance(shared, dict) or not isinstance(own, dict):
        return own
    return shared | {name: _overlaid(shared.get(name), value) for name, value in own.items()}


class Role(Record):
    id: str
    persona: str = ""
    origin: Origin = "user"
    proposed_persona: str | None = None
    """An agent's change, which waits for the user."""
    folder: str | None = None
    """Set for a role that is kept by hand under `roles.dir`."""
    problems: list[str] = Field(default_factory=list)
    """Files of that folder that could not be read."""
    revision: int = 1
    updated_at: Time


class RoleList(Record):
    roles: list[Role]
    problems: list[str] = Field(default_factory=list)


class AddRole(Request):
    id: str
    persona: Persona


class EditRole(Request):
    persona: Persona | None = None
    proposal: Literal["accept", "reject"] | None = None
    revision: int | None = None


class RemovedRole(Record):
    id: str
    cards_kept: int
    cards_erased: int
    sessions_unbound: int


class Binding(Record):
    session: str
    role: str | None = None
    created_at: Time | None = None
    updated_at: Time | None = None
    unread: list[str] = Field(default_factory=list)
    """Required reads that the session has not fetched."""


class Bind(Request):
    session: str
    role: str


class Deliver(Request):
    message: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class RequiredRead(Record):
    id: str
    kind: Kind
    title: str
    focus: str
    path: str
    reason: str
    score: float | None
    whole: bool
    """The text already holds all of it."""


class Packet(Record):
    role: str
    text: str
    required_reads: list[RequiredRead]
    api_base: str


class ConsolidationWork(Record):
    consolidation: Consolidation
    inputs: list[Card]
    outputs: list[Card]
