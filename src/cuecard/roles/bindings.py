"""Which role each session is bound to. A session may be bound before any hook has reported it."""

from cuecard.clock import Clock
from cuecard.errors import InvalidError
from cuecard.schema.roles import Binding
from cuecard.storage.database import Database

_LONGEST_SESSION = 240


class Bindings:
    """Which role each session is bound to. A session may be bound before its first hook."""

    def __init__(self, store: Database, clock: Clock) -> None:
        self._store = store
        self._clock = clock

    def role_of(self, session: str | None) -> str | None:
        role = self._store.value("SELECT role FROM bindings WHERE session = ?", (session,))
        return str(role) if role else None

    def get(self, session: str) -> Binding:
        """Return the session's binding, whose `role` is None if it is not bound."""
        row = self._store.row("SELECT * FROM bindings WHERE session = ?", (_checked(session),))
        return Binding.model_validate(dict(row)) if row else Binding(session=session)

    def all(self, role: str | None = None) -> list[Binding]:
        sql = "SELECT * FROM bindings WHERE ?1 IS NULL OR role = ?1 ORDER BY updated_at DESC"
        return [Binding.model_validate(dict(row)) for row in self._store.rows(sql, (role,))]

    def put(self, session: str, role: str) -> Binding:
        self._store.execute(
            "INSERT INTO bindings VALUES (?1, ?2, ?3, ?3)"
            " ON CONFLICT (session) DO UPDATE SET role = ?2, updated_at = ?3",
            (_checked(session), role, self._clock().timestamp()),
        )
        return self.get(session)

    def remove(self, session: str) -> None:
        self._store.execute("DELETE FROM bindings WHERE session = ?", (session,))


def _checked(session: str) -> str:
    if not session.strip() or len(session) > _LONGEST_SESSION or not session.isprintable():
        raise InvalidError(
            f"session: an id has 1 to {_LONGEST_SESSION} printable characters."
            " `cuecard sessions` lists the exact ids."
        )
    return session
