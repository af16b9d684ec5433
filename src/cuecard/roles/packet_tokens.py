"""Makes and checks the token in the `API base` line of a message, or of an agent without tools."""

import hmac
from collections.abc import Iterable
from datetime import timedelta

from cuecard.clock import Clock
from cuecard.storage.database import Database

_PREFIX = "cct_"
_TAG = 12


class PacketTokens:
    """Tokens for one role in one project, good until the end of the next day in UTC.

    They are derived and not stored, so that a preview writes nothing.
    """

    def __init__(self, store: Database, clock: Clock) -> None:
        self._store = store
        self._clock = clock

    def issue(self, role: str, project: str, days_ago: int = 0) -> str:
        day = (self._clock() - timedelta(days=days_ago)).date().isoformat()
        return _PREFIX + self._tag(role) + self._tag(project) + self._sign(role, project, day)[:32]

    def holder(
        self, token: str, roles: Iterable[str], projects: Iterable[str]
    ) -> tuple[str, str] | None:
        """Return the role and the project of a token that is still good."""
        tags = token.removeprefix(_PREFIX)
        role = next((r for r in roles if self._tag(r) == tags[:_TAG]), None)
        project = role and next((p for p in projects if self._tag(p) == tags[_TAG : 2 * _TAG]), "")
        if not role or not project:
            return None
        good = [self.issue(role, project, days_ago).encode() for days_ago in (0, 1)]
        fits = any(hmac.compare_digest(token.encode(errors="replace"), each) for each in good)
        return (role, project) if fits else None

    def for_writing(self, session_token: str) -> str:
        """Return a session's token in the form that may also change its role's cards."""
        return f"{session_token}.{self._sign('write', session_token)[:32]}"

    def writer(self, token: str) -> str | None:
        """Return the session's own token, if this is the form of it that may write."""
        session_token = token.rpartition(".")[0]
        good = session_token and hmac.compare_digest(token, self.for_writing(session_token))
        return session_token if good else None

    def _tag(self, name: str) -> str:
        return self._sign(name)[:_TAG]

    def _sign(self, *parts: str) -> str:
        key = str(self._store.value("SELECT value FROM meta WHERE name = 'packet_key'"))
        return hmac.new(key.encode(), "\0".join(parts).encode(), "sha256").hexdigest()
