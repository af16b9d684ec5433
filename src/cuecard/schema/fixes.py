"""The fields that a captured error and its fix add to a card, and the evidence behind them."""

from typing import Literal

from pydantic import Field

from cuecard.schema.base import Record, Time

FixState = Literal["new", "proven", "held", "failed", "faded"]
UseResult = Literal["worked", "failed", "unclear", "unused"]
"""`unclear`: it was followed, but another error came, or the code was edited too."""

_SESSIONS_TO_FADE = 5
"""For each session in which the fix worked."""
_MOST_SESSIONS_TO_FADE = 20


class Use(Record):
    """What became of a fix in one session."""

    session: str
    at: Time
    result: UseResult
    delivered: bool = False
    """Cuecard gave it to the session. Otherwise the agent found the way by itself."""
    saved: int = 0
    """An estimate of the failed commands that the delivery spared the agent."""
    from_history: bool = False
    launcher: str = ""
    """How the command that passed was launched."""


class Fix(Record):
    failed: str
    signature: str
    worked: str
    """The set-up commands, then the command that passed."""
    setup: list[str] = Field(default_factory=list)
    added: list[str] = Field(default_factory=list)
    """The words that the command which passed had, and the one which failed had not."""
    evidence: str = ""
    held_because: str = ""
    """Why it is not delivered until the user accepts it."""
    accepted: bool = False
    times_worked: int = 0
    """In how many sessions it has worked since the first."""
    failures_in_a_row: int = 0
    way: list[str] = Field(default_factory=list)
    """What a later command must do to count as following it."""
    fails_as: str = ""
    works_as: str = ""
    """How the two commands were launched, without their arguments."""
    failed_tries: int = 0
    """How many more commands failed before the way was first found."""
    uses: list[Use] = Field(default_factory=list)
    """The latest sessions, oldest first."""

    @property
    def sessions_worked(self) -> int:
        return self.times_worked + 1

    @property
    def sessions_failed(self) -> int:
        return sum(use.result == "failed" for use in self.uses)

    @property
    def balance(self) -> int:
        """The sessions in which it worked, less those in which it failed."""
        return self.sessions_worked - self.sessions_failed

    @property
    def is_another_launch(self) -> bool:
        """Whether all that it changes is how the command is launched."""
        return self.works_as != self.fails_as and not self.setup

    @property
    def is_quoting(self) -> bool:
        return self.way == ["quoted"]

    @property
    def state(self) -> FixState:
        """Only a new or a proven fix is delivered, unless the user has accepted it."""
        if self.held_because and not self.accepted:
            return "held"
        if self.failures_in_a_row:
            return "failed"
        sessions = min(_SESSIONS_TO_FADE * self.sessions_worked, _MOST_SESSIONS_TO_FADE)
        if [use.result for use in self.uses[-sessions:]] == ["unused"] * sessions:
            return "faded"
        return "proven" if self.times_worked else "new"


class JobRun(Record):
    """How one form of a command ended in one session."""

    form: str
    session: str
    at: Time
    passes: int
    failures: int
    error: str = ""
    """The last failure's line. Empty if tests of the code failed, or no line said why."""


class Followed(Record):
    """A fix that agents were given and then used."""

    id: str
    summary: str
    delivered: int
    followed: int
    worked: int
    failures_saved: int
