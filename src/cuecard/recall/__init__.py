"""Finds the cards that a text calls for, and judges whether each is worth attention."""

from cuecard.recall.query import Hit, Query, Ranking
from cuecard.recall.service import Recall

__all__ = ["Hit", "Query", "Ranking", "Recall"]
