"""A server's URL. Its password goes to libpq and to one private file, and nowhere else."""

import importlib
import json
import threading
from dataclasses import dataclass, field
from pathlib import Path

from cuecard.edge.files import remove, write_atomically
from cuecard.errors import InvalidError, UnavailableError
from cuecard.masking import MASK

_EXAMPLE = "postgresql://USER@HOST/DATABASE"


@dataclass(frozen=True, slots=True)
class Address:
    url: str = field(repr=False)
    shown: str
    """Says who connects where, and is safe to print."""
    secrets: tuple[str, ...] = field(repr=False)

    def redact(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, MASK)
        return text


def require_driver() -> None:
    try:
        importlib.import_module("psycopg")
    except ImportError:
        raise UnavailableError(
            "Team sync needs psycopg, which is not installed."
            ' Run `pip install ".[team]"` in your clone of Cuecard, then `cuecard manager stop`.'
        ) from None


def parse_url(url: str) -> Address:
    require_driver()
    from psycopg import Error
    from psycopg.conninfo import conninfo_to_dict

    try:
        parts = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (Error, ValueError):
        # The parser's own message quotes the URL.
        parts = {}
    if not parts or "\0" in url:
        raise InvalidError(f"That is not a PostgreSQL URL. It should look like {_EXAMPLE}.")
    host, port, database = (parts.get(name, "") for name in ("host", "port", "dbname"))
    # With a bare @ or / in it, libpq takes part of the password for one of these.
    if "@" in host[1:] or "@" in database or port.strip("0123456789,"):
        raise InvalidError(
            "The URL's host, port or database is malformed."
            " In a password, write @ as %40 and / as %2F."
        )
    place = parts.get("service") or host or parts.get("hostaddr", "")
    user = f"{parts['user']}@" if "user" in parts else ""
    shown = f"{user}{place}{':' + port if port else ''}/{database}"
    return Address(url, shown, tuple(v for name, v in parts.items() if "password" in name and v))


class SavedUrls:
    """Kept out of the store, so that no backup or export holds a password."""

    def __init__(self, path: str) -> None:
        self._path = Path(path)
        self._lock = threading.Lock()

    def get(self, server: str) -> str | None:
        return self._read().get(server)

    def save(self, address: Address) -> None:
        with self._lock:
            self._write(self._read() | {address.shown: address.url})

    def keep_only(self, servers: set[str]) -> None:
        with self._lock:
            urls = self._read()
            if urls.keys() - servers:
                self._write({server: url for server, url in urls.items() if server in servers})

    def _read(self) -> dict[str, str]:
        try:
            return {key: str(url) for key, url in json.loads(self._path.read_bytes()).items()}
        except (OSError, ValueError, AttributeError):
            return {}

    def _write(self, urls: dict[str, str]) -> None:
        if urls:
            write_atomically(self._path, json.dumps(urls, indent=2).encode())
        else:
            remove(self._path)
