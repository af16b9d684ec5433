"""Turns text as developers write it into the terms that are indexed and looked up."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import Stemmer

from cuecard.recall.words import STOP_WORDS

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul, whose
# particles are joined to their nouns.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7a3\U00020000-\U0003134f"
)
_UNSPACED_RUN = re.compile(f"([{_UNSPACED}]+)")
# `\w` lacks the vowel signs of Indic scripts.
_WORD = re.compile(r"((?<![\w-])--?(?=[a-zA-Z]))?([\w\u0900-\u0963\u0970-\u0dff]+)(\+\+|#(?!\w))?")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_JOINED = re.compile(r"[^\W_]+(?:[.-][^\W_]+)+")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u0652]")
_NEGATION = re.compile(r"(?<=[nN])'(?=[tT]\b)")
_CLITIC = re.compile(r"(?<=\w)'(?:s|re|ve|ll|d|m)\b")
_PLAIN = re.sub(rb"[^a-z\n]", b" ", bytes(range(256)).lower())
_LONGEST_TERM = 48
_LONGEST_CACHED = 80


def terms_of(text: str) -> list[str]:
    """Return a text's terms in order, with repeats.

    A term holds only letters, digits and `+#-.`.
    """
    found: list[str] = []
    for chunk in text.split():
        found += _cached(chunk) if len(chunk) <= _LONGEST_CACHED else _chunk_terms(chunk)
    return found


def rough_terms(lines: Sequence[str]) -> list[set[str]]:
    """Return most of each line's terms, at a tenth of the cost, to choose lines of a long text."""
    plain = "\n".join(lines).encode("ascii", "replace").translate(_PLAIN).decode()
    words = [line.split() for line in plain.split("\n")]
    distinct = [word for word in set().union(*words) - STOP_WORDS if len(word) > 2]
    stems = dict(zip(distinct, Stemmer.Stemmer("english", 0).stemWords(distinct), strict=True))
    return [
        set(filter(None, map(stems.get, own)) if line.isascii() else terms_of(line))
        for line, own in zip(lines, words, strict=True)
    ]


def _chunk_terms(chunk: str) -> tuple[str, ...]:
    if chunk.isascii():
        return tuple(_spaced_terms(chunk))
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", chunk.replace("’", "'")))
    found: list[str] = []
    for place, run in enumerate(_UNSPACED_RUN.split(unicodedata.normalize("NFC", bare))):
        if place % 2:
            found += [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
        else:
            found += _spaced_terms(run)
    return tuple(found)


_cached = lru_cache(maxsize=8000)(_chunk_terms)


def _spaced_terms(text: str) -> list[str]:
    if "'" in text:
        text = _CLITIC.sub("", _NEGATION.sub("", text))
    found: list[str] = []
    for dashes, word, suffix in _WORD.findall(text):
        if suffix:
            found.append(word.replace("_", "").casefold()[:_LONGEST_TERM] + suffix)
            continue
        if dashes:
            found.append("-" + word.replace("_", "").casefold()[:_LONGEST_TERM])
        found += _word_terms(word[: 2 * _LONGEST_TERM])
    if "." in text or "-" in text:
        found += [joined.casefold()[:_LONGEST_TERM] for joined in _JOINED.findall(text)]
    return found


@lru_cache(maxsize=8000)
def _word_terms(word: str) -> tuple[str, ...]:
    """Return the stems of a word's parts and its whole, so `userId` and `user_id` agree."""
    parts = _PART.findall(word) if word.isascii() else word.split("_")
    if len(parts) > 1:
        parts.append("".join(parts))
    lowered = (part.casefold()[:_LONGEST_TERM] for part in parts)
    # A stemmer must not be shared between threads, and one without a cache is free to make.
    stem = Stemmer.Stemmer("english", 0).stemWord
    return tuple(stem(part) for part in lowered if part and part not in STOP_WORDS)
