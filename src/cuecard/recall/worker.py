"""The background thread: loads the model, then keeps the index up to date."""

import logging
import threading
import time
from typing import TYPE_CHECKING

from cuecard.cards.store import CardStore
from cuecard.edge.home import Home
from cuecard.pace import Pace
from cuecard.recall.index import BadIndexError, IndexFile
from cuecard.recall.indexer import Indexer
from cuecard.recall.model_files import ModelFiles, find_model
from cuecard.settings import SettingsFile

if TYPE_CHECKING:
    from cuecard.recall.encoder import Encoder

log = logging.getLogger(__name__)

_VECTORS_PER_WRITE = 16
_RETRY_S = 10
_QUICK_REBUILDS = 2
# The hook that started the manager is answered before the imports take the interpreter lock.
_HEAD_START_S = 0.15
_LULL_S = 0.5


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
                if not self._step():
                    rebuilds = 0
                    self._woken.wait()
            except BadIndexError:
                rebuilds += 1
                self._stopping.wait(_RETRY_S if rebuilds > _QUICK_REBUILDS else 0)
            except Exception:  # A full disk, say. Searches go on with what is indexed.
                log.exception("Indexing failed, and will be tried again")
                self._settled.set()
                self._woken.wait(_RETRY_S)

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
            if not indexer.is_untidy():
                return indexer.embed(_VECTORS_PER_WRITE, pause)
            if time.monotonic() >= self._lull_at:
                indexer.tidy()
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
