"""One round for one share: take what the team changed, then send what changed here."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from cuecard.cards.store import CardStore
from cuecard.errors import InvalidError
from cuecard.masking import excerpt
from cuecard.team import content
from cuecard.team.content import Base, Row, ServerRewoundError, unsent
from cuecard.team.reconcile import IncomingBatch, Outgoing, Parsed, outgoing
from cuecard.team.sync_state import Eraser, Share, Shares, SyncState

if TYPE_CHECKING:
    from cuecard.team.server import Server, ShelfState

_ROWS_PER_PULL = 500
_ROWS_PER_TRANSACTION = 100
_ROWS_PER_PUSH = 200
_CHARACTERS_PER_PUSH = 1_000_000
_PASSES = 5
_REASON_CHARS = 200


class Round:
    """Syncs one share once.

    It calls `between_steps` outside transactions, which lets hooks go first and raises to stop.
    """

    def __init__(
        self,
        cards: CardStore,
        eraser: Eraser,
        server: "Server",
        share: Share,
        between_steps: Callable[[], object],
    ) -> None:
        self._cards, self._eraser, self._server = cards, eraser, server
        self._share, self._between_steps = share, between_steps
        self._shares = Shares(cards)
        self._state = SyncState(cards, self._shares)

    def run(self) -> None:
        if self._share.store_id != self._cards.store_id:
            self._state.reset_after_local_restore(self._share)
        try:
            self._exchange()
        except ServerRewoundError:
            self._state.reset_after_server_restore(self._share)
            self._exchange()
        finally:
            self._eraser.finish()

    def _exchange(self) -> None:
        share = self._refreshed()
        remote = self._server.shelf_state(share.name, share.seen)
        self._scan()
        self._pull(remote)
        if again := self._state.skipped_and_changed(share):
            self._take(self._server.fetch(remote, again))
        # A row that the server refuses is merged, and goes out again in the next pass.
        for _ in range(_PASSES if remote.may_write else 0):
            self._scan()
            if not self._push():
                break
        now = self._cards.clock().timestamp()
        self._shares.update(share, read_only=not remote.may_write, synced_at=now)

    def _refreshed(self) -> Share:
        self._share = self._shares.current(self._share)
        return self._share

    def _scan(self) -> None:
        while self._state.scan(self._share):
            self._between_steps()

    def _pull(self, remote: "ShelfState") -> None:
        latest = remote.latest
        position = self._share.position
        while position < latest.head:
            rows = self._server.pull(remote, position, _ROWS_PER_PULL)
            # Saved before any row is, so that a restore during a long pull is noticed.
            self._shares.update(self._share, head=latest.head, token=latest.token)
            self._take(rows, in_order=True)
            position = rows[-1].position if len(rows) == _ROWS_PER_PULL else latest.head
            if not rows or rows[-1].position != position:
                self._shares.update(self._share, position=position)

    def _take(self, rows: Sequence[Row], *, in_order: bool = False) -> None:
        for start in range(0, len(rows), _ROWS_PER_TRANSACTION):
            batch = rows[start : start + _ROWS_PER_TRANSACTION]
            self._take_batch(batch, {"position": batch[-1].position} if in_order else {})

    def _take_batch(self, rows: Sequence[Row], progress: dict[str, int]) -> None:
        batch = [(row, self._parsed(row)) for row in rows]
        share = self._share
        with self._shares.writing(share):
            # Scanning on both sides of the batch keeps its own writes out of the queue.
            while self._state.scan(share):
                pass
            incoming = IncomingBatch(self._cards, self._state, share)
            incoming.take(batch)
            self._eraser.record(incoming.purged)
            self._shares.update(share, scanned=self._cards.last_change, **progress)
            self._shares.count(share, pulled=incoming.changed)

    def _parsed(self, row: Row) -> Parsed:
        self._between_steps()
        if row.version.state != "shared":
            return None
        try:
            return content.parse(row, self._share.shelf, self._cards.clock())
        except InvalidError as error:
            return excerpt(str(error).removesuffix(" Correct it and try again."), _REASON_CHARS)

    def _push(self) -> bool:
        """Send everything in the queue once. Return True if the server refused any of it."""
        last, any_refused = "", False
        while ids := self._state.queued(self._share, last, _ROWS_PER_PUSH):
            self._between_steps()
            sending, last = self._prepare(ids)
            if sending:
                any_refused |= self._send(sending)
        return any_refused

    def _prepare(self, ids: Sequence[str]) -> tuple[list[Outgoing], str]:
        """Return the rows to send next, and the last of `ids` that they cover."""
        share = self._share
        held = self._cards.get_many(ids)
        bases = self._state.bases(share, ids)
        purged = self._cards.purged_among(bases.keys() - held.keys())
        sending, settled, size = [], [], 0
        for card in ids:
            self._between_steps()
            if found := outgoing(share, held.get(card), bases.get(card), card in purged):
                sending.append(found)
                size += len(found.row.body or "")
            else:
                settled.append(card)
            if size > _CHARACTERS_PER_PUSH:
                break
        first_time = [o.row.version.card for o in sending if o.row.version.card not in bases]
        with self._shares.writing(share):
            self._state.dequeue(share, settled)
            # Should the reply be lost, a later purge must still follow these to the server.
            self._state.save_bases(share, [Base(unsent(card)) for card in first_time])
        return sending, card

    def _send(self, sending: Sequence[Outgoing]) -> bool:
        share = self._refreshed()
        pushed = self._server.push(share.name, share.seen, [item.row for item in sending])
        refused = {row.version.card for row in pushed.refused}
        taken = {o.row.version.card: o for o in sending if o.row.version.card not in refused}
        is_up_to_date = share.position == pushed.before.head
        with self._shares.writing(share):
            self._state.save_bases(share, [item.base for item in taken.values()])
            self._state.dequeue(share, taken)
            written = [c for c, o in taken.items() if o.row.body and o.row.author == share.author]
            self._cards.note_author(written, share.author)
            self._shares.count(share, pushed=pushed.after.head - pushed.before.head)
            self._shares.update(
                share,
                head=pushed.after.head,
                token=pushed.after.token,
                position=pushed.after.head if is_up_to_date else share.position,
            )
        if refused:
            self._take(pushed.refused)
        return bool(refused)
