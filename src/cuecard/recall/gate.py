"""Decides whether a card is worth the agent's attention.

A card must be relevant in itself and stand out from the runners-up, and the more so in a large
store, where something always looks close. `benchmarks/fit_gate.py` prints the numbers below.
"""

import heapq
import math
from dataclasses import dataclass

from cuecard.recall.evidence import Evidence, Field
from cuecard.recall.query import Sensitivity

RUNNERS_UP = 4
# What a line pays, in log-odds, for each e-fold of lines that came close to it.
_LINE_COST = 0.7


@dataclass(frozen=True, slots=True)
class Gate:
    """The weights that turn evidence into the log-odds that a card is wanted."""

    meaning: float
    words: float
    spelling: float
    """These three weigh the evidence into relevance, which alone orders a piece's candidates."""
    ceiling: float
    """Per unit of `room`, how close the runners-up get by chance."""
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

    def background(self, field: Field) -> float:
        """Return the runners-up's mean relevance, capped where they are relevant themselves."""
        best = heapq.nlargest(RUNNERS_UP + 1, map(self.relevance, field.candidates))
        return min(sum(best[1:]) / RUNNERS_UP, self.ceiling * room(field))

    def offset(self, field: Field) -> float:
        """Return the part of the log-odds that all of a piece's candidates share."""
        crowd = self.runners_up * self.background(field) + self.size * room(field)
        return self.bias + crowd - _LINE_COST * math.log1p(field.rivals)


def room(field: Field) -> float:
    """Return a factor for how close chance matches get. It levels off at a thousand cards."""
    return 1 + math.log(min(max(field.cards, 4), 1000))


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
