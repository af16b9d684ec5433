"""Reads and writes the team's tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import psycopg
from psycopg import sql

from cuecard.errors import NotFoundError
from cuecard.team.address import Address, SharedShelf
from cuecard.team.connection import Connection
from cuecard.team.content import Commit, Row, ServerRewoundError, Version

Result = TypeVar("Result")

_COLUMNS = "id, state, version, lineage, author, body, position"
_SHELF_STATE = """
    SELECT id, head,
        (SELECT token::text FROM cuecard.commits c WHERE shelf = s.id AND c.head = s.head),
        (SELECT token::text FROM cuecard.commits c WHERE shelf = s.id AND c.head = %s),
        has_table_privilege('cuecard.cards', 'INSERT')
            AND current_setting('transaction_read_only') = 'off'
    FROM cuecard.shelves s WHERE name = %s
"""
_WRITE = """
    WITH written AS (
        INSERT INTO cuecard.cards (shelf, id, state, version, lineage, author, body, position)
        SELECT %(shelf)s, id, state, version, lineage, author, nullif(body, ''), %(before)s + n
        FROM unnest(%(ids)b::text[], %(states)b::text[], %(versions)b::int[],
            %(lineages)b::text[], %(authors)b::text[], %(bodies)b::text[])
            WITH ORDINALITY AS new (id, state, version, lineage, author, body, n)
        ON CONFLICT (shelf, id) DO UPDATE SET
            state = excluded.state, version = excluded.version, lineage = excluded.lineage,
            author = excluded.author, body = excluded.body, position = excluded.position
    ), moved AS (UPDATE cuecard.shelves SET head = %(head)s WHERE id = %(shelf)s)
    INSERT INTO cuecard.commits (shelf, head) VALUES (%(shelf)s, %(head)s)
    RETURNING token::text, pg_notify(%(channel)s, '')
"""


@dataclass(frozen=True, slots=True)
class ShelfState:
    shelf: int
    latest: Commit
    may_write: bool


@dataclass(frozen=True, slots=True)
class Pushed:
    before: Commit
    after: Commit
    refused: list[Row]
    """The server's rows for those cards that somebody else changed first."""


class Server:
    def __init__(self, connection: Connection, on_remote_change: Callable[[], object]) -> None:
        self.connection = connection
        self._listening: set[int] = set()
        self._on_remote_change = on_remote_change
        self._pid = connection.pg.info.backend_pid
        connection.pg.add_notify_handler(self._notified)

    @property
    def user(self) -> str:
        return self.connection.pg.info.user

    def shelves(self) -> list[SharedShelf]:
        """Return all shelves, so that the server never hears of a project that nobody shares."""
        with self.connection.request() as pg:
            rows = pg.execute("SELECT name, first_commit FROM cuecard.shelves ORDER BY id")
            return [SharedShelf(*row) for row in rows]

    def create(self, shelf: SharedShelf) -> None:
        with self.connection.request() as pg:
            pg.execute(
                "INSERT INTO cuecard.shelves (name, first_commit) VALUES (%s, %s)"
                " ON CONFLICT DO NOTHING",
                [shelf.name, shelf.first_commit],
            )

    def persona(self, name: str) -> str | None:
        with self.connection.request() as pg:
            query = "SELECT persona FROM cuecard.shelves WHERE name = %s"
            found = pg.execute(query, [name]).fetchone()
            return found[0] if found else None

    def put_persona(self, name: str, persona: str) -> None:
        with self.connection.request() as pg:
            pg.execute(
                "INSERT INTO cuecard.shelves (name, persona) VALUES (%s, %s)"
                " ON CONFLICT (name) DO UPDATE SET persona = excluded.persona",
                [name, persona.replace("\0", "")],
            )

    def shelf_state(self, name: str, seen: Commit) -> ShelfState:
        """Return the shelf's latest commit, and call `on_remote_change` for each later one."""
        with self.connection.request() as pg:
            remote = _shelf_state(pg, name, seen)
        if remote.shelf in self._listening or not self.connection.can_listen:
            return remote
        with self.connection.exchange() as pg:
            pg.execute(sql.SQL("LISTEN {}").format(sql.Identifier(_channel(remote.shelf))))
        self._listening.add(remote.shelf)
        return self.shelf_state(name, seen)

    def pull(self, remote: ShelfState, after: int, limit: int) -> list[Row]:
        with self.connection.request() as pg:
            rows = pg.execute(
                f"SELECT {_COLUMNS} FROM cuecard.cards WHERE shelf = %s"
                " AND position > %s AND position <= %s ORDER BY position LIMIT %s",
                [remote.shelf, after, remote.latest.head, limit],
            )
            return [_row(*row) for row in rows.fetchall()]

    def fetch(self, remote: ShelfState, ids: list[str]) -> list[Row]:
        with self.connection.request() as pg:
            return _fetch(pg, remote, ids)

    def push(self, name: str, seen: Commit, rows: Sequence[Row]) -> Pushed:
        """Write each row that descends from the server's. The shelf is locked meanwhile."""
        with self.connection.request() as pg:
            pg.execute("SELECT FROM cuecard.shelves WHERE name = %s FOR NO KEY UPDATE", [name])
            remote = _shelf_state(pg, name, seen)
            found = _fetch(pg, remote, [row.version.card for row in rows])
            held = {row.version.card: row for row in found}
            fresh, refused = [], []
            for row in rows:
                theirs = held.get(row.version.card)
                if theirs and not row.version.descends_from(theirs.version):
                    refused.append(theirs)
                elif not (theirs and theirs.version.descends_from(row.version)):
                    fresh.append(row)
            after = _write(pg, remote, fresh) if fresh else remote.latest
            return Pushed(remote.latest, after, refused)

    def read_notifications(self) -> None:
        """Handle the notifications that have arrived. Call this when the socket is readable."""
        with self.connection.exchange() as pg:
            pg.pgconn.consume_input()
            while notice := pg.pgconn.notifies():
                if notice.be_pid != self._pid:
                    self._on_remote_change()

    def _notified(self, notice: psycopg.Notify) -> None:
        if notice.pid != self._pid:
            self._on_remote_change()


def run_on_new_connection(address: Address, action: Callable[[Server], Result]) -> Result:
    """Connect, return the result of `action`, and disconnect."""
    connection = Connection(address)
    try:
        return action(Server(connection, lambda: None))
    finally:
        connection.close()


def _shelf_state(pg: psycopg.Connection[Any], name: str, seen: Commit) -> ShelfState:
    found = pg.execute(_SHELF_STATE, [seen.head, name]).fetchone()
    if found is None:
        raise NotFoundError(
            f"The server no longer has {name}. Run `cuecard team connect` to share it again,"
            " or `cuecard team disconnect`."
        )
    shelf, head, token, token_seen, may_write = found
    if (token_seen or "") != seen.token:
        raise ServerRewoundError
    return ShelfState(shelf, Commit(head, token or ""), may_write)


def _fetch(pg: psycopg.Connection[Any], remote: ShelfState, ids: list[str]) -> list[Row]:
    query = f"SELECT {_COLUMNS} FROM cuecard.cards WHERE shelf = %s AND id = ANY(%b)"
    return [_row(*row) for row in pg.execute(query, [remote.shelf, ids]).fetchall()]


def _write(pg: psycopg.Connection[Any], remote: ShelfState, rows: Sequence[Row]) -> Commit:
    head = remote.latest.head + len(rows)
    values = {
        "shelf": remote.shelf,
        "before": remote.latest.head,
        "head": head,
        "channel": _channel(remote.shelf),
        "ids": [row.version.card for row in rows],
        "states": [row.version.state for row in rows],
        "versions": [row.version.number for row in rows],
        "lineages": [" ".join(row.version.lineage) for row in rows],
        "authors": [row.author for row in rows],
        "bodies": [row.body or "" for row in rows],
    }
    return Commit(head, pg.execute(_WRITE, values).fetchall()[0][0])


def _row(
    card: str, state: Any, number: int, lineage: str, author: str, body: str | None, position: int
) -> Row:
    return Row(Version(card, state, number, tuple(lineage.split())), author, body, position)


def _channel(shelf: int) -> str:
    return f"cuecard_{shelf}"
