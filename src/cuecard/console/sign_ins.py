"""One-time links, and the browsers that have used one. None of it outlives the manager."""

import asyncio
import secrets
import threading
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from cachetools import LRUCache

from cuecard.core import Call
from cuecard.schema.console import SignInLink
from cuecard.schema.projects import Workspace

SIGN_IN_PATH = "/sign-in"
LINK_LASTS = timedelta(minutes=5)
SIGN_IN_LASTS = timedelta(days=7)


def _secret() -> str:
    return secrets.token_urlsafe(24)


@dataclass(frozen=True, slots=True)
class Notice:
    text: str
    failed: bool = False


@dataclass(slots=True)
class SignIn:
    start: Workspace
    """Where `cuecard ui` ran."""
    expires_at: datetime
    cookie: str = field(default_factory=_secret)
    form_token: str = field(default_factory=_secret)
    notice: Notice | None = None
    """Shown once, on the next page."""
    saving: asyncio.Lock = field(default_factory=asyncio.Lock)
    saved: LRUCache[int, tuple[str, Notice | None]] = field(default_factory=lambda: LRUCache(20))
    """For the forms that were last saved, where each led and what it said."""
    last_cue: dict[str, dict[str, str]] = field(default_factory=dict)
    """By project, the fields of the cue that was last tried."""


class SignIns:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._links: dict[str, SignIn] = {}
        self._browsers: dict[str, SignIn] = {}

    def invite(self, call: Call) -> SignInLink:
        # The console acts as the user, so a link would lift every rule that holds for an agent.
        call.require_user("open the console")
        code, waiting = _secret(), SignIn(call.workspace, call.core.clock() + LINK_LASTS)
        with self._lock:
            self._expire(call.core.clock())
            self._links[code] = waiting
        return SignInLink(
            url=f"{call.core.url}{SIGN_IN_PATH}?code={code}", expires_at=waiting.expires_at
        )

    def redeem(self, code: str, now: datetime, former: SignIn | None) -> SignIn | None:
        """Use up a link. A browser that signs in again keeps its form token, for its open tabs."""
        with self._lock:
            self._expire(now)
            sign_in = self._links.pop(code, None)
            if sign_in:
                sign_in.expires_at = now + SIGN_IN_LASTS
                self._browsers[sign_in.cookie] = sign_in
            if sign_in and former:
                sign_in.form_token = former.form_token
                self._browsers.pop(former.cookie, None)
            return sign_in

    def find(self, cookie: str, now: datetime) -> SignIn | None:
        with self._lock:
            self._expire(now)
            return self._browsers.get(cookie)

    def end(self, sign_in: SignIn) -> None:
        with self._lock:
            self._browsers.pop(sign_in.cookie, None)

    def _expire(self, now: datetime) -> None:
        for table in (self._links, self._browsers):
            for key in [key for key, sign_in in table.items() if sign_in.expires_at <= now]:
                del table[key]
