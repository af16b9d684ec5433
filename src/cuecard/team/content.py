"""What crosses between machines: the shared fields of a card, and its versions.

Versions are ordered by their lineage, never by anyone's clock.
"""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from cuecard.cards.authoring import is_unshared, validate
from cuecard.cards.store import masked, validated
from cuecard.errors import InvalidError
from cuecard.roles.folder import is_mirrored
from cuecard.schema.cards import Card, Mark, fields_marked

State = Literal["shared", "withdrawn", "purged"]

LINEAGE_LENGTH = 32

WORDS = fields_marked(Mark.WORDS)
FIELDS = fields_marked(Mark.SYNCED)
_DIGESTED = set(FIELDS)
_SENT = {*FIELDS, "created_at", "updated_at"}
_AUTHOR_CHARS = 80


@dataclass(frozen=True, slots=True)
class Version:
    card: str
    state: State
    number: int
    lineage: tuple[str, ...]
    """The digests of the last versions, ending with this one's."""

    def descends_from(self, other: "Version") -> bool:
        """Return True if this version is `other` or follows it. A purge follows every version."""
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
    """Return the empty version that a card's first one follows."""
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
    """One write to a shelf on the server. Its random token reveals a restored server."""

    head: int = 0
    token: str = ""


class ServerRewoundError(Exception):
    """The server lacks a commit that it once had: it was restored, or replaced."""


def is_private(card: Card) -> bool:
    """Return True if the card stays on this machine, even on a shelf that is shared."""
    return is_unshared(card) or is_mirrored(card)


def digest(card: Card) -> str:
    return _short_hash(card.model_dump_json(include=_DIGESTED, exclude_defaults=True))


def words_digest(card: Card) -> str:
    return _short_hash(f"{card.summary}\0{card.detail}")


def shared_fields(card: Card) -> dict[str, Any]:
    return {name: getattr(card, name) for name in FIELDS}


def body_of(card: Card) -> str:
    return card.model_dump_json(include=_SENT, exclude_defaults=True)


def parse(row: Row, shelf: str, now: datetime) -> Card:
    """Return the row as a teammate's card on `shelf`. Raises `InvalidError` if it is unfit."""
    try:
        return _card_from(json.loads(row.body or ""), row, shelf, now)
    except (ValueError, OverflowError, RecursionError):
        raise InvalidError(
            "It is not valid JSON, or holds an impossible date or character."
        ) from None


def _card_from(given: object, row: Row, shelf: str, now: datetime) -> Card:
    if not isinstance(given, dict):
        raise InvalidError("It is not a JSON object.")
    scope, _, owner = shelf.partition(":")
    author = "".join(filter(str.isprintable, row.author))[:_AUTHOR_CHARS].strip() or "unknown"
    card = validated(
        {name: value for name, value in given.items() if name in _SENT}
        | {"id": row.version.card, "scope": scope, scope: owner}
        | {"origin": "teammate", "author": author}
    )
    if is_private(card):
        raise InvalidError("It is a draft or a skill's file, and those are not shared.")
    validate(card)
    if max(card.created_at, card.updated_at) > now:
        # A clock that runs ahead would keep its cards at the top of every briefing.
        times = {"created_at": min(card.created_at, now), "updated_at": min(card.updated_at, now)}
        card = card.model_copy(update=times)
    return masked(card)


def _short_hash(text: str) -> str:
    return hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=8).hexdigest()
