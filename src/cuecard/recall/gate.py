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
# What a line pays, in log-odds, for each e-fold of lines that it was chosen from.
_LINE_COST = 0.6


@dataclass(frozen=True, slots=True)
class Gate:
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
        """The mean relevance of the runners-up. Past the ceiling they are relevant themselves."""
        best = heapq.nlargest(RUNNERS_UP + 1, map(self.relevance, field.candidates))
        return min(sum(best[1:]) / RUNNERS_UP, self.ceiling * room(field))

    def offset(self, field: Field) -> float:
        """The part of the log-odds that all of a field's candidates share."""
        crowd = self.runners_up * self.background(field) + self.size * room(field)
        return self.bias + crowd - _LINE_COST * math.log1p(field.rivals)


def room(field: Field) -> float:
    """Chance matches get closer as a store grows, and level off near a thousand cards."""
    return 1 + math.log(min(field.cards, 1000))


HYBRID = Gate(
    meaning=12.438,
    words=3.481,
    spelling=5.737,
    ceiling=1.408,
    own=0.628,
    runners_up=-0.37,
    size=-0.257,
    bias=-3.639,
    quiet=1.736,
    eager=-1.136,
)
KEYWORDS = Gate(
    meaning=0.0,
    words=5.607,
    spelling=10.33,
    ceiling=1.039,
    own=0.607,
    runners_up=-0.35,
    size=-0.307,
    bias=-2.746,
    quiet=1.433,
    eager=-1.273,
)
