"""The fields that a role's memories and plans add to a card."""

from typing import Literal

from pydantic import Field

from cuecard.schema.base import Record, Time


class Memory(Record):
    tier: Literal["recent", "consolidated"] = "recent"
    inputs: list[str] = Field(default_factory=list)
    """For a consolidated memory, the recent memories that it sums up."""
    consolidation: str | None = None
    consolidated_at: Time | None = None


class Step(Record):
    id: str
    title: str
    status: Literal["not_started", "in_progress", "done"] = "not_started"
    detail: str = ""
    waiting_for: str = ""
    blocked_by: str = ""
    started_at: Time | None = None
    completed_at: Time | None = None


class Plan(Record):
    status: Literal["not_started", "in_progress", "paused", "done"] = "not_started"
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
