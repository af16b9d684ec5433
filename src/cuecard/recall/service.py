"""Recall as the rest of Cuecard sees it."""

import logging
import sqlite3
from collections.abc import Callable
from typing import TypeVar

from cuecard.cards.store import CardStore
from cuecard.edge.home import Home
from cuecard.pace import Pace
from cuecard.recall.index import BadIndexError, Index, IndexFile
from cuecard.recall.indexer import Indexer
from cuecard.recall.model_files import find_model
from cuecard.recall.pieces import GIST_TOKENS, gist_reading
from cuecard.recall.query import Query, Ranking
from cuecard.recall.ranking import rank
from cuecard.recall.similar import similar_to
from cuecard.recall.worker import Worker
from cuecard.schema.cards import Card
from cuecard.schema.recall import Embeddings
from cuecard.settings import SettingsFile

log = logging.getLogger(__name__)

T = TypeVar("T")

_MODEL_WAIT_S = 2
_SCRUB_WAIT_S = 120


class Recall:
    """Searches cards, from any thread. Nothing is opened or loaded until it is needed."""

    def __init__(self, home: Home, cards: CardStore, settings: SettingsFile, pace: Pace) -> None:
        self._home, self._cards, self._settings = home, cards, settings
        self._file = IndexFile(home.index)
        self._worker = Worker(home, self._file, cards, settings, pace)

    def start(self) -> None:
        self._worker.start()

    def wake(self) -> None:
        """Look again at `recall.model` and at what has been downloaded."""
        self._worker.wake()

    def close(self) -> None:
        self._worker.stop()
        self._file.close()

    def search(self, query: Query) -> Ranking:
        if query.patient:
            self._worker.wait_for_model(_MODEL_WAIT_S)

        def run(index: Index) -> Ranking:
            behind = self._catch_up(index)
            corpus = index.keywords.corpus(query.shelves)
            hits, matched = rank(index, corpus, self._cards, query)
            degraded = self._model_problem(index)
            if not degraded and index.vectors:
                behind += max(corpus.cards - index.vectors.count(corpus), 0)
            if not degraded and behind:
                degraded = f"Recall may miss cards while it indexes ({behind:,} to go)."
            return Ranking(hits, matched, degraded)

        return self._with_index(run)

    def anticipate(self, text: str) -> None:
        """Have the model begin on a prompt or command that is about to be searched for."""
        if (encoder := self._worker.encoder) and text.isascii():
            encoder.start_blend(gist_reading(text), GIST_TOKENS)

    def similar(self, card: Card) -> list[str]:
        """Return the cards on the same shelf that look like the same fact, closest first."""
        self._worker.wait_for_model(_MODEL_WAIT_S)

        def run(index: Index) -> list[str]:
            self._catch_up(index)
            return similar_to(index, self._cards, card)

        return self._with_index(run)

    def embeddings(self) -> Embeddings:
        def run(index: Index) -> Embeddings:
            # In this order a card that moves from one queue to the next is never missed.
            pending = Indexer(index, self._cards).backlog()
            name = self._settings.get().recall.model
            if index.vectors or (find_model(self._home, name) and not self._worker.failure):
                pending += index.count_unembedded()
            problem = self._model_problem(index)
            return Embeddings(ready=not problem, pending=pending, model=name, problem=problem)

        return self._with_index(run)

    def wait_for_keywords(self, timeout: float) -> bool:
        """Wait until every stored card can be found by its words. Return False on a timeout."""
        return self._worker.drain_keywords(timeout)

    def scrub(self) -> None:
        """Leave nothing of purged cards in the index or its journal."""
        if not self.wait_for_keywords(_SCRUB_WAIT_S):
            raise BadIndexError
        self._with_index(Index.scrub)

    def _with_index(self, action: Callable[[Index], T]) -> T:
        try:
            with self._file.use() as index:
                return action(index)
        except BadIndexError:
            self.wake()
        try:
            with self._file.use() as index:
                return action(index)
        except BadIndexError as error:
            # Damage that outlives a new index is the store's, and must be reported as such.
            raise error.__cause__ or error from None

    def _catch_up(self, index: Index) -> int:
        indexer = Indexer(index, self._cards)
        try:
            return indexer.catch_up_a_little()
        except sqlite3.OperationalError as error:  # A full disk must not stop reading.
            log.warning("Could not update the index: %s", error)
            return indexer.backlog()

    def _model_problem(self, index: Index) -> str:
        name = self._settings.get().recall.model
        if index.vectors and name == self._worker.model:
            return ""
        if index.vectors or name != self._worker.model:
            self.wake()
        if not name:
            return "Recall uses keywords only, because recall.model is empty."
        if not find_model(self._home, name):
            return f"Recall uses keywords only: {name} is not downloaded. Run `cuecard init`."
        self.wake()
        if self._worker.failure and name == self._worker.model:
            return (
                f"Recall uses keywords only: {name} could not be loaded ({self._worker.failure})."
                f" See {self._home.log}, or set recall.model to another model."
            )
        return "Recall uses keywords only while the model loads."
