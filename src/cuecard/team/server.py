"""Reads and writes the team's tables."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg import sql

from cuecard.errors import NotFoundError
from cuecard.team.connection import Connection
from cuecard.team.failures import ServerRewoundError
from cuecard.team.naming import SharedShelf
from cuecard.team.versions import Commit, Row, Version

_COLUMNS = "id, state, version, lineage, author, body, position"
_SURVEY = """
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
class Survey:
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
    def __init__(self, connection: Connection, on_news: Callable[[], object]) -> None:
        self.connection = connection
        self._listening: set[int] = set()
        self._on_news = on_news
        self._pid = connection.pg.info.backend_pid
        connection.pg.add_notify_handler(self._notified)

    def shelves(self) -> list[SharedShelf]:
        """All of them, so that the server never hears of a project that nobody shares."""
        with self.connection.talking() as pg:
            rows = pg.execute("SELECT name, first_commit FROM cuecard.shelves ORDER BY id")
            return [SharedShelf(*row) for row in rows]

    def create(self, shelf: SharedShelf) -> None:
        with self.connection.talking() as pg:
            pg.execute(
                "INSERT INTO cuecard.shelves (name, first_commit) VALUES (%s, %s)"
                " ON CONFLICT DO NOTHING",
                [shelf.name, shelf.first_commit],
            )

    def persona(self, name: str) -> str | None:
        with self.connection.talking() as pg:
            query = "SELECT persona FROM cuecard.shelves WHERE name = %s"
            found = pg.execute(query, [name]).fetchone()
            return found[0] if found else None

    def put_persona(self, name: str, persona: str) -> None:
        with self.connection.talking() as pg:
            pg.execute(
                "INSERT INTO cuecard.shelves (name, persona) VALUES (%s, %s)"
                " ON CONFLICT (name) DO UPDATE SET persona = excluded.persona",
                [name, persona.replace("\0", "")],
            )

    def survey(self, name: str, seen: Commit) -> Survey:
        """Where the shelf stands. From then on, `on_news` hears of every commit to it."""
        with self.connection.talking() as pg:
            survey = _survey(pg, name, seen)
            if survey.shelf in self._listening:
                return survey
            self._listening.add(survey.shelf)
            # A standby cannot listen. Its readers make do with the heartbeat.
            with contextlib.suppress(psycopg.errors.ReadOnlySqlTransaction):
                pg.execute(sql.SQL("LISTEN {}").format(sql.Identifier(_channel(survey.shelf))))
            return _survey(pg, name, seen)

    def pull(self, survey: Survey, after: int, limit: int) -> list[Row]:
        with self.connection.talking() as pg:
            rows = pg.execute(
                f"SELECT {_COLUMNS} FROM cuecard.cards WHERE shelf = %s"
                " AND position > %s AND position <= %s ORDER BY position LIMIT %s",
                [survey.shelf, after, survey.latest.head, limit],
            )
            return [_row(*row) for row in rows.fetchall()]

    def fetch(self, survey: Survey, ids: list[str]) -> list[Row]:
        with self.connection.talking() as pg:
            return _fetch(pg, survey, ids)

    def push(self, name: str, seen: Commit, rows: Sequence[Row]) -> Pushed:
        """Writes each row that descends from the server's. One writer at a time has the shelf."""
        with self.connection.talking() as pg, pg.transaction():
            pg.execute("SELECT FROM cuecard.shelves WHERE name = %s FOR NO KEY UPDATE", [name])
            survey = _survey(pg, name, seen)
            found = _fetch(pg, survey, [row.version.card for row in rows])
            held = {row.version.card: row for row in found}
            fresh, refused = [], []
            for row in rows:
                theirs = held.get(row.version.card)
                if theirs and not row.version.descends_from(theirs.version):
                    refused.append(theirs)
                elif not (theirs and theirs.version.descends_from(row.version)):
                    fresh.append(row)
            after = _write(pg, survey, fresh) if fresh else survey.latest
            return Pushed(survey.latest, after, refused)

    def read_news(self) -> None:
        """Call this when the socket has something to read."""
        with self.connection.talking() as pg:
            pg.pgconn.consume_input()
            while notice := pg.pgconn.notifies():
                if notice.be_pid != self._pid:
                    self._on_news()

    def _notified(self, notice: psycopg.Notify) -> None:
        if notice.pid != self._pid:
            self._on_news()


def _survey(pg: psycopg.Connection[Any], name: str, seen: Commit) -> Survey:
    found = pg.execute(_SURVEY, [seen.head, name]).fetchone()
    if found is None:
        raise NotFoundError(
            f"The server no longer has {name}. Run `cuecard team connect` to share it again,"
            " or `cuecard team disconnect`."
        )
    shelf, head, token, token_seen, may_write = found
    if (token_seen or "") != seen.token:
        raise ServerRewoundError
    return Survey(shelf, Commit(head, token or ""), may_write)


def _fetch(pg: psycopg.Connection[Any], survey: Survey, ids: list[str]) -> list[Row]:
    query = f"SELECT {_COLUMNS} FROM cuecard.cards WHERE shelf = %s AND id = ANY(%b)"
    return [_row(*row) for row in pg.execute(query, [survey.shelf, ids]).fetchall()]


def _write(pg: psycopg.Connection[Any], survey: Survey, rows: Sequence[Row]) -> Commit:
    head = survey.latest.head + len(rows)
    values = {
        "shelf": survey.shelf,
        "before": survey.latest.head,
        "head": head,
        "channel": _channel(survey.shelf),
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
