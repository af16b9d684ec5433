"""Every call to a model passes here, to get its key and be masked, retried and counted."""

import json
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from cuecard.edge.home import Home
from cuecard.files import remove, write_atomically
from cuecard.masking import mask
from cuecard.projects.programs import end_programs
from cuecard.reactions import models
from cuecard.reactions.history import History
from cuecard.reactions.host_cli import HostCli
from cuecard.reactions.models import (
    STOPPING,
    Answer,
    Model,
    Question,
    SetupError,
    TryAgainError,
)
from cuecard.schema.reactions import ReactionSettings
from cuecard.settings import SettingsFile
from cuecard.threads import Stop, run_aside, wait_for

KEYRING = "the system keyring"
# A locked keyring waits for a dialog that nobody may be there to see.
_KEYRING_WAIT_S = 10

_ATTEMPTS = 3
_FIRST_WAIT_S = 0.5
_BYTES_PER_TOKEN = 4
# A host CLI has to start, and then writes for the whole panel.
_HOST_SLOWNESS = 3
# No server's context is smaller, so a lower count means a cache and not a cut.
_SMALLEST_CONTEXT = 1000


class Keys:
    """Keeps each server's key in the system keyring, or in a private file if there is none."""

    def __init__(self, home: Home) -> None:
        self._path = Path(home.path("keys.json"))
        self._service = f"cuecard {home.root}"
        self._lock = threading.Lock()
        self._unlocked: dict[str, str] = {}

    def get(self, server: str) -> str:
        with self._lock:
            key = self._entries().get(server, "")
            if key == KEYRING:
                key = self._unlocked.get(server) or _with_keyring(
                    lambda keyring: keyring.get_password(self._service, server)
                )
                if not key:
                    raise SetupError(
                        "The key is in the system keyring, which cannot be read. Unlock it and"
                        " add the extra `models`, or give the key again with `cuecard init KEY`."
                    )
                self._unlocked[server] = key
            return key

    def save(self, server: str, key: str) -> str:
        """Save the server's key, and return where it is kept."""

        def store(keyring: Any) -> Any:
            keyring.set_password(self._service, server, key)
            return keyring.get_password(self._service, server)

        with self._lock:
            in_keyring = _with_keyring(store) == key
            self._unlocked.pop(server, None)
            entries = self._entries() | {server: KEYRING if in_keyring else key}
            write_atomically(self._path, json.dumps(entries).encode())
        return KEYRING if in_keyring else str(self._path)

    def forget(self) -> None:
        """Delete every server's key."""
        with self._lock:
            stored = [server for server, key in self._entries().items() if key == KEYRING]
            if stored:
                _with_keyring(lambda ring: [ring.delete_password(self._service, s) for s in stored])
            self._unlocked.clear()
            remove(self._path)

    def _entries(self) -> dict[str, str]:
        try:
            return {name: str(key) for name, key in json.loads(self._path.read_bytes()).items()}
        except (OSError, ValueError, AttributeError):
            return {}


def _with_keyring(action: Callable[[Any], object]) -> str:
    """Return the text that `action` gives. Empty if the keyring is missing, fails or stalls."""

    def run() -> object:
        import keyring

        return action(keyring)

    call = run_aside(run, "keyring")
    if not wait_for([call], time.monotonic() + _KEYRING_WAIT_S) or call.exception():
        return ""
    result = call.result()
    return result if isinstance(result, str) else ""


class Gateway:
    """Gives out model clients, and stops their calls when the manager closes."""

    def __init__(self, home: Home, settings: SettingsFile, history: History, keys: Keys) -> None:
        self.stopping = threading.Event()
        self._scratch = home.path("scratch")
        self._settings = settings
        self._history = history
        self._keys = keys
        self._endpoints: dict[tuple[object, ...], Model] = {}
        self._open = threading.RLock()

    def client_for(self, project: str, cancelled: threading.Event | None = None) -> "ModelClient":
        """Return a client for one reaction, whose calls end when `cancelled` is set."""
        settings = self._settings.get(project).reactions
        return ModelClient(self, project, settings, self._model(settings), cancelled)

    def require_unpaused(self, project: str) -> None:
        if self._settings.is_paused(project):
            raise SetupError("Cuecard is paused here, so nothing is sent. Run `cuecard resume`.")

    @contextmanager
    def while_open(self) -> Iterator[None]:
        """Keep the manager from closing its databases meanwhile. Raises if it is closing."""
        with self._open:
            if self.stopping.is_set():
                raise SetupError(STOPPING)
            yield

    def record_tokens(self, project: str, answer: Answer) -> None:
        with self.while_open():
            self._history.record_tokens(project, answer.input_tokens, answer.output_tokens)

    def close(self) -> None:
        with self._open:
            self.stopping.set()
        end_programs()

    def _model(self, settings: ReactionSettings) -> Model:
        if settings.provider == "host":
            program = models.host_program(settings)
            return HostCli(program, settings.model, settings.host_folder, self._scratch)
        from cuecard.reactions.endpoints import Anthropic, OpenAiCompatible

        url = models.base_url(settings)
        key = next(filter(None, map(self._keys.get, models.key_owners(settings))), "")
        if not key and models.needs_key(settings):
            raise SetupError(
                f"{url} needs a key. Give one with `cuecard init KEY`, or set reactions.base_url."
            )
        kind = Anthropic if settings.provider == "anthropic" else OpenAiCompatible
        # Kept, because an endpoint remembers which options its server accepts.
        arguments = (url, settings.model, key, settings.max_tokens)
        return self._endpoints.setdefault((settings.provider, *arguments), kind(*arguments))


class ModelClient:
    """Calls one project's model for one reaction, and adds up the tokens."""

    def __init__(
        self,
        gateway: Gateway,
        project: str,
        settings: ReactionSettings,
        model: Model,
        cancelled: threading.Event | None,
    ) -> None:
        self.project = project
        self.name = models.model_name(settings)
        self.is_host = settings.provider == "host"
        self.timeout_s = settings.deadline_seconds * (_HOST_SLOWNESS if self.is_host else 1)
        self.stopping = Stop(gateway.stopping, cancelled)
        self.notes: set[str] = set()
        """What the user should know about these calls."""
        self._gateway = gateway
        self._model = model
        self._spent: list[int] = []

    @property
    def tokens(self) -> int:
        return sum(self._spent)

    def ask(self, question: Question, deadline: float, stop: threading.Event | None = None) -> str:
        """Mask the question, send it, record its cost, and return the reply's text."""
        question = replace(question, system=mask(question.system), user=mask(question.user))
        answer = self._answer_with_retries(question, deadline, stop or self.stopping)
        given = len((question.system + question.user).encode()) // _BYTES_PER_TOKEN
        if not answer.input_tokens + answer.output_tokens:
            written = len(answer.text) // _BYTES_PER_TOKEN
            answer = replace(answer, input_tokens=given, output_tokens=written)
        self._spent.append(answer.input_tokens + answer.output_tokens)
        self._gateway.record_tokens(self.project, answer)
        if _SMALLEST_CONTEXT <= answer.input_tokens < given * 2 / 3:
            self.notes.add(
                f"The model read {answer.input_tokens} tokens of a longer text, so its server has"
                " probably cut the rest. Enlarge its context (OLLAMA_CONTEXT_LENGTH in Ollama)."
            )
        if answer.ran_out and not answer.text.strip():
            raise SetupError(
                "The model used up its tokens on reasoning, and gave no answer."
                " Raise reactions.max_tokens, or choose a model that reasons less."
            )
        return answer.text

    def _answer_with_retries(
        self, question: Question, deadline: float, stop: threading.Event, attempt: int = 1
    ) -> Answer:
        self._gateway.require_unpaused(self.project)
        if stop.is_set():
            raise SetupError(STOPPING)
        try:
            return self._model.answer(question, deadline, stop)
        except TryAgainError as error:
            # The readers failed at the same time, and should not all retry at the same time.
            wait = (error.after_s or _FIRST_WAIT_S * 2 ** (attempt - 1)) + random.uniform(0, 0.2)
            too_late = wait >= min(self.timeout_s, deadline - time.monotonic())
            if attempt == _ATTEMPTS or too_late or stop.wait(wait):
                raise
        return self._answer_with_retries(question, deadline, stop, attempt + 1)
