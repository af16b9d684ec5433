"""Runs the embedding model. Importing this loads NumPy and ONNX Runtime."""

from dataclasses import dataclass

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from cuecard.recall.model_files import ModelFiles

Floats = NDArray[np.float32]

CARD_TOKENS = 128
_CHARACTERS_PER_TOKEN = 12  # More than any real text has; only bounds the tokenizer's work.


@dataclass(frozen=True, slots=True)
class Embedding:
    vector: Floats
    """The whole text, at unit length."""
    tokens: Floats
    """A row for each token, as read in its context."""


class Encoder:
    """Safe to share between threads. It uses one core, and frees the interpreter lock."""

    def __init__(self, files: ModelFiles) -> None:
        self.identity = files.identity
        tokenizer = Tokenizer.from_file(str(files.tokenizer))
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            str(files.weights), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]
        self.dimensions = len(self.embed("ready").vector)

    def embed(self, text: str, longest: int = CARD_TOKENS) -> Embedding:
        """One text at a time: in a batch, a quantised model's vectors depend on their company."""
        text = text[: longest * _CHARACTERS_PER_TOKEN].encode(errors="replace").decode()
        ids = self._tokenizer.encode(text).ids
        if len(ids) > longest:
            ids = ids[: longest - 1] + ids[-1:]
        row = np.array([ids], dtype=np.int64)
        given = {"input_ids": row, "attention_mask": np.ones_like(row)}
        feed = {name: given[name] if name in given else np.zeros_like(row) for name in self._inputs}
        states = np.atleast_2d(self._session.run(self._output, feed)[0][0]).astype(np.float32)
        return Embedding(unit(states.mean(axis=0)), states[1:-1] if len(states) > 2 else states)


def unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = vectors / np.maximum(lengths, 1e-9)
    return scaled
