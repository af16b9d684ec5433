"""For each shared card: what was last agreed, and whether it waits to be sent."""

import json
from collections.abc import Iterable

from cuecard.cards.privacy import PERSONAL_FILE
from cuecard.cards.store import CardStore
from cuecard.schema.team import SkippedCard
from cuecard.storage.database import IN_LIST
from cuecard.team.shares import Share, Shares
from cuecard.team.versions import Base, Version

_SCAN_STEP = 1000
_IS_KNOWN = """(
    EXISTS (SELECT 1 FROM team_bases WHERE share = :share AND card = id)
    OR EXISTS (SELECT 1 FROM team_skipped WHERE share = :share AND card = id)
)"""
# Cards that may need sending. `outgoing` has the last word on each.
_CHANGED = f"""
    SELECT id FROM cards WHERE change > :after AND change <= :until AND (
        {_IS_KNOWN} OR +shelf = :shelf AND status = 'active'
        AND (json_type(body, '$.fix') IS NULL OR json_extract(body, '$.fix.accepted'))
        AND coalesce(json_extract(body, '$.source'), '') NOT LIKE '%{PERSONAL_FILE}'
        AND (:since IS NULL OR julianday(json_extract(body, '$.created_at'))
            >= julianday(:since, 'unixepoch'))
    )
    UNION ALL SELECT id FROM purges WHERE change > :after AND change <= :until AND {_IS_KNOWN}
"""


class Books:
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

    def agree(self, share: Share, bases: Iterable[Base]) -> None:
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
        self._run("INSERT OR REPLACE INTO team_bases VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def count_shared(self, share: Share) -> int:
        sql = (
            "SELECT count(*) FROM team_bases"
            " WHERE share = ? AND state = 'shared' AND version AND confirmed"
        )
        return int(self._store.value(sql, (share.id,)))

    def purged_here(self, ids: Iterable[str]) -> set[str]:
        rows = self._store.rows(
            f"SELECT id FROM purges WHERE id {IN_LIST}", (json.dumps(list(ids)),)
        )
        return {row[0] for row in rows}

    def scan(self, share: Share) -> bool:
        """Queue some of the store's new changes. False if there were none."""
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
        self._run("INSERT OR IGNORE INTO team_queue VALUES (?, ?)", [(share.id, i) for i in ids])

    def dequeue(self, share: Share, ids: Iterable[str]) -> None:
        sql = "DELETE FROM team_queue WHERE share = ? AND card = ?"
        self._run(sql, [(share.id, card) for card in ids])

    def skipped(self, share: Share, limit: int) -> list[SkippedCard]:
        sql = "SELECT card, reason FROM team_skipped WHERE share = ? ORDER BY card LIMIT ?"
        rows = self._store.rows(sql, (share.id, limit))
        return [SkippedCard(id=card, reason=reason) for card, reason in rows]

    def skipped_and_changed(self, share: Share) -> list[str]:
        """What stood in the way of these may have gone."""
        both = "team_skipped CROSS JOIN team_queue USING (share, card)"
        sql = f"SELECT card FROM {both} WHERE share = ?"
        return [row[0] for row in self._store.rows(sql, (share.id,))]

    def note_skipped(self, share: Share, seen: Iterable[str], reasons: dict[str, str]) -> None:
        sql = f"DELETE FROM team_skipped WHERE share = ? AND card {IN_LIST}"
        self._store.execute(sql, (share.id, json.dumps(list(seen))))
        rows = [(share.id, card, reason) for card, reason in reasons.items()]
        self._run("INSERT OR REPLACE INTO team_skipped VALUES (?, ?, ?)", rows)

    def doubt_server(self, share: Share) -> None:
        """The server has lost commits: read all of it again, then send back what it lacks."""
        with self._shares.writing(share) as connection:
            connection.execute("UPDATE team_bases SET confirmed = 0 WHERE share = ?", (share.id,))
            agreed = "SELECT share, card FROM team_bases WHERE share = ?"
            connection.execute(f"INSERT OR IGNORE INTO team_queue {agreed}", (share.id,))
            self._read_again(share)

    def doubt_store(self, share: Share) -> None:
        """The store came from a backup: what it was about to send may long be out of date."""
        with self._shares.writing(share) as connection:
            for table in ("team_bases", "team_queue"):
                connection.execute(f"DELETE FROM {table} WHERE share = ?", (share.id,))
            self._shares.update(share, store_id=self._cards.store_id, scanned=0)
            self._read_again(share)

    def _read_again(self, share: Share) -> None:
        self._store.execute("DELETE FROM team_skipped WHERE share = ?", (share.id,))
        self._shares.update(share, position=0, head=0, token="")

    def _run(self, sql: str, rows: Iterable[tuple[object, ...]]) -> None:
        with self._store.write() as connection:
            connection.executemany(sql, rows)


def _range(share: Share, until: int) -> dict[str, object]:
    where = {"share": share.id, "shelf": share.shelf, "since": share.since}
    return {**where, "after": share.scanned, "until": until}
