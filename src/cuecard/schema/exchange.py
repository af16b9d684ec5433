"""Requests and reports of `import` and `export`."""

from typing import Literal

from pydantic import Field

from cuecard.schema.base import Record, Request
from cuecard.schema.cards import CardId
from cuecard.schema.runs import Checkpoint, Run

DateOrder = Literal["day-first", "month-first"]
ExportFormat = Literal["jsonl", "markdown", "instructions"]


class Import(Request):
    path: str
    """Absolute, on the manager's machine."""
    format: str | None = None
    dry_run: bool = False
    dates: DateOrder | None = None
    """How to read a date such as 01/02/2026."""
    source_project: str | None = None
    """For a source that holds several projects: its name for this one."""
    ticket: str = Field(default="", max_length=80)
    """Any name, by which the caller may watch or stop the import."""


class Remark(Record):
    where: str
    reason: str


class Imported(Record):
    format: str
    dry_run: bool = False
    imported: int = 0
    merged: int = 0
    """Cards that were here already, under their id or as an exact duplicate."""
    updated: int = 0
    retired: int = 0
    """Rules that their instruction file no longer has."""
    drafts: int = 0
    """Cards and changes that wait for the user."""
    roles: int = 0
    runs: int = 0
    skipped: list[Remark] = Field(default_factory=list)
    notes: list[Remark] = Field(default_factory=list)
    """What came in, but not quite as the source had it."""
    sample: list[str] = Field(default_factory=list)
    """The summaries of the first few new cards."""


class UndoImport(Request):
    path: str | None = None
    """Absolute. Without it, the last import of any path is meant."""
    dry_run: bool = False


class ImportUndone(Record):
    path: str
    dry_run: bool = False
    removed: int = 0
    """Cards that the import had added."""
    retired: int = 0
    """Added cards that a team has got, and which are therefore retired instead."""
    restored: int = 0
    """Cards that the import had changed or retired."""
    roles: int = 0
    runs: int = 0
    kept: list[Remark] = Field(default_factory=list)


class ImportProgress(Record):
    running: bool = False
    items: int = 0
    share: float = 0


class Export(Request):
    path: str
    format: ExportFormat | None = None
    all: bool = False


class Exported(Record):
    exported: int
    roles: int = 0
    runs: int = 0
    path: str
    format: ExportFormat
    notes: list[Remark] = Field(default_factory=list)


class ExportedRun(Run):
    checkpoints: list[Checkpoint] = Field(default_factory=list)


class ExportedProject(Record):
    id: CardId
    name: str
    origin: str | None = None
    places: list[str] = Field(default_factory=list)
    here: bool = False
    """The export was made in this one."""


class ExportedProjects(Record):
    projects: list[ExportedProject]


class KnownSource(Record):
    """Memory of another tool that was found at its usual place."""

    format: str
    label: str
    path: str
