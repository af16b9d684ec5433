"""What every provider of a model has in common, and where the settings send a text."""

import ipaddress
import shutil
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar
from urllib.parse import urlsplit

from cuecard import hosts
from cuecard.errors import UnavailableError
from cuecard.schema.reactions import HOST_PROGRAMS, ReactionSettings, Trigger
from cuecard.threads import STOP_CHECK_S, run_aside

T = TypeVar("T")

STOPPING = "The call was cancelled, or the manager is stopping. Try again."
_DEFAULT_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}

_SENT_BY: dict[Trigger, str] = {
    "copy": "changed user-facing strings in templates, components and locale files",
    "docs": "changed paragraphs of the README and the docs",
    "errors": "new error messages in source files",
    "commit": "commit messages",
    "pr": "titles and descriptions of pull requests",
}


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
    ran_out: bool = False
    """True if the model stopped because it had written all the tokens that it may."""


class Model(Protocol):
    def answer(self, question: Question, deadline: float, stop: threading.Event) -> Answer:
        """Ask once, until `deadline`, which is on `time.monotonic`, or until `stop` is set."""


class ModelError(UnavailableError):
    """A call gave no usable answer."""


class SetupError(ModelError):
    """The model cannot be used as it is set up, so every other call would fail too."""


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


def gather(
    calls: Sequence[Callable[[], T]], patience_s: float, stop: threading.Event
) -> list[T | Exception]:
    """Run model calls side by side, and return each one's result or error, in order.

    It waits `patience_s` from the latest result, because a local server takes one call at a time.
    """
    futures = [run_aside(call, "model call") for call in calls]
    waiting, give_up = set(futures), time.monotonic() + patience_s
    while waiting and not stop.is_set() and (left := give_up - time.monotonic()) > 0:
        finished, waiting = wait(waiting, min(left, STOP_CHECK_S), FIRST_COMPLETED)
        if finished:
            give_up = time.monotonic() + patience_s
    results: list[T | Exception] = []
    for future in futures:
        try:
            results.append(future.result() if future.done() else too_slow())
        except Exception as error:
            results.append(error)
    return results


def token_count(usage: object, name: str) -> int:
    """Return a count from a provider's usage report, or 0 if it is missing or absurd."""
    value = usage.get(name) if isinstance(usage, dict) else None
    return value if isinstance(value, int) and 0 <= value < 10**9 else 0


def base_url(settings: ReactionSettings) -> str:
    return (settings.base_url or _DEFAULT_URLS[settings.provider]).rstrip("/")


def needs_key(settings: ReactionSettings) -> bool:
    return settings.provider != "host" and base_url(settings) in _DEFAULT_URLS.values()


def key_owners(settings: ReactionSettings) -> list[str]:
    """Return the servers whose key may be sent, first the endpoint's own.

    A key never goes to another server, except to one on this machine, which may be a proxy.
    """
    url = base_url(settings)
    urls = [url, _DEFAULT_URLS[settings.provider]] if is_local(url) else [url]
    return [f"{parts.scheme}://{parts.netloc.lower()}" for parts in map(urlsplit, urls)]


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def host_program(settings: ReactionSettings) -> str:
    return settings.host or next(filter(shutil.which, HOST_PROGRAMS), "")


def account_variable(program: str) -> str:
    """Return the variable that moves a host's folder, and with it the account."""
    folder = hosts.find(program).folder
    return folder.variable if folder else ""


def model_name(settings: ReactionSettings) -> str:
    if settings.provider == "host":
        return " ".join(filter(None, [host_program(settings), settings.model]))
    return settings.model


def disclosure(settings: ReactionSettings) -> str:
    """Return the text that tells the user what is sent, and to whom."""
    if not settings.has_model:
        suggest = " Triggers only suggest `ask` to the agent (manual-suggest)."
        return (
            f"No model is set, so nothing is sent.{suggest if settings.triggers else ''}"
            " Choose one with `cuecard init --provider host` or `--model`."
        )
    if settings.provider == "host":
        receiver = f"the model provider that `{host_program(settings)}` is logged in to"
    else:
        receiver = f"{settings.model} at {base_url(settings)}"
    lines = [
        f"For audience reactions in this project, Cuecard sends to {receiver}:",
        "  - any text that you or an agent give to `ask`",
        "  - to build the readers: parts of the README and docs, issue titles, this project's"
        " cards and files that you add",
        *(f"  - by itself ({name}): {_SENT_BY[name]}" for name in settings.triggers),
    ]
    if settings.triggers:
        lines.append("  - with each of those, the start of your last prompt and the run's task")
        lines.append(f"Triggers ask at most {settings.cap} times a session.")
    return "\n".join([*lines, "Secrets are masked first. User-scope cards are never sent."])
