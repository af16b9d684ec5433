"""Takes a batch of the server's rows into the store, without losing a word written here."""

from collections.abc import Sequence
from dataclasses import replace

from cuecard.cards.store import CardStore
from cuecard.schema.cards import Card
from cuecard.team.books import Books
from cuecard.team.content import digest, shared_fields, words_digest
from cuecard.team.merging import common_ancestor, differences, merge, proposal_draft
from cuecard.team.outgoing import is_shareable, is_taken_back, outgoing
from cuecard.team.shares import Share
from cuecard.team.versions import Base, Row, Version

Parsed = Card | str | None
"""A row's card; or why it is unfit; or None for a row without a body."""

_ID_TAKEN = "A draft, or a card of another project or scope, has this id on this machine."


class Intake:
    """Lives inside one transaction."""

    def __init__(self, cards: CardStore, books: Books, share: Share) -> None:
        self._cards, self._books, self._share = cards, books, share
        self._now = cards.clock()
        self._new: list[Card] = []
        self._bases: dict[str, Base] = {}
        self._skipped: dict[str, str] = {}
        self.changed = 0
        self.purged: list[Card] = []

    def take(self, batch: Sequence[tuple[Row, Parsed]]) -> None:
        ids = [row.version.card for row, _ in batch]
        held = self._cards.get_many(ids)
        self._bases = self._books.bases(self._share, ids)
        gone = self._books.purged_here(self._bases.keys() - held.keys())
        for row, parsed in batch:
            self._take_one(row.version, parsed, held.get(row.version.card), gone)
        if self._new:
            self._cards.put_many(self._new)
            self.changed += len(self._new)
        self._books.agree(self._share, self._bases.values())
        self._books.note_skipped(self._share, ids, self._skipped)
        self._books.dequeue(self._share, ids)
        self._requeue(self._bases.keys() - {card.id for card in self._new}, gone)

    def _take_one(
        self, version: Version, theirs: Parsed, ours: Card | None, gone: set[str]
    ) -> None:
        card_id = version.card
        base = self._bases.get(card_id)
        if version.state == "purged":
            self._purge(version, ours)
        elif base and (ours or card_id in gone) and base.version.descends_from(version):
            self._bases[card_id] = replace(base, confirmed=base.version == version)
        elif base and base.version.state == "purged":
            self._bases[card_id] = replace(base, confirmed=False)
        elif card_id in gone:
            pass  # Our purge is on its way.
        elif ours and not is_shareable(self._share, ours):
            self._leave_alone(version, ours, base)
        elif isinstance(theirs, str):
            self._skipped[card_id] = theirs
        elif ours and theirs:
            self._update(version, ours, theirs, base)
        elif ours:
            self._withdraw(version, ours)
        elif theirs:
            self._new.append(theirs)
            self._agree(version, theirs)

    def _purge(self, version: Version, ours: Card | None) -> None:
        self._bases[version.card] = Base(version)
        if ours and ours.shelf == self._share.shelf:
            self._cards.purge(ours.id)
            self.purged.append(ours)
            self.changed += 1

    def _leave_alone(self, version: Version, ours: Card, base: Base | None) -> None:
        if base and is_taken_back(self._share, ours):
            was_revived = base.version.state == "withdrawn" and version.descends_from(base.version)
            if version.state == "withdrawn" or not was_revived:
                # Our withdrawal goes on top of it, if it is not one itself.
                self._bases[ours.id] = Base(version, words=base.words)
                return
            self._bases[ours.id] = replace(base, confirmed=True)
        if version.state == "shared":
            self._skipped[ours.id] = _ID_TAKEN

    def _withdraw(self, version: Version, ours: Card) -> None:
        """Retired rather than deleted: any writer may withdraw a card, and it may be ours."""
        if ours.status == "active":
            self.changed += 1
            if ours.guard:
                self._cards.put(proposal_draft(ours, {"status": "retired"}, self._now))
            else:
                ours = self._cards.revise(ours.id, {"status": "retired"})
        self._agree(version, ours)

    def _update(self, version: Version, ours: Card, theirs: Card, base: Base | None) -> None:
        self._agree(version, theirs)
        if digest(ours) == digest(theirs):
            return
        self.changed += 1
        known = set(version.lineage)
        if base and version.descends_from(base.version):
            known = {base.local, *version.digests_since(base.version)}
        is_behind = digest(ours) in known
        if ours.guard:
            # Nobody but the user changes what a guard stops.
            self._cards.put(proposal_draft(theirs, differences(ours, theirs), self._now))
            if is_behind:
                self._agree(version, ours)
            return
        ancestor = ours if is_behind else None
        # Without a base, ours may be from an old backup; after a withdrawal, a discarded draft.
        # Neither may be sent unasked.
        if base and not is_behind and (base.version.state == "shared" or ours.status == "active"):
            ancestor = common_ancestor(reversed(self._cards.history(ours.id)), known)
        kept, lost = merge(ours, theirs, ancestor)
        credit = {"origin": ours.origin, "author": ours.author}
        # Theirs is stored as it is, so that the next merge finds it among the revisions.
        taken = shared_fields(theirs) | {"revision": ours.revision + 1}
        taken["updated_at"] = max(ours.updated_at, theirs.updated_at)
        if words_digest(ours) != words_digest(theirs):
            taken |= {"origin": "teammate", "author": theirs.author}
        self._cards.put(ours.model_copy(update=taken))
        if kept:
            self._cards.revise(ours.id, kept | (credit if "summary" in kept else {}))
        if lost:
            if base and base.words not in ("", words_digest(ours)):
                # Words get their author when they are sent, and these never were.
                ours = ours.model_copy(update={"author": self._share.author})
            self._cards.put(proposal_draft(ours, lost, self._now))

    def _agree(self, version: Version, card: Card) -> None:
        self._bases[card.id] = Base(version, digest(card), words_digest(card))

    def _requeue(self, ids: set[str], gone: set[str]) -> None:
        held = self._cards.get_many(ids)
        share, bases = self._share, self._bases
        waiting = [
            card for card in ids if outgoing(share, held.get(card), bases[card], card in gone)
        ]
        self._books.enqueue(share, waiting)
