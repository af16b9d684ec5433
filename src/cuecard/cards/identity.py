"""What names a card, and what makes two cards the same."""

import base64
import hashlib
import os
import re
import unicodedata

_FINAL_PUNCTUATION = ".!?;:,…。！？ "
_FLAG = re.compile(r"(?<![\w-])-[A-Za-z]+")


def new_id() -> str:
    """Twelve characters holding 60 random bits: unique across machines, yet short to quote."""
    return base64.b32encode(os.urandom(8))[:12].decode().lower()


def fold(text: str) -> str:
    """Drops case, spacing and final punctuation, and nothing else: word order carries meaning."""
    spaced = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    return spaced.rstrip(_FINAL_PUNCTUATION) or spaced


def differ_in_a_flag(one: str, other: str) -> bool:
    """Whether a flag, and no other word, changed its case: `git branch -d` is not `-D`."""
    if _FLAG.findall(one) == _FLAG.findall(other):
        return False
    words, others = (re.findall(r"\w+", _FLAG.sub("", text)[1:]) for text in (one, other))
    return words == others


def fingerprint(summary: str) -> str:
    return hashlib.blake2b(fold(summary).encode("utf-8", "replace"), digest_size=8).hexdigest()
