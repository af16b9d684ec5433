"""Orders the cards that a query calls for, and finds those that resemble a new card."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from cuecard.cards.prohibitions import Prohibitions
from cuecard.cards.store import CardStore
from cuecard.recall.gate import HYBRID, KEYWORDS, Candidates, Evidence, Gate, gather
from cuecard.recall.index import Index
from cuecard.recall.keywords import Corpus, TermLookup, is_recallable, text_of
from cuecard.recall.query import Hit, Query, Sensitivity
from cuecard.recall.terms import terms_of
from cuecard.schema.cards import Card

DEPTH = 15
"""Candidates taken by words, and again by meaning, for each piece."""
_SPARE = 5
_NEAR_MISSES = 3
_MOST_SEEN = 60
_SHORT_QUERY = 200
_HALF_LIFE_DAYS = 60

_DEPTH = 10
_MOST = 3
_SAME_TERMS = 0.6
_SAME_MEANING = 0.75


@dataclass(frozen=True, slots=True)
class Verdict:
    id: str
    number: int
    odds: float
    confident: bool


def rank(index: Index, corpus: Corpus, cards: CardStore, query: Query) -> tuple[list[Hit], int]:
    """Return the hits, and how many there would be without the limit."""
    if not corpus.cards:
        return [], 0
    is_search = query.cue == "search"
    wanted = max(query.limit, 0)
    depth = max(DEPTH, wanted + _SPARE) + min(len(query.exclude), _MOST_SEEN)
    judged = apply_gate(gather(index, corpus, query, depth), query.sensitivity)
    verdicts = [verdict for verdict in judged if verdict.id not in query.exclude]
    if not is_search:
        del verdicts[sum(verdict.confident for verdict in verdicts) + _NEAR_MISSES :]
    # The store has the last word, because the index may be behind it.
    shortlist = verdicts[: wanted + _SPARE]
    stored, now = cards.get_many(verdict.id for verdict in shortlist), cards.clock()
    prohibitions = Prohibitions(cards, query.shelves)
    hits = [
        Hit(card, verdict.odds + _preference(card, now), _chance(verdict), verdict.confident)
        for verdict in shortlist
        if (card := stored.get(verdict.id))
        and is_recallable(card)
        and card.shelf in query.shelves
        and not card.has_expired(now)
        and (not card.has_unaccepted_fix or (is_search and not prohibitions.forbid(card)))
    ]
    hits.sort(key=lambda hit: (hit.confident, hit.score), reverse=True)
    matched = sum(is_search or hit.confident for hit in hits)
    matched += sum(is_search or verdict.confident for verdict in verdicts[len(shortlist) :])
    if is_search and matched > wanted and (terms := set(terms_of(query.text[:_SHORT_QUERY]))):
        # Candidates are capped, and a common phrase can be in thousands of cards.
        matched = max(matched, index.keywords.count_with_all(corpus, terms) - len(query.exclude))
    return hits[:wanted], matched


def apply_gate(
    groups: Iterable[Candidates],
    sensitivity: Sensitivity,
    hybrid: Gate = HYBRID,
    keywords: Gate = KEYWORDS,
) -> list[Verdict]:
    """Return each related card's best verdict over all pieces; best first, then newest first."""
    verdicts = []
    for group in groups:
        offsets = hybrid.offset(group), keywords.offset(group)
        for evidence in filter(_is_related, group.evidence):
            unread = evidence.meaning is None
            gate = keywords if unread else hybrid
            odds = gate.own * gate.relevance(evidence) + offsets[unread]
            confident = group.has_subject and odds > gate.threshold(sensitivity)
            verdicts.append(Verdict(evidence.id, evidence.number, odds, confident))
    verdicts.sort(key=lambda each: (each.confident, round(each.odds, 6), each.number), reverse=True)
    best: dict[str, Verdict] = {}
    for verdict in verdicts:
        best.setdefault(verdict.id, verdict)
    return list(best.values())


def _is_related(evidence: Evidence) -> bool:
    """Return True if a card is close enough to be listed at all."""
    if evidence.meaning is None:
        return evidence.coverage > 0 or evidence.words > 0.4
    return evidence.meaning + evidence.coverage > 0.2 or evidence.words > 0.4


def _preference(card: Card, now: datetime) -> float:
    """Return a small bonus for impact, recency and feedback, which settles near ties.

    It is added after the gate, so it admits no card.
    """
    days = max((now - card.updated_at).total_seconds(), 0) / 86400
    recency = math.pow(0.5, days / _HALF_LIFE_DAYS)
    feedback = math.tanh((card.helpful - card.unhelpful) / 3)
    return 0.6 * (card.impact - 0.5) + 0.2 * recency + 0.4 * feedback


def _chance(verdict: Verdict) -> float:
    return (1 + math.tanh(verdict.odds / 2)) / 2


def similar_to(index: Index, cards: CardStore, card: Card) -> list[str]:
    """Return the ids of cards that may state the same fact as `card`. Nothing is merged."""
    corpus = index.keywords.corpus([card.shelf])
    if not corpus.cards:
        return []
    terms = terms_of(card.summary)
    numbers = TermLookup(index.keywords, corpus, terms).candidates(terms, _DEPTH)
    cosines: dict[int, float] = {}
    if vectors := index.vectors:
        cosines = vectors.closeness(corpus, vectors.encoder.embed(text_of(card)), _DEPTH, numbers)
        numbers += cosines
    entries = {entry.id: entry for entry in index.keywords.entries(numbers) if entry.id != card.id}
    closeness = {}
    stated = (each for each in cards.get_many(entries).values() if not each.has_unaccepted_fix)
    for other in filter(is_recallable, stated):
        own, theirs = set(terms), set(terms_of(other.summary))
        shared = 2 * len(own & theirs) / max(len(own) + len(theirs), 1)
        # The model reads all text that it does not know as alike, so some term must agree.
        cosine = cosines.get(entries[other.id].number, 0) if shared > 0.15 else 0
        closeness[other.id] = max(shared / _SAME_TERMS, cosine / _SAME_MEANING)
    closest = sorted(closeness, key=closeness.__getitem__, reverse=True)[:_MOST]
    return [card_id for card_id in closest if closeness[card_id] >= 1]
