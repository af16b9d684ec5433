"""What a trigger's reaction is about, in a form that tells whether that text has changed."""

import hashlib

from pydantic import Field

from cuecard.schema.base import Record
from cuecard.schema.reactions import Trigger


class Subject(Record):
    trigger: Trigger
    place: str = ""
    """The file, from the project's root. Empty for a commit or a pull request."""
    path: str = ""
    stamp: str = ""
    """The file's state when its text was last known to be there."""
    pieces: list[str] = Field(default_factory=list)
    """Digests."""


def digest(text: str) -> str:
    """The same for text that was only wrapped anew."""
    return hashlib.sha256(" ".join(text.split()).encode("utf-8", "replace")).hexdigest()[:20]
