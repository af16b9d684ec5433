"""Which cards, and which of their fields, cross between machines."""

import hashlib
import json
from datetime import datetime
from typing import Any

from cuecard.cards.authoring import validate
from cuecard.cards.privacy import is_unshared
from cuecard.cards.store import masked, validated
from cuecard.errors import InvalidError
from cuecard.roles.mirror import is_mirrored
from cuecard.schema.cards import Card
from cuecard.team.versions import Row

WORDS = ("summary", "detail")
# Scope, origin and `guard` are for each machine to decide. A captured fix's evidence and an
# import's path describe one machine, and `supersedes` could name a card that is not the team's.
FIELDS = (
    *WORDS,
    *("kind", "type", "impact", "tags", "status", "superseded_by", "expires_at"),
    *("on_command", "on_file", "on_error", "checks", "focus", "keywords", "memory", "plan"),
)
_DIGESTED = set(FIELDS)
_SENT = {*FIELDS, "created_at", "updated_at"}
_AUTHOR_CHARS = 80


def is_private(card: Card) -> bool:
    """Whether the card stays on this machine, even on a shelf that is shared."""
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
    """A teammate's card, made fit for `shelf`. Raises `InvalidError` if it cannot be."""
    try:
        return _fitted(json.loads(row.body or ""), row, shelf, now)
    except (ValueError, OverflowError, RecursionError):
        raise InvalidError(
            "It is not valid JSON, or holds an impossible date or character."
        ) from None


def _fitted(given: object, row: Row, shelf: str, now: datetime) -> Card:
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
