"""Finds cards that may state the same fact as a new one. The caller decides; nothing is merged."""

from cuecard.cards.store import CardStore
from cuecard.recall.candidates import Lookup
from cuecard.recall.entries import is_recallable, text_of
from cuecard.recall.index import Index
from cuecard.recall.terms import terms_of
from cuecard.schema.cards import Card

_DEPTH = 10
_MOST = 3
_SAME_TERMS = 0.6
_SAME_MEANING = 0.75


def similar_to(index: Index, cards: CardStore, card: Card) -> list[str]:
    """Return the ids of cards that may state the same fact as `card`. Nothing is merged."""
    corpus = index.keywords.corpus([card.shelf])
    if not corpus.cards:
        return []
    terms = terms_of(card.summary)
    numbers = Lookup(index.keywords, corpus, terms).candidates(terms, _DEPTH)
    cosines: dict[int, float] = {}
    if vectors := index.vectors:
        cosines = vectors.closeness(corpus, vectors.encoder.embed(text_of(card)), _DEPTH, numbers)
        numbers += cosines
    entries = {entry.id: entry for entry in index.keywords.entries(numbers) if entry.id != card.id}
    closeness = {}
    for other in filter(is_recallable, cards.get_many(entries).values()):
        own, theirs = set(terms), set(terms_of(other.summary))
        shared = 2 * len(own & theirs) / max(len(own) + len(theirs), 1)
        # The model reads all text that it does not know as alike, so some term must agree.
        cosine = cosines.get(entries[other.id].number, 0) if shared > 0.15 else 0
        closeness[other.id] = max(shared / _SAME_TERMS, cosine / _SAME_MEANING)
    closest = sorted(closeness, key=closeness.__getitem__, reverse=True)[:_MOST]
    return [card_id for card_id in closest if closeness[card_id] >= 1]
