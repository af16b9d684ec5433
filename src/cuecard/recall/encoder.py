"""Runs the embedding model. Importing this loads NumPy."""

import os
import re
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from cuecard.recall.model_files import ModelFiles

Floats = NDArray[np.float32]

CARD_TOKENS = 128
_CHARACTERS_PER_TOKEN = 12  # More than any real text has; only bounds the tokenizer's work.
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_DECORATION = re.compile(r"([^\w\s])\1+|[`_]")
_UNRELATED = (
    "The release script signs each archive.",
    "Buttons use the accent colour on hover.",
    "My sister adopted a puppy last spring.",
    "Index the orders table by customer.",
    "Simmer the onions until they are soft.",
    "A worker thread deadlocks on shutdown.",
)
_TRANSLATED = ("The weather is very cold today.", "今天天气很冷。")


class _Model:
    def __init__(self, files: ModelFiles) -> None:
        tokenizer = Tokenizer.from_file(str(files.tokenizer))
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        self._session = _open_session(files.weights)
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]

    def run(self, text: str, longest: int) -> Any:
        """Return the mean of the vectors of the text's first tokens."""
        ids = self._tokenizer.encode(text).ids or [0]
        if len(ids) > longest:
            ids = ids[: longest - 1] + ids[-1:]
        row = np.array([ids], dtype=np.int64)
        given = {"input_ids": row, "attention_mask": np.ones_like(row)}
        feed = {name: given[name] if name in given else np.zeros_like(row) for name in self._inputs}
        return np.atleast_2d(self._session.run(self._output, feed)[0][0]).mean(axis=0)


class Encoder:
    """Turns text into vectors. It is thread-safe, uses one core and frees the interpreter lock."""

    def __init__(self, files: ModelFiles) -> None:
        self.identity = files.identity
        self._files = files
        self._model: _Model | None = None
        self._loading = threading.Lock()
        self._used_at = time.monotonic()
        # A cue is begun before it is searched for.
        self.start_blend = lru_cache(maxsize=16)(self._start_blend)
        self._readers = ThreadPoolExecutor(2, thread_name_prefix="encoder")
        probes = np.array([self.embed(text) for text in _UNRELATED])
        self.dimensions: int = probes.shape[1]
        cosines = (probes[:, np.newaxis] * probes).sum(axis=2)[np.triu_indices(len(probes), 1)]
        self.spread = max(1 - float(cosines.mean()), 0.01)
        """The distance between unrelated texts. Models differ fivefold, and one gate serves all."""
        english, chinese = map(self.embed, _TRANSLATED)
        self.multilingual = 1 - float((english * chinese).sum()) < self.spread / 2

    def embed(self, text: str, longest: int = CARD_TOKENS) -> Floats:
        """Return the text's unit vector.

        There is no batch form: in a batch, a quantised model's vectors depend on the other texts.
        """
        text = text[: longest * _CHARACTERS_PER_TOKEN].encode(errors="replace").decode()
        mean = self._loaded().run(_CAMEL.sub(" ", _DECORATION.sub(" ", text)), longest)
        return np.asarray(mean / max(np.linalg.norm(mean), 1e-9), np.float32)

    @property
    def is_loaded(self) -> bool:
        return self._model is not None

    def unload_if_idle(self, seconds: float) -> None:
        """Free the model's memory if it has been unused that long. The next use loads it again."""
        with self._loading:
            # A model whose files a cleaner of caches has removed could not come back.
            can_return = self._files.weights.exists() and self._files.tokenizer.exists()
            if self._model and can_return and time.monotonic() - self._used_at >= seconds:
                self._model = None

    def _loaded(self) -> _Model:
        with self._loading:
            self._model = self._model or _Model(self._files)
            self._used_at = time.monotonic()
            return self._model

    def _start_blend(self, texts: tuple[str, ...], longest: int) -> Future[Floats]:
        """Start working out the mean of the texts' vectors in another thread."""
        return self._readers.submit(self._blend, texts, longest)

    def _blend(self, texts: Sequence[str], longest: int) -> Floats:
        return np.asarray(np.mean([self.embed(text, longest) for text in texts], axis=0))


def _open_session(weights: Path) -> Any:
    # Unless this is set before its import, ONNX Runtime makes a device id and reports to Microsoft.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
