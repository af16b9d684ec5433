"""One round for one share: take what the team changed, then send what changed here."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from cuecard.cards.store import CardStore
from cuecard.errors import InvalidError
from cuecard.masking import excerpt
from cuecard.team import content
from cuecard.team.books import Books
from cuecard.team.erasing import Eraser
from cuecard.team.failures import ServerRewoundError
from cuecard.team.incoming import Intake, Parsed
from cuecard.team.outgoing import Outgoing, outgoing
from cuecard.team.shares import Share, Shares
from cuecard.team.versions import Base, Row, unsent

if TYPE_CHECKING:
    from cuecard.team.server import Server, Survey

_ROWS_PER_PULL = 500
_ROWS_PER_TRANSACTION = 100
_ROWS_PER_PUSH = 200
_CHARACTERS_PER_PUSH = 1_000_000
_PASSES = 5
_REASON_CHARS = 200


class Round:
    """`pause` is called between transactions. It lets hooks go first, and raises to stop."""

    def __init__(
        self,
        cards: CardStore,
        eraser: Eraser,
        server: "Server",
        share: Share,
        pause: Callable[[], object],
    ) -> None:
        self._cards, self._eraser, self._server = cards, eraser, server
        self._share, self._pause = share, pause
        self._shares = Shares(cards)
        self._books = Books(cards, self._shares)

    def run(self) -> None:
        if self._share.store_id != self._cards.store_id:
            self._books.doubt_store(self._share)
        try:
            self._exchange()
        except ServerRewoundError:
            self._books.doubt_server(self._share)
            self._exchange()
        finally:
            self._eraser.finish()

    def _exchange(self) -> None:
        share = self._refreshed()
        survey = self._server.survey(share.name, share.seen)
        self._scan()
        self._pull(survey)
        if again := self._books.skipped_and_changed(share):
            self._take(self._server.fetch(survey, again))
        # A row that the server refuses is merged, and goes out again in the next pass.
        for _ in range(_PASSES if survey.may_write else 0):
            self._scan()
            if not self._push():
                break
        now = self._cards.clock().timestamp()
        self._shares.update(share, read_only=not survey.may_write, synced_at=now)

    def _refreshed(self) -> Share:
        self._share = self._shares.current(self._share)
        return self._share

    def _scan(self) -> None:
        while self._books.scan(self._share):
            self._pause()

    def _pull(self, survey: "Survey") -> None:
        latest = survey.latest
        position = self._share.position
        while position < latest.head:
            rows = self._server.pull(survey, position, _ROWS_PER_PULL)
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
            # Scanning on both sides of the intake keeps its own writes out of the queue.
            while self._books.scan(share):
                pass
            intake = Intake(self._cards, self._books, share)
            intake.take(batch)
            self._eraser.note(intake.purged)
            self._shares.update(share, scanned=self._cards.last_change, **progress)
            self._shares.count(share, pulled=intake.changed)

    def _parsed(self, row: Row) -> Parsed:
        self._pause()
        if row.version.state != "shared":
            return None
        try:
            return content.parse(row, self._share.shelf, self._cards.clock())
        except InvalidError as error:
            return excerpt(str(error).removesuffix(" Correct it and try again."), _REASON_CHARS)

    def _push(self) -> bool:
        """Go through the queue once. True if the server refused any of it."""
        last, any_refused = "", False
        while ids := self._books.queued(self._share, last, _ROWS_PER_PUSH):
            self._pause()
            sending, last = self._prepare(ids)
            if sending:
                any_refused |= self._send(sending)
        return any_refused

    def _prepare(self, ids: Sequence[str]) -> tuple[list[Outgoing], str]:
        """What to send next, and the last id that this covers."""
        share = self._share
        held = self._cards.get_many(ids)
        bases = self._books.bases(share, ids)
        purged = self._books.purged_here(bases.keys() - held.keys())
        sending, settled, size = [], [], 0
        for card in ids:
            self._pause()
            if found := outgoing(share, held.get(card), bases.get(card), card in purged):
                sending.append(found)
                size += len(found.row.body or "")
            else:
                settled.append(card)
            if size > _CHARACTERS_PER_PUSH:
                break
        first_time = [o.row.version.card for o in sending if o.row.version.card not in bases]
        with self._shares.writing(share):
            self._books.dequeue(share, settled)
            # Should the reply be lost, a later purge must still follow these to the server.
            self._books.agree(share, [Base(unsent(card)) for card in first_time])
        return sending, card

    def _send(self, sending: Sequence[Outgoing]) -> bool:
        share = self._refreshed()
        pushed = self._server.push(share.name, share.seen, [item.row for item in sending])
        refused = {row.version.card for row in pushed.refused}
        taken = {o.row.version.card: o for o in sending if o.row.version.card not in refused}
        is_up_to_date = share.position == pushed.before.head
        with self._shares.writing(share):
            self._books.agree(share, [item.base for item in taken.values()])
            self._books.dequeue(share, taken)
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
