"""Scanning and searching the hosts' transcripts of past sessions."""

from pydantic import Field

from cuecard.schema.base import Record, Request, Time
from cuecard.schema.exchange import Remark


class HistorySettings(Request):
    follow: bool = True
    """Whether new sessions join a history that the user has agreed to."""


class ScanHistory(Request):
    folders: dict[str, str]
    """Each host's folder, such as `~/.claude`, as an absolute path."""
    all: bool = False
    also: list[str] = Field(default_factory=list)
    """Folders that are gone, whose sessions belong to this project."""
    ticket: str = ""
    """Any name by which the caller will watch or stop this scan."""


class Survey(Record):
    """What a scan would read."""

    sessions: int
    hosts: dict[str, int]
    agreed: bool


class ScanProgress(Record):
    running: bool = False
    share: float = 0
    sessions: int = 0


class Lesson(Record):
    id: str
    summary: str
    sessions: int = 0
    """For a stated rule, in how many sessions it was said."""


class Scanned(Record):
    sessions: int = 0
    """How many sessions had something new."""
    unchanged: int = 0
    turns: int = 0
    hosts: dict[str, int] = Field(default_factory=dict)
    skipped: list[Remark] = Field(default_factory=list)
    cards: int = 0
    """How many cards were made: `fixes` and `drafts` together."""
    fixes: list[Lesson] = Field(default_factory=list)
    drafts: list[Lesson] = Field(default_factory=list)
    corrections: int = 0
    """What this project's user said that may be a rule, and needs an agent to word it."""
    commands: list[str] = Field(default_factory=list)
    """What the briefing now says about this project's commands."""


class SearchHistory(Request):
    query: str = Field("", max_length=10_000)
    file: str = Field("", max_length=4096)
    """Only turns that changed this file, or a file in this folder."""
    limit: int = Field(5, ge=1, le=1000)


class PastTurn(Record):
    """The turn of one session that best fits a search."""

    session: str
    host: str
    at: Time
    request: str
    answer: str
    files: list[str]
    resume: str
    """The command that resumes the session. Empty if its transcript is gone."""


class HistoryResults(Record):
    results: list[PastTurn]
    note: str = ""
    """Why there are none, and which of the query's words no session has."""


class HistoryForgotten(Record):
    sessions: int
    drafts: int
    fixes: int
