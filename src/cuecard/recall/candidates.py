"""Finds entries by their terms at a bounded cost, however large the store or the text."""

import math
import re
from collections.abc import Iterable

from cuecard.recall.keywords import Corpus, Keywords
from cuecard.recall.language import everyday_terms

FEWEST_CARDS = 12
"""A smaller store is treated as one of this size: its statistics mean nothing."""

# In a small store "file" or "add" is in one card and would pass for rare.
_EVERYDAY_SHARE = 0.15
_RAREST_TERMS = 32
_MOST_TERMS = 80
_POSTINGS = 1600
_TERMS_TOGETHER = 4
_DIGIT = re.compile(r"\d")


class Lookup:
    """Finds entries by one text's terms, at a bounded cost however large the store or text."""

    def __init__(self, keywords: Keywords, corpus: Corpus, terms: Iterable[str]) -> None:
        self._keywords = keywords
        self.corpus = corpus
        self.frequency = keywords.frequencies(corpus, set(terms))

    def candidates(self, terms: Iterable[str], limit: int) -> list[int]:
        """Return the entries that hold the rarest of these terms."""
        known = sorted(self.frequency.keys() & terms, key=lambda term: (self.frequency[term], term))
        rarest: dict[str, float] = {}
        postings = 0
        for term in known[:_RAREST_TERMS]:
            postings += self.frequency[term]
            if postings > _POSTINGS:
                break
            rarest[term] = self.weight(term)
        found = self._keywords.with_any(self.corpus, rarest, limit) if rarest else []
        if len(rarest) < min(len(known), _TERMS_TOGETHER):
            # Terms too common to weigh one by one can still single out a card together.
            for count in range(min(len(known), _TERMS_TOGETHER), len(rarest), -1):
                if together := self._keywords.with_all(self.corpus, known[:count], limit):
                    return found + together
        return found

    def holders(self, terms: Iterable[str]) -> dict[str, list[int]]:
        """Return the entries that hold each term, for as many terms as the budget allows."""
        affordable: list[str] = []
        postings = 0
        for term in terms:
            if len(affordable) == _MOST_TERMS:
                break
            if 0 < self.frequency[term] <= min(_POSTINGS // 5, 2 * _POSTINGS - postings):
                affordable.append(term)
                postings += self.frequency[term]
        return self._keywords.holders(self.corpus, affordable)

    def weight(self, term: str) -> float:
        """Return the term's inverse document frequency, as BM25 has it."""
        frequency: float = self.frequency[term]
        cards = max(self.corpus.cards, FEWEST_CARDS, frequency)
        if term in everyday_terms():
            frequency = max(frequency, cards * _EVERYDAY_SHARE)
        elif not frequency and _DIGIT.search(term):
            return 0.5  # A count, a time or a hash: no card could be expected to hold it.
        return math.log(1 + (cards - frequency + 0.5) / (frequency + 0.5))
