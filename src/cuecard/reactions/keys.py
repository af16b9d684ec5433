"""Each server's key: in the system keyring where there is one, and otherwise in a private file."""

import json
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cuecard.edge.files import remove, write_atomically
from cuecard.edge.home import Home
from cuecard.reactions.models import SetupError
from cuecard.reactions.parallel import gather

KEYRING = "the system keyring"
# A locked keyring waits for a dialog that nobody may be there to see.
_KEYRING_WAIT_S = 10


class Keys:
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
        """Returns where it is kept."""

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
        """Every server's key."""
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
    """The text that `action` returns. Empty if there is no keyring, or it fails or stalls."""

    def run() -> object:
        import keyring

        return action(keyring)

    (result,) = gather([run], time.monotonic() + _KEYRING_WAIT_S)
    return result if isinstance(result, str) else ""
