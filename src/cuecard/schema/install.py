"""What `init`, `uninstall` and `doctor` report."""

from typing import Literal

from pydantic import Field

from cuecard.schema.base import Record
from cuecard.schema.manager import Finding

Mode = Literal["auto", "manual-suggest"]


class WiredHost(Record):
    name: str
    title: str
    mode: Mode
    files: list[str]
    changed: list[str]
    """The files that this run wrote or, in a dry run, would write."""
    steps: list[str]
    """What is left for the user to do."""
    commands: list[str] = Field(default_factory=list)
    """What the user can type in the host."""
    command_files: list[str] = Field(default_factory=list)


class Installation(Record):
    hosts: list[WiredHost]
    dry_run: bool
    errors: list[str]
    """One line for each host that was left alone."""
    notes: list[str] = Field(default_factory=list)


class Removal(Record):
    files: list[str]
    errors: list[str]
    purged: bool = False


class DoctorFinding(Finding):
    """A finding on a host, or one of the manager's own."""


class DoctorReport(Record):
    ok: bool
    checks: list[DoctorFinding]


class Plugin(Record):
    name: str
    path: str
    install: list[list[str]]
    """The host's commands that install it."""


class Plugins(Record):
    folder: str
    plugins: list[Plugin]
