"""The one way out to a model. It masks, honours a pause, retries and counts tokens."""

import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from cuecard.edge.home import Home
from cuecard.masking import mask
from cuecard.reactions import destinations
from cuecard.reactions.children import Children
from cuecard.reactions.history import History
from cuecard.reactions.host_cli import HostCli
from cuecard.reactions.keys import Keys
from cuecard.reactions.models import Answer, Model, Question, SetupError, TryAgainError
from cuecard.schema.reactions import ReactionSettings
from cuecard.settings import SettingsFile

_ATTEMPTS = 3
_FIRST_WAIT_S = 0.5
_BYTES_PER_TOKEN = 4
# A host CLI has to start, and then writes for the whole panel.
_HOST_SLOWNESS = 3


class Gateway:
    def __init__(self, home: Home, settings: SettingsFile, history: History) -> None:
        self.keys = Keys(home)
        self.stopping = threading.Event()
        self._scratch = home.path("scratch")
        self.settings = settings
        self._history = history
        self._children = Children()
        self._endpoints: dict[tuple[str, str, str, str], Model] = {}
        self._open = threading.RLock()

    def line(self, project: str) -> "Line":
        settings = self.settings.get(project).reactions
        return Line(self, project, settings, self._model(settings))

    @contextmanager
    def while_open(self) -> Iterator[None]:
        """For a late call's use of the databases, which close soon after we do."""
        with self._open:
            if self.stopping.is_set():
                raise SetupError("The manager is stopping. Try again.")
            yield

    def spend(self, project: str, answer: Answer) -> None:
        with self.while_open():
            self._history.spend(project, answer.input_tokens, answer.output_tokens)

    def close(self) -> None:
        with self._open:
            self.stopping.set()
        self._children.close()

    def _model(self, settings: ReactionSettings) -> Model:
        if settings.provider == "host":
            program = destinations.host_program(settings)
            return HostCli(program, settings.model, self._children, self._scratch)
        from cuecard.reactions.endpoints import Anthropic, OpenAiCompatible

        url = destinations.base_url(settings)
        key = next(filter(None, map(self.keys.get, destinations.key_owners(settings))), "")
        if not key and destinations.needs_key(settings):
            raise SetupError(
                f"{url} needs a key. Give one with `cuecard init KEY`, or set reactions.base_url."
            )
        kind = Anthropic if settings.provider == "anthropic" else OpenAiCompatible
        # Kept, because an endpoint remembers which options its server accepts.
        identity = (settings.provider, url, settings.model, key)
        return self._endpoints.setdefault(identity, kind(url, settings.model, key))


class Line:
    """One project's model, for the calls of one reaction."""

    def __init__(
        self, gateway: Gateway, project: str, settings: ReactionSettings, model: Model
    ) -> None:
        self.project = project
        self.name = destinations.model_name(settings)
        self.is_host = settings.provider == "host"
        self.patience_s = settings.deadline_seconds * (_HOST_SLOWNESS if self.is_host else 1)
        self.stopping = gateway.stopping
        self._gateway = gateway
        self._model = model
        self._spent: list[int] = []

    @property
    def tokens(self) -> int:
        return sum(self._spent)

    def ask(self, question: Question, deadline: float) -> str:
        question = replace(question, system=mask(question.system), user=mask(question.user))
        answer = self._persist(question, deadline)
        if not answer.input_tokens + answer.output_tokens:
            given = len((question.system + question.user).encode()) // _BYTES_PER_TOKEN
            answer = Answer(answer.text, given, len(answer.text) // _BYTES_PER_TOKEN)
        self._spent.append(answer.input_tokens + answer.output_tokens)
        self._gateway.spend(self.project, answer)
        return answer.text

    def _persist(self, question: Question, deadline: float, attempt: int = 1) -> Answer:
        if self._gateway.settings.is_paused(self.project):
            raise SetupError("Cuecard is paused here, so nothing is sent. Run `cuecard resume`.")
        try:
            return self._model.answer(question, deadline)
        except TryAgainError as error:
            # The readers were turned away together, and should not come back together.
            wait = (error.after_s or _FIRST_WAIT_S * 2 ** (attempt - 1)) + random.uniform(0, 0.2)
            too_late = time.monotonic() + wait >= deadline
            if attempt == _ATTEMPTS or too_late or self.stopping.wait(wait):
                raise
        return self._persist(question, deadline, attempt + 1)
