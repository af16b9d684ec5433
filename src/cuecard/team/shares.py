"""Which shelves are shared, and how far each has got."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from cuecard.cards.store import CardStore
from cuecard.team.failures import ShareEndedError
from cuecard.team.versions import Commit

FROM_ENVIRONMENT = ""
"""The `server` of a share that was joined through `CUECARD_TEAM_URL`."""


@dataclass(frozen=True, slots=True)
class Share:
    """A row of `team_shares`, whose migration explains the columns."""

    id: int
    shelf: str
    project: str
    server: str
    name: str
    author: str
    store_id: str
    since: float | None
    scanned: int
    position: int
    head: int
    token: str
    read_only: int
    pushed: int
    pulled: int
    reported_pushed: int
    reported_pulled: int
    synced_at: float | None

    @property
    def seen(self) -> Commit:
        return Commit(self.head, self.token)


class Shares:
    def __init__(self, cards: CardStore) -> None:
        self._cards = cards
        self.store = cards.database

    def all(self) -> list[Share]:
        return self._select("1")

    def of_shelf(self, shelf: str) -> Share | None:
        return next(iter(self._select("shelf = ?", shelf)), None)

    def of_project(self, project: str) -> list[Share]:
        """The project's own share, then those of its roles."""
        return self._select("project = ?", project)

    def on_server(self, server: str) -> list[Share]:
        return self._select("server = ?", server)

    def current(self, share: Share) -> Share:
        if found := self._select("id = ?", share.id):
            return found[0]
        raise ShareEndedError

    @contextmanager
    def writing(self, share: Share, *, flush: bool = False) -> Iterator[sqlite3.Connection]:
        """A transaction in which the share still exists.

        It need not wait for the disk: after a power cut, the lost steps are only repeated.
        """
        with self.store.write(flush=flush) as connection:
            self.current(share)
            yield connection

    def add(
        self,
        shelf: str,
        *,
        project: str,
        server: str,
        name: str,
        author: str,
        since: float | None = None,
    ) -> None:
        """A shelf that is shared under this name already keeps its progress."""
        with self.store.write() as connection:
            sql = "DELETE FROM team_shares WHERE shelf = ? AND name != ?"
            connection.execute(sql, (shelf, name))
            connection.execute(
                "INSERT INTO team_shares (shelf, project, server, name, author, store_id, since)"
                " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (shelf) DO UPDATE SET"
                " project = excluded.project, server = excluded.server, author = excluded.author,"
                " since = excluded.since, scanned = iif(since IS excluded.since, scanned, 0)",
                (shelf, project, server, name, author, self._cards.store_id, since),
            )

    def remove(self, share: Share) -> None:
        self.store.execute("DELETE FROM team_shares WHERE id = ?", (share.id,))

    def update(self, share: Share, **columns: object) -> None:
        assignments = ", ".join(f"{name} = :{name}" for name in columns)
        with self.writing(share) as connection:
            sql = f"UPDATE team_shares SET {assignments} WHERE id = :id"
            connection.execute(sql, columns | {"id": share.id})

    def count(self, share: Share, *, pushed: int = 0, pulled: int = 0) -> None:
        sql = "UPDATE team_shares SET pushed = pushed + ?, pulled = pulled + ? WHERE id = ?"
        self.store.execute(sql, (pushed, pulled, share.id))

    def mark_reported(self, share: Share) -> None:
        sql = "UPDATE team_shares SET reported_pushed = ?, reported_pulled = ? WHERE id = ?"
        with self.store.write(flush=False):
            self.store.execute(sql, (share.pushed, share.pulled, share.id))

    def _select(self, condition: str, *parameters: object) -> list[Share]:
        sql = f"SELECT * FROM team_shares WHERE {condition} ORDER BY shelf"
        return [Share(**row) for row in self.store.rows(sql, parameters)]
