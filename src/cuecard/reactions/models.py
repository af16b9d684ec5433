"""What every provider of a model has in common."""

from dataclasses import dataclass
from typing import Any, Protocol

from cuecard.errors import UnavailableError


@dataclass(frozen=True, slots=True)
class Question:
    system: str
    user: str
    schema: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    """Empty if the model refused."""
    input_tokens: int = 0
    output_tokens: int = 0


class Model(Protocol):
    def answer(self, question: Question, deadline: float) -> Answer:
        """One attempt. `deadline` is on `time.monotonic`."""


class ModelError(UnavailableError):
    """A call gave no usable answer."""


class SetupError(ModelError):
    """Every other call would fail in the same way."""


class TooLongError(ModelError):
    """The question does not fit the model's context."""


class MalformedError(ModelError):
    """The model answered, but not with what was asked for."""


class TryAgainError(ModelError):
    def __init__(self, message: str, after_s: float | None = None) -> None:
        super().__init__(message)
        self.after_s = after_s


def too_slow() -> ModelError:
    return ModelError(
        "The model did not answer in time. Try again, or raise reactions.deadline_seconds."
    )


def count(usage: object, name: str) -> int:
    """A token count from a provider's reply, whatever shape that has."""
    value = usage.get(name) if isinstance(usage, dict) else None
    return value if isinstance(value, int) and 0 <= value < 10**9 else 0
