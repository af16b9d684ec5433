"""Stores what ties a session to a role: its binding, its announcements and its required reads."""

from cuecard.clock import Clock
from cuecard.errors import InvalidError
from cuecard.schema.activity import AgentContext
from cuecard.schema.roles import Binding
from cuecard.storage.database import Database

_LONGEST_SESSION = 240

_MOST_WAITING = 5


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


class Announcements:
    """What a model must be told about its binding, kept until a reply has carried it."""

    def __init__(self, activity: Database) -> None:
        self._activity = activity

    def add(self, session: str, text: str) -> None:
        """Queue a message for the session's model, unless no hook has reported the session."""
        with self._activity.write() as connection:
            connection.execute(
                "INSERT INTO announcements SELECT NULL, id, ? FROM sessions WHERE id = ?",
                (text, session),
            )
            connection.execute(
                "DELETE FROM announcements WHERE id IN (SELECT id FROM announcements"
                " WHERE session = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
                (session, _MOST_WAITING),
            )

    def waiting(self, session: str) -> dict[int, str]:
        """Return the session's queued messages by number, oldest first."""
        sql = "SELECT id, text FROM announcements WHERE session = ? ORDER BY id"
        return dict(map(tuple, self._activity.rows(sql, (session,))))

    def remove(self, number: int) -> None:
        self._activity.execute("DELETE FROM announcements WHERE id = ?", (number,))


class RequiredReads:
    """Which required reads each agent context has been given, and which it has fetched."""

    def __init__(self, activity: Database) -> None:
        self._activity = activity

    def note_listed(self, context: AgentContext, card: str, *, whole: bool) -> None:
        self._activity.execute(
            "INSERT OR REPLACE INTO required_reads VALUES (?, ?, ?, ?, ?)",
            (context.session, context.agent, card, context.turn, "read" if whole else "listed"),
        )

    def note_reminded(self, context: AgentContext, card: str) -> None:
        self._activity.execute(
            "UPDATE required_reads SET state = 'reminded'"
            " WHERE session = ? AND agent = ? AND card = ? AND state = 'listed'",
            (context.session, context.agent, card),
        )

    def note_read(self, session: str, card: str) -> None:
        """Mark a card as read in all of a session's contexts; a plain GET does not name one."""
        sql = "UPDATE required_reads SET state = 'read' WHERE session = ? AND card = ?"
        self._activity.execute(sql, (session, card))

    def overdue(self, context: AgentContext) -> list[str]:
        """Return the cards listed in an earlier turn, and neither read nor reminded of."""
        rows = self._activity.rows(
            "SELECT card FROM required_reads"
            " WHERE session = ? AND agent = ? AND state = 'listed' AND turn < ? ORDER BY turn",
            (context.session, context.agent, context.turn),
        )
        return [row[0] for row in rows]

    def unread(self, session: str) -> list[str]:
        sql = "SELECT DISTINCT card FROM required_reads WHERE session = ? AND state != 'read'"
        return [row[0] for row in self._activity.rows(sql, (session,))]

    def forget(self, session: str) -> set[str]:
        """Delete the session's records, and return the cards that it had been given."""
        rows = self._activity.rows("SELECT card FROM required_reads WHERE session = ?", (session,))
        self._activity.execute("DELETE FROM required_reads WHERE session = ?", (session,))
        return {row[0] for row in rows}
