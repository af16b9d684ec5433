"""Which required reads each agent context has been given, and which it has fetched."""

from cuecard.schema.activity import AgentContext
from cuecard.storage.database import Database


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
