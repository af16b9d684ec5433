"""Versions of a shared card. Their order comes from lineage, never from anyone's clock."""

from dataclasses import dataclass
from typing import Literal

State = Literal["shared", "withdrawn", "purged"]

LINEAGE_LENGTH = 32


@dataclass(frozen=True, slots=True)
class Version:
    card: str
    state: State
    number: int
    lineage: tuple[str, ...]
    """The digests of the last versions, ending with this one's."""

    def descends_from(self, other: "Version") -> bool:
        """True for the same version too. A purge is final: it follows whatever came before."""
        if "purged" in (self.state, other.state):
            return self.state == "purged"
        gap = self.number - other.number
        if gap < 0:
            return False
        # Lines part only when a server is restored, so a version this far ahead is taken on trust.
        if not other.lineage or gap >= len(self.lineage):
            return True
        return self.lineage[-1 - gap] == other.lineage[-1]

    def digests_since(self, ancestor: "Version") -> tuple[str, ...]:
        gap = self.number - ancestor.number
        return self.lineage[-gap:] if gap > 0 else ()

    def followed_by(self, state: State, digest: str = "") -> "Version":
        earlier = () if state == "purged" else self.lineage[1 - LINEAGE_LENGTH :]
        return Version(self.card, state, self.number + 1, (*earlier, digest or state))


def unsent(card: str) -> Version:
    """What a card's first version follows."""
    return Version(card, "shared", 0, ())


@dataclass(frozen=True, slots=True)
class Row:
    """A version as the server holds it. Only a shared one has a body."""

    version: Version
    author: str
    body: str | None = None
    position: int = 0


@dataclass(frozen=True, slots=True)
class Base:
    """The version that this machine and the server last agreed on."""

    version: Version
    local: str = ""
    """The digest of our copy of it. Masking, or a guard, can make it differ from the server's."""
    words: str = ""
    """The digest of its summary and detail. Whoever changes those becomes the author."""
    confirmed: bool = True
    """False while a server that was restored may lack it."""


@dataclass(frozen=True, slots=True)
class Commit:
    head: int = 0
    token: str = ""
