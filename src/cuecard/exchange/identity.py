"""Derives the ids and keys by which an import recognises a card that is stored already."""

import base64
import hashlib
import re
from typing import Any

from cuecard.cards.identity import fold
from cuecard.schema.cards import Card

# What a card says and does, as against where it is, who wrote it and how it was used.
SUBSTANCE = (
    *("summary", "detail", "type", "impact", "tags", "status", "expires_at"),
    *("on_command", "on_file", "on_error", "checks", "guard", "supersedes", "superseded_by"),
    *("focus", "keywords", "memory", "plan"),
)
_CAPITAL_FLAG = re.compile(r"-(?<![\w-]-)[a-z]*[A-Z][A-Za-z]*")


def is_id(text: str) -> bool:
    return re.fullmatch(r"[A-Za-z0-9_-]{1,120}", text) is not None


def derived_id(*parts: str) -> str:
    """Return an id that depends only on `parts`, so that a second import adds nothing."""
    return base64.b32encode(_digest(*parts))[:12].decode().lower()


def text_key(card: Card) -> str:
    """Return a key that is equal for exact duplicates. A plan's text includes its steps."""
    plan = card.plan.model_dump_json() if card.plan else ""
    tier = card.memory.tier if card.memory else ""
    # `git branch -d` and `git branch -D` differ only in case.
    flags = _CAPITAL_FLAG.findall(f"{card.summary} {card.detail}")
    words = (fold(card.summary), fold(card.detail))
    return _digest(card.shelf, card.kind, *words, plan, tier, *flags).hex()


def substance(card: Card) -> dict[str, Any]:
    return {name: getattr(card, name) for name in SUBSTANCE}


def _digest(*parts: str) -> bytes:
    return hashlib.blake2b("\0".join(parts).encode("utf-8", "replace"), digest_size=10).digest()
