"""Measures what each candidate shares with a cue, and decides whether it is worth attention.

A card must be relevant in itself and stand out from the runners-up, and the more so in a large
store, where something always looks close. `benchmarks/fit_gate.py` prints the gates' numbers.
"""

import heapq
import math
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from cuecard.recall.index import Index
from cuecard.recall.keywords import FEWEST_CARDS, Corpus, IndexEntry, TermLookup
from cuecard.recall.pieces import Piece, pieces_of
from cuecard.recall.query import Query, Sensitivity
from cuecard.recall.terms import everyday_terms, is_english, names_no_subject

if TYPE_CHECKING:
    from cuecard.recall.encoder import Floats
    from cuecard.recall.vectors import Vectors

_BM25_K1 = 1.2
_BM25_B = 0.75
_SPELLING_TERMS = 80
# In a larger one, a line is not looked up a second time.
_SMALL_STORE = 2000

RUNNERS_UP = 4
# What a line pays, in log-odds, for each e-fold of lines that came close to it.
_LINE_COST = 0.7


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
class Candidates:
    """The cards that were found for one piece of a cue, and the size of what was searched."""

    evidence: list[Evidence]
    cards: int
    rivals: int
    has_subject: bool


def gather(index: Index, corpus: Corpus, query: Query, depth: int) -> list[Candidates]:
    """Return the candidates for each piece of the query, with their evidence."""
    look_up = partial(TermLookup, index.keywords, corpus)
    # The model frees the interpreter lock, so it reads each piece while the keywords are searched.
    pieces = [
        (piece, _start_reading(index.vectors, corpus, piece))
        for piece in pieces_of(query, look_up)
        if piece.terms or (query.cue == "search" and any(piece.readings))
    ]
    return [
        _candidates_for(index, look_up(piece.terms), piece, vector, depth)
        for piece, vector in pieces
    ]


def _start_reading(
    vectors: "Vectors | None", corpus: Corpus, piece: Piece
) -> "Future[Floats] | None":
    if not vectors or not vectors.count(corpus):
        return None
    can_read = vectors.encoder.multilingual or is_english(piece.readings[-1])
    return vectors.encoder.start_blend(piece.readings, piece.tokens) if can_read else None


def _candidates_for(
    index: Index, lookup: TermLookup, piece: Piece, vector: "Future[Floats] | None", depth: int
) -> Candidates:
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
    return Candidates(candidates, corpus.cards, piece.rivals, not names_no_subject(piece.terms))


def _bm25(corpus: Corpus, entry: IndexEntry, shared: dict[str, float]) -> float:
    # Capped, so that a long detail does not bury the summary above it.
    length = min(entry.length / corpus.mean_length, 3)
    saturation = _BM25_K1 * (1 - _BM25_B + _BM25_B * length)
    counts = ((weight, entry.terms.count(term)) for term, weight in shared.items())
    return sum(weight * (_BM25_K1 + 1) * count / (count + saturation) for weight, count in counts)


@dataclass(frozen=True, slots=True)
class Gate:
    """The weights that turn evidence into the log-odds that a card is wanted."""

    meaning: float
    words: float
    spelling: float
    """These three weigh the evidence into relevance, which alone orders a piece's candidates."""
    ceiling: float
    """Per unit of `store_size_factor`, how close the runners-up get by chance."""
    own: float
    runners_up: float
    size: float
    bias: float
    """These four turn relevance into log-odds, of which `balanced` asks for more than zero."""
    quiet: float
    eager: float

    def relevance(self, evidence: Evidence) -> float:
        return (
            self.meaning * (evidence.meaning or 0)
            + self.words * evidence.words
            + self.spelling * evidence.spelling
        )

    def threshold(self, sensitivity: Sensitivity) -> float:
        return {"quiet": self.quiet, "balanced": 0.0, "eager": self.eager}[sensitivity]

    def background(self, group: Candidates) -> float:
        """Return the runners-up's mean relevance, capped where they are relevant themselves."""
        best = heapq.nlargest(RUNNERS_UP + 1, map(self.relevance, group.evidence))
        return min(sum(best[1:]) / RUNNERS_UP, self.ceiling * store_size_factor(group))

    def offset(self, group: Candidates) -> float:
        """Return the part of the log-odds that all of a piece's candidates share."""
        crowd = self.runners_up * self.background(group) + self.size * store_size_factor(group)
        return self.bias + crowd - _LINE_COST * math.log1p(group.rivals)


def store_size_factor(group: Candidates) -> float:
    """Return a factor for how close chance matches get. It levels off at a thousand cards."""
    return 1 + math.log(min(max(group.cards, 4), 1000))


HYBRID = Gate(
    meaning=12.249,
    words=3.531,
    spelling=5.283,
    ceiling=1.382,
    own=0.633,
    runners_up=-0.346,
    size=-0.323,
    bias=-3.453,
    quiet=1.55,
    eager=-1.237,
)
KEYWORDS = Gate(
    meaning=0.0,
    words=5.616,
    spelling=9.965,
    ceiling=1.025,
    own=0.609,
    runners_up=-0.308,
    size=-0.315,
    bias=-2.918,
    quiet=1.218,
    eager=-1.246,
)
