"""Recall as the rest of Cuecard calls it, and the thread that indexes for it."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from cuecard.cards.store import CardStore
from cuecard.edge.home import Home
from cuecard.pace import Pace
from cuecard.recall.index import BadIndexError, Index, Indexer, IndexFile
from cuecard.recall.model_files import NO_RUNTIME, ModelFiles, can_run_models, find_model
from cuecard.recall.pieces import GIST_TOKENS, gist_reading
from cuecard.recall.query import Query, Ranking
from cuecard.recall.ranking import rank, similar_to
from cuecard.schema.cards import Card
from cuecard.schema.recall import Embeddings
from cuecard.settings import SettingsFile

if TYPE_CHECKING:
    from cuecard.recall.encoder import Encoder

log = logging.getLogger(__name__)

T = TypeVar("T")

_MODEL_WAIT_S = 2
_SCRUB_WAIT_S = 120

_VECTORS_PER_WRITE = 16
_RETRY_S = 10
_QUICK_REBUILDS = 2
# The hook that started the manager is answered before the imports take the interpreter lock.
_HEAD_START_S = 0.15
_LULL_S = 0.5
_IDLE_CHECK_S = 30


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

    @property
    def indexing_error(self) -> str:
        """Return why new cards cannot be indexed at present, or else ""."""
        return self._worker.indexing_error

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
        if not can_run_models():
            return NO_RUNTIME
        if not find_model(self._home, name):
            return f"Recall uses keywords only: {name} is not downloaded. Run `cuecard init`."
        self.wake()
        if self._worker.failure and name == self._worker.model:
            return (
                f"Recall uses keywords only: {name} could not be loaded ({self._worker.failure})."
                f" See {self._home.log}, or set recall.model to another model."
            )
        return "Recall uses keywords only while the model loads."


class Worker:
    """The background thread that loads the model and then keeps the index up to date."""

    def __init__(
        self, home: Home, file: IndexFile, cards: CardStore, settings: SettingsFile, pace: Pace
    ) -> None:
        self._home, self._file, self._cards = home, file, cards
        self._settings, self._pace = settings, pace
        self._woken = threading.Event()
        self._stopping = threading.Event()
        self._settled = threading.Event()
        self._draining = threading.Lock()
        self.indexing_error = ""
        """Why the last step failed. Empty once one has succeeded."""
        self._thread = threading.Thread(target=self._run, name="recall", daemon=True)
        self._files: ModelFiles | None = None
        self._lull_at = 0.0
        self.encoder: Encoder | None = None
        self.model = ""
        """The setting that was last acted on."""
        self.failure = ""
        """Why the model that was found could not be loaded."""

    def start(self) -> None:
        self._cards.on_change(self.wake)
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping.set()
        self.wake()
        if self._thread.is_alive():
            self._thread.join()

    def wait_for_model(self, timeout: float) -> None:
        """Wait until the model's first load has succeeded or failed."""
        if self._thread.is_alive():
            self._settled.wait(timeout)

    def drain_keywords(self, timeout: float) -> bool:
        """Index keywords in the caller's thread, taking turns with any other that does."""
        deadline = time.monotonic() + timeout
        goal, rebuilds = self._cards.last_change, 0
        while not self._stopping.is_set():
            try:
                with self._file.use() as index:
                    indexer = Indexer(index, self._cards)
                    if not indexer.backlog() or index.position >= goal:
                        return True
                    if time.monotonic() > deadline:
                        break
                    with self._draining:
                        indexer.index_keywords(self._pace.give_way)
            except BadIndexError:
                self.wake()
                rebuilds += 1
                if rebuilds > _QUICK_REBUILDS:
                    break
        return False

    def _run(self) -> None:
        if self._settings.get().recall.model:
            self._stopping.wait(_HEAD_START_S)
        rebuilds = 0
        while not self._stopping.is_set():
            self._woken.clear()
            try:
                has_more = self._step()
                self.indexing_error = ""
                if not has_more:
                    rebuilds = 0
                    self._rest()
            except BadIndexError:
                rebuilds += 1
                self._stopping.wait(_RETRY_S if rebuilds > _QUICK_REBUILDS else 0)
            except Exception as error:  # A full disk, say. Searches go on with what is indexed.
                self.indexing_error = str(error) or type(error).__name__
                log.exception("Indexing failed, and will be tried again")
                self._settled.set()
                self._woken.wait(_RETRY_S)

    def _rest(self) -> None:
        """Wait for work, and meanwhile unload a model that nothing uses."""
        while True:
            idle_s = self._settings.get().recall.unload_minutes * 60
            if self._woken.wait(min(idle_s or _IDLE_CHECK_S, _IDLE_CHECK_S)):
                return
            if idle_s and self.encoder:
                self.encoder.unload_if_idle(idle_s)

    def _step(self) -> bool:
        """Do one batch of indexing, merging or embedding. Return False if nothing was left."""
        self._follow_setting()
        pause = self._pace.give_way
        with self._file.use() as index:
            indexer = Indexer(index, self._cards)
            indexer.use_model(self.encoder, pause)
            self._settled.set()
            with self._draining:
                if indexer.index_keywords(pause):
                    self._lull_at = time.monotonic() + _LULL_S
                    return True
            pause()
            if not indexer.needs_merge():
                return indexer.embed(_VECTORS_PER_WRITE, pause)
            if time.monotonic() >= self._lull_at:
                indexer.merge_postings()
                return True
        # While a bulk is arriving, each batch would undo the merge, and embedding would slow it.
        self._woken.wait(self._lull_at - time.monotonic())
        return True

    def _follow_setting(self) -> None:
        name = self._settings.get().recall.model
        files = find_model(self._home, name)
        # A loaded model outlives its files, which a cleaner of caches may remove.
        if name == self.model and files in (self._files, None):
            return
        self._files, self.encoder, self.failure = files, None, ""
        with self._file.use() as index:
            Indexer(index, self._cards).use_model(None, self._pace.give_way)
        self.model = name
        if files is None:
            return
        try:
            self._pace.give_way()
            from cuecard.recall.encoder import Encoder

            self._pace.give_way()
            self.encoder = Encoder(files)
        except Exception as error:  # ONNX Runtime and tokenizers raise plain `Exception`s.
            log.exception("Could not load %s", files.weights)
            self.failure = type(error).__name__
