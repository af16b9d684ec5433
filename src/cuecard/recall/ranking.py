"""Orders the candidates and applies the gate."""

import math

from cuecard.cards.store import CardStore
from cuecard.recall.candidates import Lookup
from cuecard.recall.entries import is_recallable
from cuecard.recall.index import Index
from cuecard.recall.keywords import Corpus
from cuecard.recall.query import Hit, Query
from cuecard.recall.stop_words import STEERING_WORDS
from cuecard.recall.terms import terms_of

_THRESHOLD = {"quiet": 0.5, "balanced": 0.37, "eager": 0.2}


def rank(index: Index, corpus: Corpus, cards: CardStore, query: Query) -> tuple[list[Hit], int]:
    text = f"{query.command}\n{query.text}"[:4000]
    terms = set(terms_of(text))
    if not corpus.cards or not terms:
        return [], 0
    trivial = terms <= set(terms_of(" ".join(STEERING_WORDS)))
    lookup = Lookup(index.keywords, corpus, terms)
    depth = 20 + query.limit
    numbers = lookup.candidates(terms, depth)
    cosines: dict[int, float] = {}
    if vectors := index.vectors:
        scan = vectors.scan(corpus, vectors.encoder.embed(text).vector)
        numbers += scan.nearest(depth)
        cosines = scan.of(numbers)
    mass = sum(lookup.weight.values())
    hits = []
    for entry in index.keywords.entries(numbers):
        norm = 0.3 + 0.9 * entry.length / corpus.mean_length
        counts = {term: entry.terms.count(term) for term in terms.intersection(entry.terms)}
        bm25 = sum(lookup.weight[term] * 2.2 * n / (n + norm) for term, n in counts.items())
        coverage = sum(lookup.weight[term] for term in counts) / mass
        cosine = cosines.get(entry.number, 0.6 * coverage)
        logit = 6.59 * cosine - 2.19 * bm25 / mass + 3.29 * coverage + 2.33 * math.log1p(bm25)
        logit -= 1.35 * math.log(len(terms)) + 1.07 * math.log(max(corpus.cards, 12)) + 1.95
        confidence = 1 / (1 + math.exp(-logit))
        confident = not trivial and confidence > _THRESHOLD[query.sensitivity]
        listed = confident or (query.cue == "search" and (counts or cosine > 0.25))
        if listed and entry.id not in query.exclude:
            hits.append(Hit(entry.id, 0.4 * cosine + 0.6 * bm25 / mass, confidence, confident))
    stored = cards.get_many(hit.id for hit in hits)
    hits = [hit for hit in hits if hit.id in stored and is_recallable(stored[hit.id])]
    hits.sort(key=lambda hit: -hit.score)
    return hits[: query.limit], len(hits)
