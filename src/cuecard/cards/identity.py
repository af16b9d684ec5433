"""What names a card, when two cards are the same, and what a repeat adds to the first."""

import base64
import hashlib
import os
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from cuecard.masking import MASK
from cuecard.schema.cards import LIST_FIELDS, Card

_FINAL_PUNCTUATION = ".!?;:,…。！？ "
_CAPITAL_FLAG = re.compile(r"-(?<![\w-]-)[a-z]*[A-Z][A-Za-z]*")
_CODE_OR_WORD = re.compile(r"`[^`]+`|[^\s`]+")
_OPENING = "\"'(“‘«„¿¡"
_CLOSING = "\"')”’».,;:!?…。，！？"
_PROSE = re.compile(r"\w+(?:[-'’，。、：]\w+)*")
# `userId`, `MM` in a date's format, and a lone letter, such as a key to press.
_CASE_MATTERS = re.compile(r"_|\b[a-z]+[A-Z]|(?i:\b([a-z])\1+\b|(?<![\w'’])[b-hj-z](?![\w'’]))")
_BEFORE_A_METHOD = re.compile(
    r"call(?:s|ing)?|invoke|uses?|using|prefer|with|via|of|than|method|macro|through"
)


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


def id_key(card: Card) -> str:
    """Return the key that an imported card's id is derived from, which must never change.

    Cards that differ only in the case or the last sign of some code share it.
    """
    plan = card.plan.model_dump_json() if card.plan else ""
    tier = card.memory.tier if card.memory else ""
    flags = _CAPITAL_FLAG.findall(f"{card.summary} {card.detail}")
    words = (fold(card.summary), fold(card.detail))
    return _digest(card.shelf, card.kind, *words, plan, tier, *flags).hex()


def text_key(card: Card) -> str:
    """Return a key that is equal for two cards exactly when they say the same.

    Case, spacing and final punctuation count in code, as in `%y` or `save!`, but not in prose.
    """
    return _digest(id_key(card), *_code_in(card.summary), "", *_code_in(card.detail)).hex()


def has_mask(card: Card) -> bool:
    """Return True if a part of the card's text is hidden, so that it equals no other card's."""
    return MASK in card.summary or MASK in card.detail


def is_repeat(card: Card, other: Card) -> bool:
    """Return True if the cards are the same, but for a detail that only one of them has."""
    if not (card.detail and other.detail):
        card, other = (each.model_copy(update={"detail": ""}) for each in (card, other))
    return not has_mask(card) and text_key(card) == text_key(other)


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


@lru_cache(maxsize=4)  # An import compares one text several times in a row.
def _code_in(text: str) -> tuple[str, ...]:
    """Return, exactly as they are written, the words of a text that are no prose."""
    words = _CODE_OR_WORD.findall(unicodedata.normalize("NFC", text))
    bare = [word.lstrip(_OPENING).rstrip(_CLOSING) for word in words]
    code = []
    for number, (word, core) in enumerate(zip(words, bare, strict=True)):
        if word.isascii() and word.isalpha() and word.islower() and word[0] != word[-1]:
            continue  # Most words are plain, and need none of the slower tests.
        follows_code = number > 0 and words[number - 1].endswith("`")
        if word.startswith("`") or not (core or follows_code):
            code.append(word)
        elif core and (not _PROSE.fullmatch(core) or _CASE_MATTERS.search(core)):
            code.append(word.removesuffix(".") if word.endswith(f"{core}.") else word)
    if words and words[-1] in (f"{bare[-1]}{sign}" for sign in ("!", "?", "!.", "?.")):
        earlier = [word.casefold() for word in bare[:-1]]
        if bare[-1].casefold() in earlier or _BEFORE_A_METHOD.fullmatch("".join(earlier[-1:])):
            code.append(words[-1].removesuffix("."))
    return tuple(code)


def _digest(*parts: str) -> bytes:
    return hashlib.blake2b("\0".join(parts).encode("utf-8", "replace"), digest_size=10).digest()
