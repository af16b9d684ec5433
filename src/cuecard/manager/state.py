"""What the manager's doors share."""

import os
import time
from dataclasses import dataclass, field

from cuecard.console.sign_ins import SignIns
from cuecard.edge import __version__
from cuecard.errors import CuecardError
from cuecard.manager.faults import as_refusal
from cuecard.manager.tokens import rabi_token
from cuecard.operations.app import App
from cuecard.schema.manager import ManagerStatus
from cuecard.storage.faults import is_corruption


@dataclass
class Manager:
    app: App
    token: str
    socket: str | None
    port: int
    in_flight: int = 0
    last_used: float = field(default_factory=time.monotonic)
    must_stop: bool = False
    sign_ins: SignIns = field(default_factory=SignIns)

    def status(self) -> ManagerStatus:
        return ManagerStatus(
            running=True,
            responding=True,
            pid=os.getpid(),
            version=__version__,
            socket=self.socket,
            url=self.app.url,
            rabi_url=f"{self.app.url}/t/{rabi_token(self.token)}",
            home=self.app.home.root,
            embeddings=self.app.recall.embeddings(),
        )

    def refusal(self, error: Exception) -> CuecardError:
        """After damage the manager ends, because only a new one can set the file aside."""
        self.must_stop |= is_corruption(error)
        return as_refusal(self.app.home, error)
