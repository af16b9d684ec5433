"""Runs: tasks in progress, with phases and checkpoints."""

from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field, StringConstraints

from cuecard.schema.activity import Trail
from cuecard.schema.base import Record, Request, Time

PhaseName = Literal["RESEARCH", "PLAN", "IMPLEMENT", "VALIDATE", "REVIEW", "DELIVER"]
PHASES: tuple[PhaseName, ...] = get_args(PhaseName)
Phase = Annotated[PhaseName, BeforeValidator(lambda v: v.upper() if isinstance(v, str) else v)]
RunStatus = Literal["open", "finished", "abandoned"]

Task = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
Progress = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=80),
    BeforeValidator(lambda v: str(v) if isinstance(v, int | float) else v),
]


class Checkpoint(Record):
    at: Time
    message: str
    next: str = ""
    phase: Phase = "RESEARCH"
    progress: str = ""


class Run(Record):
    id: str
    project: str
    worktree: str
    task: str
    objective: str = ""
    phase: Phase = "RESEARCH"
    progress: str = ""
    status: RunStatus = "open"
    session: str | None = None
    forked_from: list[str] = Field(default_factory=list)
    """The sessions that `session` is a fork of, which go on sharing the run."""
    last: Checkpoint | None = None
    created_at: Time
    updated_at: Time


class RunState(Record):
    """A run as callers see it. `active_run` is null when there is none."""

    active_run: str | None = None
    task: str | None = None
    phase: PhaseName | None = None
    progress: str | None = None
    last_checkpoint: str | None = None
    id: str | None = None
    next: str | None = None
    objective: str | None = None
    status: RunStatus | Literal["stale"] | None = None
    session: str | None = None
    worktree: str | None = None
    updated_at: Time | None = None
    trail: Trail | None = None
    hint: str | None = None
    """With no active run: what could be adopted, and how."""


class RunList(Record):
    runs: list[RunState]


class RunHistory(Record):
    run: RunState
    checkpoints: list[Checkpoint]


class StartRun(Request):
    task: Task
    objective: Text = ""


class SaveCheckpoint(Request):
    message: Annotated[Text, StringConstraints(min_length=1)]
    phase: Phase | None = None
    next: Text = ""
    progress: Progress = ""
    id: str | None = None
    """Needed only with no session, when several runs are open."""


class RunAction(Request):
    action: Literal["status", "adopt", "finish", "abandon"] = "status"
    id: str | None = None
    force: bool = False
