"""The manager's state, settings and totals, as callers see them."""

from typing import Any

from pydantic import Field

from cuecard.schema.activity import Day, Session
from cuecard.schema.base import Record, Request, Time
from cuecard.schema.capture import CaptureStats
from cuecard.schema.reactions import Spending
from cuecard.schema.recall import Embeddings
from cuecard.schema.runs import RunState


class ManagerStatus(Record):
    running: bool
    responding: bool = False
    pid: int | None = None
    version: str | None = None
    socket: str | None = None
    url: str | None = None
    rabi_url: str | None = None
    home: str = ""
    embeddings: Embeddings = Field(default_factory=Embeddings)


class Finding(Record):
    name: str
    ok: bool
    detail: str
    advisory: bool = False
    """It is off by choice, or settles with normal use, so it does not fail the whole report."""


class Diagnosis(Record):
    checks: list[Finding]
    hosts_fired: dict[str, Time] | None = None
    """When each host last sent an event. None if the manager could not be asked."""


class Setting(Record):
    key: str
    value: Any
    overridden: bool = False
    """In a list: the project has a value of its own."""


class SettingList(Record):
    settings: list[Setting]


class SetSetting(Request):
    value: Any
    project: bool = False


class CardId(Record):
    id: str


class UsedCard(Record):
    id: str
    summary: str
    deliveries: int
    helpful: int = 0
    unhelpful: int = 0


class Overview(Record):
    """One project at a glance."""

    project: str
    name: str
    root: str
    paused: bool
    cards: int
    rules: int
    guards: int
    to_review: int
    last_session: Session | None = None
    last_delivery_at: Time | None = None
    run: RunState
    sharing: list[Finding] = Field(default_factory=list)
    """The shared folders, and the team's server."""


class Stats(Record):
    """One project's totals. Tokens are estimated at four bytes each."""

    cards: int
    drafts: int
    cues: int
    deliveries: int
    cards_delivered: int
    tokens: int
    days: list[Day]
    reactions: Spending = Field(default_factory=Spending)
    capture: CaptureStats = Field(default_factory=CaptureStats)
    most_used: list[UsedCard] = Field(default_factory=list)
    """The cards that were called helpful, and then those delivered most often."""


class Backup(Record):
    path: str
    cards: int
