"""Finds whole words and phrases in a text, whatever their case."""

import re
import unicodedata

# Scripts that put no space between words, or glue particles to them: any place is a boundary.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\uf900-\ufaff\U00020000-\U0003ffff"
)
# `\w` lacks the vowel signs of Indic scripts.
_LETTER = f"(?:[^\\W_{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"
_WORDS = re.compile(f"{_LETTER}+|[{_UNSPACED}]")
_TWO_LETTERS = re.compile(_LETTER * 2)
_ASCII_WORDS = bytes(byte if chr(byte).isalnum() and byte < 128 else 32 for byte in range(256))


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def words_of(text: str) -> list[str]:
    """Return the words of a text that `folded` has prepared."""
    if text.isascii():
        return text.encode().translate(_ASCII_WORDS).decode().split()
    return _WORDS.findall(text)


def occurs(phrase: str, text: str, joiners: str = "") -> bool:
    """Return True if `phrase` stands in `text` as whole words.

    Both must be `folded`. `joiners` are signs that also count as part of a word.
    """
    start = text.find(phrase)
    while start >= 0:
        end = start + len(phrase)
        if _is_boundary(text, start, joiners) and _is_boundary(text, end, joiners):
            return True
        start = text.find(phrase, start + 1)
    return False


def _is_boundary(text: str, place: int, joiners: str) -> bool:
    if not 0 < place < len(text):
        return True
    if text[place - 1] in joiners or text[place] in joiners:
        return False
    return not _TWO_LETTERS.match(text, place - 1)
