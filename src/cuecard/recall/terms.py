"""Turns text into the terms that are indexed and looked up, and tells which of them say little."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import cache, lru_cache

import Stemmer

from cuecard.text import UNSPACED_SCRIPTS
from cuecard.wordlists import word_set

ENGLISH_WORDS = word_set(
    """
    a about also am an and any are as at be because been being both but by can could did do does
    doing for from had has have having he her here hers him his how i if in into is it its itself
    just may me might must my of on or our ours shall she should so some such than that the their
    theirs them then there these they this those to too us very was we were what when where which
    while who whom whose why will with would you your yours
    """
)

# The commonest words of other languages in Latin script, less those that programmers also use.
FOREIGN_WORDS = word_set(
    """
    aber auch auf aus bei bitte das dem den der ein eine einen fur ich immer ist mit nach nicht
    noch oder sind und vom von vor wenn werden wie wir wird zu zum zur
    au aux avant avec ce cette dans de des elle est et il je le les mais ne nous pas pour que qui
    sont sur toujours un une vous
    antes como con el en es esta este las los pero por porque siempre una
    ao da em nao para sem sempre um uma voce
    che della di gli nel sono
    dat een het niet voor zijn
    """
)

STOP_WORDS = ENGLISH_WORDS | FOREIGN_WORDS

# What people say to steer an agent. A prompt made of nothing else names no subject.
STEERING_WORDS = word_set(
    """
    again agree ahead all alright another anything approve awesome back better bye carry change
    check code commence continue cool correct done dont else everything excellent explain fine
    finish first fix get go good got great happen hello help hey hi hmm idea issue keep know last
    let lgtm like look make mean more much need never next nice no nope not nothing now off oh ok
    okay one option other out over perfect please problem proceed ready really redo rest resume
    retry right second see seem sense show something sorry sound start step still stop stuff sure
    take tell thank thing think thx try undo up wait want way well work wrong yeah yep yes yet
    """
)

# Words of any programming task. They help to rank, but are thin evidence.
TASK_WORDS = word_set(
    """
    add after always before bug call clean create current error fail file function implement line
    method name new only project read refactor remove repo run set test today update use write
    """
)

_UNSPACED_RUN = re.compile(f"([{UNSPACED_SCRIPTS}]+)")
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

_OTHER_SCRIPT = re.compile(r"[^\W\x00-\u024f]")
_SAMPLE = 300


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


def is_english(text: str) -> bool:
    """Return True for whatever an English model can read, code and commands included."""
    sample = text[:_SAMPLE]
    if not sample.isascii() and len(_OTHER_SCRIPT.findall(sample)) > len(sample) / 5:
        return False
    words = set(sample.lower().split())
    return len(words & FOREIGN_WORDS) <= max(len(words & ENGLISH_WORDS), 1)


def names_no_subject(terms: Collection[str]) -> bool:
    """Return True for a text that only steers, such as "yes", "go on" or "2"."""
    return all(term in _steering_terms() or term.isdigit() or len(term) < 2 for term in terms)


@cache
def everyday_terms() -> frozenset[str]:
    return _steering_terms().union(terms_of(" ".join(TASK_WORDS)))


@cache
def _steering_terms() -> frozenset[str]:
    return frozenset(terms_of(" ".join(STEERING_WORDS)))
