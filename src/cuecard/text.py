"""Small text helpers that several packages share."""

UNSPACED_SCRIPTS = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7a3\U00020000-\U0003134f"
)
"""The ranges, for a regex class, of the scripts that put no space between words.

They are Thai, Lao, Myanmar, Khmer, kana and Han, and Hangul, whose particles are joined to their
nouns. The text index is built with them, so a change needs a new version of the index.
"""


def head_and_tail(text: str, head: int, tail: int) -> str:
    """Return the first `head` and last `tail` characters on separate lines, or all if it fits."""
    if len(text) <= head + tail:
        return text
    return f"{text[:head]}\n{text[len(text) - tail :]}"
