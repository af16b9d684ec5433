"""Finds entries by their terms at a bounded cost, however large the store or the text."""

import math
from collections.abc import Iterable

from cuecard.recall.keywords import Corpus, Keywords

_RAREST_TERMS = 32
_POSTINGS = 2500
_TERMS_TOGETHER = 4


class Lookup:
    """The statistics of one text's terms in one corpus."""

    def __init__(self, keywords: Keywords, corpus: Corpus, terms: Iterable[str]) -> None:
        self._keywords = keywords
        self.corpus = corpus
        distinct = set(terms)
        self.frequency = keywords.frequencies(corpus, distinct)
        self.weight = {term: self._rarity(self.frequency[term]) for term in distinct}

    def candidates(self, terms: Iterable[str], limit: int) -> list[int]:
        known = sorted(self.frequency.keys() & terms, key=lambda term: (self.frequency[term], term))
        rarest: dict[str, float] = {}
        postings = 0
        for term in known[:_RAREST_TERMS]:
            postings += self.frequency[term]
            if postings > _POSTINGS:
                break
            rarest[term] = self.weight[term]
        found = self._keywords.with_any(self.corpus, rarest, limit) if rarest else []
        if len(rarest) < min(len(known), _TERMS_TOGETHER):
            # Terms too common to weigh one by one can still single out a card together.
            for count in range(min(len(known), _TERMS_TOGETHER), len(rarest), -1):
                if together := self._keywords.with_all(self.corpus, known[:count], limit):
                    return found + together
        return found

    def _rarity(self, frequency: int) -> float:
        cards = max(self.corpus.cards, frequency)
        return math.log(1 + (cards - frequency + 0.5) / (frequency + 0.5))
