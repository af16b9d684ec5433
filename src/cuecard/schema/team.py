"""Sharing cards with a team: the requests, and the state that callers see."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from cuecard.schema.base import Record, Request, Time

URL_VARIABLE = "CUECARD_TEAM_URL"
NAME_VARIABLE = "CUECARD_TEAM_NAME"
CONFLICT_SOURCE = "a concurrent edit in the team"
"""The `source` of a draft that holds the losing side of a conflict."""

_ONE_LINE = r"^[^\p{Cc}]+$"
Author = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80, pattern=_ONE_LINE)
]
SharedName = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500, pattern=_ONE_LINE)
]
Url = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]

TeamState = Literal["not_configured", "ok", "syncing", "read_only", "paused", "offline", "failing"]


class Connect(Request):
    url: Url = Field(repr=False)
    author: Author
    project: SharedName | None = None
    """The project's name on the server. Without it, the repository gives the name."""


class Sync(Request):
    url: Url | None = Field(None, repr=False)
    """The caller's `CUECARD_TEAM_URL`, for a manager that was started without it."""


class ShareRole(Request):
    role: str
    replace_persona: bool = False


class SkippedCard(Record):
    id: str
    reason: str


class TeamStatus(Record):
    """The state of one project's sharing, and of the roles shared through its server."""

    status: TeamState = "not_configured"
    detail: str = ""
    """One line on the state; for a failure, its cause and the next step."""
    server: str | None = None
    """Never holds a password."""
    project: str | None = None
    """The project's name on the server."""
    author: str | None = None
    roles: list[str] = Field(default_factory=list)
    read_only: bool = False
    shared: int = 0
    """Cards that this machine and the server both hold."""
    pushed: int = 0
    pulled: int = 0
    """Totals, except from `connect` and `sync`, which count from the last call of either."""
    pending: int = 0
    """Changes that wait to be sent."""
    conflicts: int = 0
    """Drafts in `review` that hold the losing side of a concurrent edit."""
    skipped: list[SkippedCard] = Field(default_factory=list)
    """The first of the team's cards that this machine cannot take."""
    consecutive_failures: int = 0
    last_sync_at: Time | None = None

    @property
    def degraded(self) -> bool:
        return self.status in ("offline", "failing")
