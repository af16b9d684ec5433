"""Measures how much each candidate has in common with each piece of a cue."""

import math
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from cuecard.recall.candidates import FEWEST_CARDS, Lookup
from cuecard.recall.index import Index
from cuecard.recall.keywords import Corpus, Entry
from cuecard.recall.language import everyday_terms, is_english, names_no_subject
from cuecard.recall.pieces import Piece, pieces_of
from cuecard.recall.query import Query

if TYPE_CHECKING:
    from cuecard.recall.encoder import Floats
    from cuecard.recall.vectors import Vectors

_BM25_K1 = 1.2
_BM25_B = 0.75
_SPELLING_TERMS = 80
# In a larger one, a line is not looked up a second time.
_SMALL_STORE = 2000


@dataclass(frozen=True, slots=True)
class Evidence:
    """How much one candidate has in common with one piece of a cue."""

    id: str
    number: int
    meaning: float | None
    """Closeness of the vectors. None if the model has not read, or cannot read, either text."""
    words: float
    """BM25, scaled so that short and long cues, and small and large stores, compare."""
    spelling: float
    """Shared runs of three letters, which survive typos, compounds and abbreviations."""
    coverage: float
    """The share of the piece's weight that the card holds, everyday words apart."""


@dataclass(frozen=True, slots=True)
class Field:
    """The candidates for one piece."""

    candidates: list[Evidence]
    cards: int
    rivals: int
    has_subject: bool


def gather(index: Index, corpus: Corpus, query: Query, depth: int) -> list[Field]:
    """Return the candidates for each piece of the query, with their evidence."""
    look_up = partial(Lookup, index.keywords, corpus)
    # The model frees the interpreter lock, so it reads each piece while the keywords are searched.
    pieces = [
        (piece, _start_reading(index.vectors, corpus, piece))
        for piece in pieces_of(query, look_up)
        if piece.terms or (query.cue == "search" and any(piece.readings))
    ]
    return [_field(index, look_up(piece.terms), piece, vector, depth) for piece, vector in pieces]


def _start_reading(
    vectors: "Vectors | None", corpus: Corpus, piece: Piece
) -> "Future[Floats] | None":
    if not vectors or not vectors.count(corpus):
        return None
    can_read = vectors.encoder.multilingual or is_english(piece.readings[-1])
    return vectors.encoder.start_blend(piece.readings, piece.tokens) if can_read else None


def _field(
    index: Index, lookup: Lookup, piece: Piece, vector: "Future[Floats] | None", depth: int
) -> Field:
    corpus, vectors = lookup.corpus, index.vectors
    if piece.leads and corpus.cards > _SMALL_STORE:
        numbers, depth = piece.leads[:depth], depth // 2
    else:
        numbers = lookup.candidates(piece.terms, depth)
    meanings: dict[int, float] = {}
    reads_all = vectors is not None and vectors.encoder.multilingual
    if vectors and vector:
        meanings = vectors.closeness(corpus, vector.result(), depth, numbers)
        numbers += meanings
    weights = {term: lookup.weight(term) for term in piece.terms}
    mass = sum(weights.values()) or 1
    scale = math.sqrt(mass * math.log(max(corpus.cards, FEWEST_CARDS) + 1))
    runs = {f" {term} "[at : at + 3] for term in weights for at in range(len(term))}
    candidates = []
    for entry in index.keywords.entries(numbers):
        shared = {term: weights[term] for term in weights.keys() & entry.terms}
        spelt = set(entry.terms[:_SPELLING_TERMS])
        text = f" {' '.join(spelt)} "
        overlap = sum(map(text.__contains__, runs))
        is_read = reads_all or text.isascii() or is_english(text)
        candidates.append(
            Evidence(
                entry.id,
                entry.number,
                meaning=meanings.get(entry.number) if is_read else None,
                words=_bm25(corpus, entry, shared) / scale,
                spelling=overlap / math.sqrt(max(len(runs) * (len(text) - len(spelt) - 1), 1)),
                coverage=sum(shared[term] for term in shared.keys() - everyday_terms()) / mass,
            )
        )
    return Field(candidates, corpus.cards, piece.rivals, not names_no_subject(piece.terms))


def _bm25(corpus: Corpus, entry: Entry, shared: dict[str, float]) -> float:
    # Capped, so that a long detail does not bury the summary above it.
    length = min(entry.length / corpus.mean_length, 3)
    saturation = _BM25_K1 * (1 - _BM25_B + _BM25_B * length)
    counts = ((weight, entry.terms.count(term)) for term, weight in shared.items())
    return sum(weight * (_BM25_K1 + 1) * count / (count + saturation) for weight, count in counts)
