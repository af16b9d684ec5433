"""What the manager's doors share, and the tokens that open its loopback port."""

import hmac
import os
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from cuecard.app import App
from cuecard.console.sign_ins import SignIns
from cuecard.edge import __version__
from cuecard.edge.files import read_fields, write_fields
from cuecard.edge.home import Home
from cuecard.schema.manager import ManagerStatus


@dataclass
class Manager:
    app: App
    token: str
    socket: str | None
    port: int
    in_flight: int = 0
    last_used: float = field(default_factory=time.monotonic)
    sign_ins: SignIns = field(default_factory=SignIns)
    stop: Callable[[], None] = lambda: None
    """Ends the manager once the requests in flight are answered."""

    def status(self) -> ManagerStatus:
        return ManagerStatus(
            running=True,
            responding=True,
            pid=os.getpid(),
            version=__version__,
            socket=self.socket,
            url=self.app.core.url,
            rabi_url=f"{self.app.core.url}/t/{rabi_token(self.token)}",
            home=self.app.core.home.root,
            embeddings=self.app.core.recall.embeddings(),
        )


def load_token(home: Home) -> str:
    """Return the home's token, which is made once and survives a restart."""
    token = read_fields(home.token).get("token")
    if not token:
        token = f"cct_{secrets.token_hex(24)}"
        write_fields(home.token, token=token)
    return token


def rabi_token(token: str) -> str:
    """Return the token for RabiRoute's routes. It opens no others, since it stands in a URL."""
    return f"cct_{hmac.new(token.encode(), b'rabi', 'sha256').hexdigest()[:32]}"


def is_equal(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode("utf-8", "replace"), expected.encode())
