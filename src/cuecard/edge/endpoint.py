"""Where the manager listens. Clients read this on every call and never keep it."""

import sys

from .files import read_fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .home import Home

FILE_NAME = "endpoint"
LOCK_NAME = "manager.lock"


class Endpoint:
    """A manager's address: a Unix socket if `socket` is set, else a port that needs `token`."""

    def __init__(self, fields: dict[str, str]) -> None:
        self.fields = fields
        self.socket = fields.get("socket", "")
        self.host = fields.get("host", "127.0.0.1")
        self.port = int(fields.get("port") or 0)
        self.prefix = fields.get("prefix", "")
        self.token = fields.get("token", "")
        self.version = fields.get("version", "")
        self.pid = int(fields.get("pid") or 0)


def published(root: str) -> Endpoint | None:
    """Return the endpoint that the home's last manager wrote. It may have died since."""
    fields = read_fields(f"{root}/{FILE_NAME}")
    if sys.platform == "win32":
        from .lock import is_locked

        # A dead manager's port takes seconds to refuse there, or is another program's by now.
        if not is_locked(f"{root}/{LOCK_NAME}"):
            return None
    return Endpoint(fields) if "pid" in fields else None


def explicit(home: "Home") -> Endpoint | None:
    """Return the endpoint that `CUECARD_URL` names. Its manager is never started or replaced."""
    import os

    url = os.environ.get("CUECARD_URL", "").strip()
    if not url:
        return None
    if url.startswith("unix://"):
        return Endpoint({"socket": url.removeprefix("unix://")})
    authority, slash, path = url.removeprefix("http://").partition("/")
    host, _, port = authority.rpartition(":")
    if not url.startswith("http://") or not host or not port.isdigit():
        raise ValueError("CUECARD_URL must look like http://HOST:PORT or unix:///PATH. Fix it.")
    token = os.environ.get("CUECARD_TOKEN", "")
    # This home's token is only ever shown to this machine.
    if not token and host in ("127.0.0.1", "localhost"):
        token = read_fields(home.token).get("token", "")
    prefix = (slash + path).rstrip("/")
    return Endpoint({"host": host, "port": port, "prefix": prefix, "token": token})


def is_newer(version: str, other: str) -> bool:
    def numbers(text: str) -> list[int]:
        return [int(part) if part.isdigit() else 0 for part in text.split(".")]

    return numbers(version) > numbers(other)
