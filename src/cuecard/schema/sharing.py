"""The request and the report of `share`."""

from typing import Literal

from pydantic import Field

from cuecard.schema.base import Record, Request
from cuecard.schema.cards import Similar
from cuecard.schema.exchange import Remark

ShareScope = Literal["project", "user"]


class ShareFolder(Request):
    folder: str | None = None
    """Absolute. Without it, the folder that is shared already, or else `.cuecard`."""
    scope: ShareScope = "project"
    dry_run: bool = False


class Shared(Record):
    folder: str | None
    """None if nothing is shared."""
    scope: ShareScope
    on: bool = False
    files: int = 0
    """The card files in the folder."""
    guards: int = 0
    """How many of those files can stop a command or an edit."""
    first_guards: list[Similar] = Field(default_factory=list)
    quoting: list[str] = Field(default_factory=list)
    """The ids of the cards whose files hold a sentence that the user typed to an agent."""
    kept_back: int = 0
    """The drafts, unaccepted fixes and personal rules, which have no file."""
    in_pages: int = 0
    """The cards that have no file because a page of the repository, such as AGENTS.md, has them."""
    written: int = 0
    taken: int = 0
    """Cards that the folder added, changed or retired."""
    conflicts: int = 0
    skipped: list[Remark] = Field(default_factory=list)
