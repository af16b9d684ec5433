"""The fields that a captured error and its fix add to a card."""

from pydantic import Field

from cuecard.schema.base import Record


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
    """Since it was learned."""
    failures_in_a_row: int = 0
