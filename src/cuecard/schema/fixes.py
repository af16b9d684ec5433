"""The fields that a captured error and its fix add to a card."""

from cuecard.schema.base import Record


class Fix(Record):
    failed: str
    signature: str
    worked: str
    held_because: str = ""
    """Why it is not delivered until the user accepts it."""
    accepted: bool = False
