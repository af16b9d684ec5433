"""What names a card, when two cards are the same, and what a repeat adds to the first."""

import base64
import hashlib
import os
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from cuecard.schema.cards import LIST_FIELDS, Card

_FINAL_PUNCTUATION = ".!?;:,…。！？ "
_CAPITAL_FLAG = re.compile(r"-(?<![\w-]-)[a-z]*[A-Z][A-Za-z]*")


def new_id() -> str:
    """Return twelve characters with 60 random bits: unique across machines, yet short to quote."""
    return base64.b32encode(os.urandom(8))[:12].decode().lower()


def derived_id(*parts: str) -> str:
    """Return an id that is the same for the same parts, so that a second import adds nothing."""
    return base64.b32encode(_digest(*parts))[:12].decode().lower()


def fold(text: str) -> str:
    """Return the text without case, extra spacing and final punctuation. Word order is kept."""
    spaced = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    return spaced.rstrip(_FINAL_PUNCTUATION) or spaced


def fingerprint(summary: str) -> str:
    """Return the hash by which the store finds cards with a like summary."""
    return hashlib.blake2b(fold(summary).encode("utf-8", "replace"), digest_size=8).hexdigest()


def text_key(card: Card) -> str:
    """Return a key that is equal for two cards exactly when they are the same card.

    Imported cards have ids derived from it, so it must never change.
    """
    plan = card.plan.model_dump_json() if card.plan else ""
    tier = card.memory.tier if card.memory else ""
    # `git branch -d` and `git branch -D` differ only in case.
    flags = _CAPITAL_FLAG.findall(f"{card.summary} {card.detail}")
    words = (fold(card.summary), fold(card.detail))
    return _digest(card.shelf, card.kind, *words, plan, tier, *flags).hex()


def is_repeat(card: Card, other: Card) -> bool:
    """Return True if the cards are the same, but for a detail that only one of them has."""
    if not (card.detail and other.detail):
        card, other = (each.model_copy(update={"detail": ""}) for each in (card, other))
    return text_key(card) == text_key(other)


def additions(card: Card, repeat: Card, earlier: Sequence[Card] = ()) -> dict[str, Any]:
    """Return the changes that give `card` the detail, list items and flags of its repeat.

    What one of the `earlier` revisions had was removed on purpose, and does not come back.
    """
    revisions = (card, *earlier)
    changes: dict[str, Any] = {}
    for name in LIST_FIELDS:
        known = [item for revision in revisions for item in getattr(revision, name)]
        if added := [item for item in getattr(repeat, name) if item not in known]:
            changes[name] = getattr(card, name) + added
    for name in ("detail", "always", "guard"):
        if getattr(repeat, name) and not any(getattr(revision, name) for revision in revisions):
            changes[name] = getattr(repeat, name)
    return changes


def _digest(*parts: str) -> bytes:
    return hashlib.blake2b("\0".join(parts).encode("utf-8", "replace"), digest_size=10).digest()
