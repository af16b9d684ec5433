"""What this machine stores about sync: its shares, agreed versions, queue and unfinished purges."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from cuecard.cards.authoring import CHANGES_TO_SHARE
from cuecard.cards.store import CardStore
from cuecard.core import Core
from cuecard.purging import erase_traces
from cuecard.schema.cards import Card
from cuecard.schema.team import SkippedCard
from cuecard.storage.database import IN_LIST
from cuecard.team.content import Base, Commit, Version

FROM_ENVIRONMENT = ""
"""The `server` of a share that was joined through `CUECARD_TEAM_URL`."""

_SCAN_STEP = 1000
# Cards that may need sending. `reconcile.outgoing` decides for each.
_CHANGED = f"""
    SELECT id FROM ({CHANGES_TO_SHARE})
    WHERE EXISTS (SELECT 1 FROM team_bases WHERE share = :share AND card = id)
        OR EXISTS (SELECT 1 FROM team_skipped WHERE share = :share AND card = id)
        OR may_be_shared
"""


class ShareEndedError(Exception):
    """The user disconnected, paused or forgot the project in the middle of a round."""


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
    """Stores which shelves are shared, and how far each has synced."""

    def __init__(self, cards: CardStore) -> None:
        self._cards = cards
        self._store = cards.database

    def all(self) -> list[Share]:
        return self._select("1")

    def of_shelf(self, shelf: str) -> Share | None:
        return next(iter(self._select("shelf = ?", shelf)), None)

    def of_project(self, project: str) -> list[Share]:
        """Return the project's own share, then those of its roles."""
        return self._select("project = ?", project)

    def on_server(self, server: str) -> list[Share]:
        return self._select("server = ?", server)

    def current(self, share: Share) -> Share:
        """Return the share as it is stored now. Raises `ShareEndedError` if it is gone."""
        if found := self._select("id = ?", share.id):
            return found[0]
        raise ShareEndedError

    @contextmanager
    def writing(self, share: Share, *, flush: bool = False) -> Iterator[sqlite3.Connection]:
        """Open a transaction, and raise `ShareEndedError` if the share is gone.

        It need not wait for the disk: after a power cut, the lost steps are only repeated.
        """
        with self._store.write(flush=flush) as connection:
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
        """Share a shelf. One that is shared under this name already keeps its progress."""
        with self._store.write() as connection:
            sql = "DELETE FROM team_shares WHERE shelf = ? AND name != ?"
            connection.execute(sql, (shelf, name))
            connection.execute(
                "INSERT INTO team_shares (shelf, project, server, name, author, store_id, since)"
                " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (shelf) DO UPDATE SET"
                " project = excluded.project, server = excluded.server, author = excluded.author,"
                " since = excluded.since,"
                " scanned = CASE WHEN since IS excluded.since THEN scanned ELSE 0 END",
                (shelf, project, server, name, author, self._cards.store_id, since),
            )

    def remove(self, share: Share) -> None:
        self._store.execute("DELETE FROM team_shares WHERE id = ?", (share.id,))

    def update(self, share: Share, **columns: object) -> None:
        assignments = ", ".join(f"{name} = :{name}" for name in columns)
        with self.writing(share) as connection:
            sql = f"UPDATE team_shares SET {assignments} WHERE id = :id"
            connection.execute(sql, columns | {"id": share.id})

    def count(self, share: Share, *, pushed: int = 0, pulled: int = 0) -> None:
        sql = "UPDATE team_shares SET pushed = pushed + ?, pulled = pulled + ? WHERE id = ?"
        self._store.execute(sql, (pushed, pulled, share.id))

    def mark_reported(self, share: Share) -> None:
        sql = "UPDATE team_shares SET reported_pushed = ?, reported_pulled = ? WHERE id = ?"
        with self._store.write(flush=False):
            self._store.execute(sql, (share.pushed, share.pulled, share.id))

    def _select(self, condition: str, *parameters: object) -> list[Share]:
        sql = f"SELECT * FROM team_shares WHERE {condition} ORDER BY shelf"
        return [Share(**row) for row in self._store.rows(sql, parameters)]


class SyncState:
    """Stores each shared card's last agreed version, and whether it is queued or skipped."""

    def __init__(self, cards: CardStore, shares: Shares) -> None:
        self._cards = cards
        self._store = cards.database
        self._shares = shares

    def bases(self, share: Share, ids: Iterable[str]) -> dict[str, Base]:
        rows = self._store.rows(
            "SELECT card, state, version, lineage, local, words, confirmed FROM team_bases"
            f" WHERE share = ? AND card {IN_LIST}",
            (share.id, json.dumps(list(ids))),
        )
        return {
            card: Base(Version(card, state, number, tuple(lineage.split())), local, words, bool(ok))
            for card, state, number, lineage, local, words, ok in rows
        }

    def save_bases(self, share: Share, bases: Iterable[Base]) -> None:
        rows = [
            (
                share.id,
                v.card,
                v.state,
                v.number,
                " ".join(v.lineage),
                b.local,
                b.words,
                b.confirmed,
            )
            for b, v in ((base, base.version) for base in bases)
        ]
        self._execute_many(
            "INSERT OR REPLACE INTO team_bases VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows
        )

    def record_received(self, revisions: Iterable[tuple[str, int]]) -> None:
        self._execute_many("INSERT OR REPLACE INTO team_received VALUES (?, ?)", revisions)

    def received(self, ids: Iterable[str]) -> dict[str, int]:
        sql = f"SELECT card, revision FROM team_received WHERE card {IN_LIST}"
        return dict(map(tuple, self._store.rows(sql, (json.dumps(list(ids)),))))

    def count_shared(self, share: Share) -> int:
        sql = (
            "SELECT count(*) FROM team_bases"
            " WHERE share = ? AND state = 'shared' AND version AND confirmed"
        )
        return int(self._store.value(sql, (share.id,)))

    def scan(self, share: Share) -> bool:
        """Queue the next batch of the store's changes. Return False if there were none."""
        if self._shares.current(share).scanned >= self._cards.last_change:
            return False
        with self._shares.writing(share) as connection:
            share = self._shares.current(share)
            until = min(share.scanned + _SCAN_STEP, self._cards.last_change)
            sql = f"INSERT OR IGNORE INTO team_queue SELECT :share, id FROM ({_CHANGED})"
            connection.execute(sql, _range(share, until))
            self._shares.update(share, scanned=until)
        return True

    def count_pending(self, share: Share, at_most: int = -1) -> int:
        queued = "SELECT card FROM team_queue WHERE share = :share"
        sql = f"SELECT count(DISTINCT card) FROM ({queued} UNION ALL {_CHANGED} LIMIT :at_most)"
        parameters = _range(share, self._cards.last_change) | {"at_most": at_most}
        return int(self._store.value(sql, parameters))

    def queued(self, share: Share, after: str = "", limit: int = 1) -> list[str]:
        sql = "SELECT card FROM team_queue WHERE share = ? AND card > ? ORDER BY card LIMIT ?"
        return [row[0] for row in self._store.rows(sql, (share.id, after, limit))]

    def enqueue(self, share: Share, ids: Iterable[str]) -> None:
        self._execute_many(
            "INSERT OR IGNORE INTO team_queue VALUES (?, ?)", [(share.id, i) for i in ids]
        )

    def dequeue(self, share: Share, ids: Iterable[str]) -> None:
        sql = "DELETE FROM team_queue WHERE share = ? AND card = ?"
        self._execute_many(sql, [(share.id, card) for card in ids])

    def skipped(self, share: Share, limit: int) -> list[SkippedCard]:
        sql = "SELECT card, reason FROM team_skipped WHERE share = ? ORDER BY card LIMIT ?"
        rows = self._store.rows(sql, (share.id, limit))
        return [SkippedCard(id=card, reason=reason) for card, reason in rows]

    def skipped_and_changed(self, share: Share) -> list[str]:
        """Return the ids of skipped cards that have since changed here, to be fetched again."""
        both = "team_skipped CROSS JOIN team_queue USING (share, card)"
        sql = f"SELECT card FROM {both} WHERE share = ?"
        return [row[0] for row in self._store.rows(sql, (share.id,))]

    def record_skipped(self, share: Share, seen: Iterable[str], reasons: dict[str, str]) -> None:
        """Store why cards were skipped, and clear the mark from the others in `seen`."""
        sql = f"DELETE FROM team_skipped WHERE share = ? AND card {IN_LIST}"
        self._store.execute(sql, (share.id, json.dumps(list(seen))))
        rows = [(share.id, card, reason) for card, reason in reasons.items()]
        self._execute_many("INSERT OR REPLACE INTO team_skipped VALUES (?, ?, ?)", rows)

    def reset_after_server_restore(self, share: Share) -> None:
        """Arrange to read the whole shelf again, and then to send back what the server lost."""
        with self._shares.writing(share) as connection:
            connection.execute("UPDATE team_bases SET confirmed = 0 WHERE share = ?", (share.id,))
            agreed = "SELECT share, card FROM team_bases WHERE share = ?"
            connection.execute(f"INSERT OR IGNORE INTO team_queue {agreed}", (share.id,))
            self._read_again(share)

    def reset_after_local_restore(self, share: Share) -> None:
        """Forget all agreed versions and the queue, which in a backup may be long out of date."""
        with self._shares.writing(share) as connection:
            for table in ("team_bases", "team_queue"):
                connection.execute(f"DELETE FROM {table} WHERE share = ?", (share.id,))
            self._shares.update(share, store_id=self._cards.store_id, scanned=0)
            self._read_again(share)

    def _read_again(self, share: Share) -> None:
        self._store.execute("DELETE FROM team_skipped WHERE share = ?", (share.id,))
        self._shares.update(share, position=0, head=0, token="")

    def _execute_many(self, sql: str, rows: Iterable[tuple[object, ...]]) -> None:
        with self._store.write() as connection:
            connection.executemany(sql, rows)


def _range(share: Share, until: int) -> dict[str, object]:
    where = {"share": share.id, "shelf": share.shelf, "since": share.since}
    return {**where, "after": share.scanned, "until": until}


class Eraser:
    """Erases the traces of cards that the team purged, even if the manager is killed half way."""

    def __init__(self, core: Core) -> None:
        self._core, self._cards, self._store = core, core.cards, core.store
        self._purged: dict[str, Card] = {}
        self._lock = threading.Lock()

    def record(self, purged: Sequence[Card]) -> None:
        """Mark cards for `finish`, and purge the proposals that quote them.

        Call this in the transaction that purges the cards.
        """
        if not purged:
            return
        ids = {card.id for card in purged}
        proposals = self._cards.proposals_for(purged[0].shelf, ids)
        for proposal in proposals:
            self._cards.purge(proposal.id)
        for card in (*purged, *proposals):
            self._store.execute("INSERT OR IGNORE INTO team_unerased VALUES (?)", (card.id,))
            self._purged[card.id] = card

    def finish(self) -> None:
        """Erase the traces of all marked cards. Call this outside any transaction."""
        with self._lock:
            ids = {row[0] for row in self._store.rows("SELECT card FROM team_unerased")}
            if not ids:
                return
            cards = [self._purged.pop(card) for card in ids if card in self._purged]
            erase_traces(self._core, ids, cards)
            sql = f"DELETE FROM team_unerased WHERE card {IN_LIST}"
            self._store.execute(sql, (json.dumps(list(ids)),))
