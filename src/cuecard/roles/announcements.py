"""What a model must be told about its binding. Each waits until a reply has really carried it."""

from cuecard.storage.database import Database

_MOST_WAITING = 5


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
