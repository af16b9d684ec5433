"""Judgements about a text's wording that need no index."""

import re
from collections.abc import Collection
from functools import cache

from cuecard.recall.terms import terms_of
from cuecard.recall.words import ENGLISH_WORDS, FOREIGN_WORDS, STEERING_WORDS, TASK_WORDS

_OTHER_SCRIPT = re.compile(r"[^\W\x00-\u024f]")
_SAMPLE = 300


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
