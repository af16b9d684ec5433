"""Where a project is shared: the server's URL, and the name of the project's shelf there.

A URL's password goes to libpq and to one private file, and nowhere else.
"""

import importlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cuecard.errors import InvalidError, UnavailableError
from cuecard.files import remove, write_atomically
from cuecard.masking import MASK
from cuecard.projects.programs import output_of
from cuecard.schema.projects import Workspace

_EXAMPLE = "postgresql://USER@HOST/DATABASE"

_GIT_TIMEOUT_S = 10
_PROJECT = "project:"
_BY_COMMIT = f"{_PROJECT}commit "


class OfflineError(UnavailableError):
    """The server cannot be reached, which usually passes by itself."""


@dataclass(frozen=True, slots=True)
class Address:
    url: str = field(repr=False)
    shown: str
    """The user, host and database, which are safe to print."""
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
            "Team sync needs psycopg, which is not installed. Install Cuecard again as"
            " `cuecard[all]`, then run `cuecard manager stop`. Windows on ARM has no psycopg;"
            " `cuecard share` works there."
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
    """Keeps each server's URL in a private file, so that no backup or export holds a password.

    Callers must not write at the same time.
    """

    def __init__(self, path: str) -> None:
        self._path = Path(path)

    def get(self, server: str) -> str | None:
        return self._read().get(server)

    def save(self, address: Address) -> None:
        self._write(self._read() | {address.shown: address.url})

    def keep_only(self, servers: set[str]) -> None:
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


@dataclass(frozen=True, slots=True)
class SharedShelf:
    name: str
    first_commit: str | None = None


def display_name(name: str) -> str:
    return name.partition(":")[2]


def shelf_named(project: str) -> SharedShelf:
    return SharedShelf(_PROJECT + project)


def shelf_of_repository(workspace: Workspace, origin: str | None) -> SharedShelf:
    """Return the shelf named after the repository's origin, or else after its first commit."""
    commit = first_commit(workspace)
    if origin:
        return SharedShelf(_PROJECT + origin, commit)
    if commit:
        return SharedShelf(_BY_COMMIT + commit, commit)
    raise InvalidError(
        "This project has no origin and no commit, so teammates could not find it."
        " Give it a name with --project NAME."
    )


def find_shelf(ours: SharedShelf, shelves: Sequence[SharedShelf]) -> SharedShelf | None:
    """Return the server's shelf for the same repository as `ours`, if there is exactly one.

    Forks and copies of a template share a first commit, so two hosted origins never match.
    """
    if same := next((shelf for shelf in shelves if shelf.name == ours.name), None):
        return same
    relatives = [
        shelf
        for shelf in shelves
        if ours.first_commit
        and shelf.first_commit == ours.first_commit
        and not (_is_hosted(shelf) and _is_hosted(ours))
    ]
    return relatives[0] if len(relatives) == 1 else None


def _is_hosted(shelf: SharedShelf) -> bool:
    return not (shelf.name.startswith(_BY_COMMIT) or os.path.isabs(display_name(shelf.name)))


def first_commit(workspace: Workspace) -> str | None:
    # The oldest commit of a shallow clone is not the repository's first.
    if not workspace.git_dir or os.path.exists(os.path.join(workspace.common_dir, "shallow")):
        return None
    command = ["git", "rev-list", "--max-parents=0", "--first-parent", "HEAD"]
    return (output_of(command, workspace.root, _GIT_TIMEOUT_S) or "").strip() or None
