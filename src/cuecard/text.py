"""Small text helpers that several packages share."""

import string

_WORD_CHARACTERS = string.ascii_letters + string.digits
_LONGEST_WORD = 40

UNSPACED_SCRIPTS = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7a3\U00020000-\U0003134f"
)
"""The ranges, for a regex class, of the scripts that put no space between words.

They are Thai, Lao, Myanmar, Khmer, kana and Han, and Hangul, whose particles are joined to their
nouns. The text index is built with them, so a change needs a new version of the index.
"""


def head_and_tail(text: str, head: int, tail: int, *, whole_words: bool = False) -> str:
    """Return the first `head` and last `tail` characters on separate lines, or all if it fits.

    With `whole_words`, the words that the two cuts went through are left out.
    """
    if len(text) <= head + tail:
        return text
    start, end = text[:head], text[len(text) - tail :]
    if whole_words:
        start = start[:-_LONGEST_WORD] + start[-_LONGEST_WORD:].rstrip(_WORD_CHARACTERS)
        end = end.lstrip(_WORD_CHARACTERS)
    return f"{start}\n{end}"


def counted(number: int, noun: str, plural: str = "") -> str:
    """Return the number with its noun, as in "1 card" and "1,200 cards"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
