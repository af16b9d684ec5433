"""The fields that a role's memories and plans add to a card, and the requests that write them."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from cuecard.schema.base import Record, Request, Time

Text = Annotated[str, StringConstraints(strip_whitespace=True)]
RoleKind = Literal["memory", "plan", "skill"]
StepStatus = Literal["not_started", "in_progress", "done"]
PlanStatus = Literal["not_started", "in_progress", "paused", "done"]


class Memory(Record):
    tier: Literal["recent", "consolidated"] = "recent"
    inputs: list[str] = Field(default_factory=list)
    """For a consolidated memory, the recent memories that it sums up."""
    consolidation: str | None = None
    consolidated_at: Time | None = None
    """Set on a recent memory once it has been summed up. Its card is then archived."""


class Step(Record):
    id: str
    title: str
    status: StepStatus = "not_started"
    detail: str = ""
    waiting_for: str = ""
    blocked_by: str = ""
    started_at: Time | None = None
    completed_at: Time | None = None


class Plan(Record):
    status: PlanStatus = "not_started"
    steps: list[Step] = Field(default_factory=list)
    current_step_id: str | None = None
    current_step: str = ""
    next_action: str = ""
    waiting_for: str = ""
    blocked_by: str = ""
    importance: int | None = None
    urgency: int | None = None
    due_at: Time | None = None
    completed_at: Time | None = None
    archived_at: Time | None = None

    def as_shown(self) -> "Plan":
        """Return it without what held up, or was to follow, a part that is now done."""
        free = {"waiting_for": "", "blocked_by": ""}
        steps = [s.model_copy(update=free) if s.status == "done" else s for s in self.steps]
        over = free | {"next_action": "", "current_step": ""} if self.status == "done" else {}
        return self.model_copy(update={"steps": steps, **over})


class Consolidation(Record):
    """The work of summing up some of a role's recent memories."""

    id: str
    role: str
    status: Literal["requested", "completed", "superseded"] = "requested"
    trigger: Literal["auto", "manual"] = "auto"
    inputs: list[str] = Field(default_factory=list)
    revisions: dict[str, int] = Field(default_factory=dict)
    """Of the inputs, when the work was opened. One that is not named here counts as at 1."""
    outputs: list[str] = Field(default_factory=list)
    skipped: list[str] = Field(default_factory=list)
    """Inputs that changed meanwhile, and so were not marked as consolidated."""
    requested_at: Time
    completed_at: Time | None = None


class ConsolidationList(Record):
    consolidations: list[Consolidation]


class StepFields(Request):
    id: str | None = None
    title: str
    status: StepStatus = "not_started"
    detail: str = ""
    waiting_for: str = ""
    blocked_by: str = ""


class PlanFields(Request):
    """A change to a plan. Fields left out stay as they are; `steps` replaces the whole list."""

    status: PlanStatus | None = None
    steps: list[StepFields] | None = None
    step_status: dict[str, StepStatus] | None = None
    """By step id, to move steps on without repeating the list."""
    current_step_id: str | None = None
    current_step: str | None = None
    next_action: str | None = None
    waiting_for: str | None = None
    blocked_by: str | None = None
    importance: int | None = Field(None, ge=0, le=4)
    urgency: int | None = Field(None, ge=0, le=4)
    due_at: Time | None = None


class NewMemory(Request):
    title: Text
    focus: Text
    keywords: list[str]
    content: Text


class NewKnowledge(NewMemory):
    kind: RoleKind = "memory"
    content: Text = ""
    source: str | None = None
    plan: PlanFields | None = None


class KnowledgeEdit(Request):
    """A change to a role's card. Fields left out stay as they are."""

    title: Text | None = None
    focus: Text | None = None
    keywords: list[str] | None = None
    content: Text | None = None
    plan: PlanFields | None = None
    revision: int | None = None
    """The revision that the edit is based on. It is refused if the card has changed since."""


class ConsolidationResult(Request):
    memories: list[NewMemory] = Field(min_length=1, max_length=50)
