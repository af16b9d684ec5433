"""Decides what to send for each card, and merges the server's rows without losing an edit."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cuecard.cards.authoring import proposal_draft
from cuecard.cards.store import CardStore
from cuecard.schema.cards import USER_SHELF, Card
from cuecard.schema.team import CONFLICT_SOURCE
from cuecard.team.content import (
    FIELDS,
    WORDS,
    Base,
    Row,
    State,
    Version,
    body_of,
    digest,
    is_private,
    shared_fields,
    unsent,
    words_digest,
)
from cuecard.team.sync_state import Share, SyncState

Parsed = Card | str | None
"""A row's card; or why it is unfit; or None for a row without a body."""

_ID_TAKEN = "A draft, or a card of another project or scope, has this id on this machine."

# One person's summary above another's detail could say what neither of them meant.
_TOGETHER = (WORDS, ("status", "superseded_by"))
_GROUPS = (*_TOGETHER, *((n,) for n in FIELDS if not any(n in group for group in _TOGETHER)))


@dataclass(frozen=True, slots=True)
class Outgoing:
    row: Row
    base: Base
    """What is agreed once the server has taken the row."""


def outgoing(share: Share, card: Card | None, base: Base | None, purged: bool) -> Outgoing | None:
    """Return the row to send for a card, or None if the team need not hear of it.

    `purged` says that the user purged it here. A card that is merely absent changes nothing.
    """
    if base is None:
        if card and card.status == "active" and is_shareable(share, card):
            return _edited(share, card, Base(unsent(card.id)))
        return None
    state = base.version.state
    if state == "purged":
        return _resent(share, base)
    if card is None:
        return _ended(share, base, "purged") if purged else None
    if is_taken_back(share, card):
        return _ended(share, base, "withdrawn") if state == "shared" else _resent(share, base)
    if card.shelf != share.shelf:
        return None
    is_edited = digest(card) not in (base.local, *base.version.lineage[-1:])
    if is_edited and (state == "shared" or card.status == "active"):
        return _edited(share, card, base)
    return _resent(share, base, card if state == "shared" else None)


def is_shareable(share: Share, card: Card) -> bool:
    return card.shelf == share.shelf and not is_private(card)


def is_taken_back(share: Share, card: Card) -> bool:
    """Return True if the card became private or moved to the user's scope.

    A card that `project link` moved to another project does not count: the team keeps it.
    """
    return card.shelf == USER_SHELF or (card.shelf == share.shelf and is_private(card))


def _edited(share: Share, card: Card, base: Base) -> Outgoing:
    local, words = digest(card), words_digest(card)
    reworded = bool(base.words) and base.words != words
    author = share.author if reworded else card.author or share.author
    version = base.version.followed_by("shared", local)
    return Outgoing(Row(version, author, body_of(card)), Base(version, local, words))


def _ended(share: Share, base: Base, state: State) -> Outgoing:
    version = base.version.followed_by(state)
    words = "" if state == "purged" else base.words
    return Outgoing(Row(version, share.author), Base(version, words=words))


def _resent(share: Share, base: Base, card: Card | None = None) -> Outgoing | None:
    """Return the agreed version again if a restored server may have lost it."""
    if base.confirmed:
        return None
    row = Row(base.version, (card and card.author) or share.author, body_of(card) if card else None)
    return Outgoing(row, Base(base.version, base.local, base.words))


class IncomingBatch:
    """Applies a batch of the server's rows to the store. Use it inside one transaction."""

    def __init__(self, cards: CardStore, state: SyncState, share: Share) -> None:
        self._cards, self._state, self._share = cards, state, share
        self._now = cards.clock()
        self._new: list[Card] = []
        self._bases: dict[str, Base] = {}
        self._skipped: dict[str, str] = {}
        self.changed = 0
        self.purged: list[Card] = []

    def take(self, batch: Sequence[tuple[Row, Parsed]]) -> None:
        ids = [row.version.card for row, _ in batch]
        held = self._cards.get_many(ids)
        self._bases = self._state.bases(self._share, ids)
        gone = self._cards.purged_among(self._bases.keys() - held.keys())
        for row, parsed in batch:
            self._take_one(row.version, parsed, held.get(row.version.card), gone)
        if self._new:
            self._cards.put_many(self._new)
            self.changed += len(self._new)
        self._state.save_bases(self._share, self._bases.values())
        before = {card.id: card.revision for card in held.values()}
        self._state.record_received(self._cards.revisions(ids).items() - before.items())
        self._state.record_skipped(self._share, ids, self._skipped)
        self._state.dequeue(self._share, ids)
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
            pass  # Our purge has yet to be sent.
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
            self._set_base(version, theirs)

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
        """Retire our copy. It is not deleted: any writer may withdraw a card, even one of ours."""
        if ours.status == "active":
            self.changed += 1
            if ours.guard:
                self._propose(ours, {"status": "retired"})
            else:
                ours = self._cards.revise(ours.id, {"status": "retired"})
        self._set_base(version, ours)

    def _update(self, version: Version, ours: Card, theirs: Card, base: Base | None) -> None:
        self._set_base(version, theirs)
        if digest(ours) == digest(theirs):
            return
        self.changed += 1
        known = set(version.lineage)
        if base and version.descends_from(base.version):
            known = {base.local, *version.digests_since(base.version)}
        is_behind = digest(ours) in known
        if ours.guard:
            # Nobody but the user changes what a guard stops.
            self._propose(theirs, differences(ours, theirs))
            if is_behind:
                self._set_base(version, ours)
            return
        ancestor = ours if is_behind else None
        # Without a base, ours may be from an old backup; after a withdrawal, a discarded draft.
        # Neither may be sent unasked.
        if base and not is_behind and (base.version.state == "shared" or ours.status == "active"):
            ancestor = common_ancestor(reversed(self._cards.history(ours.id)), known)
        kept, lost = merge(ours, theirs, ancestor)
        credit: dict[str, object] = {"origin": ours.origin, "author": ours.author}
        credit |= {"said": ours.said, "accepted": ours.accepted}
        # Theirs is stored as it is, so that the next merge finds it among the revisions.
        taken = shared_fields(theirs) | {"revision": ours.revision + 1}
        taken["updated_at"] = max(ours.updated_at, theirs.updated_at)
        if words_digest(ours) != words_digest(theirs):
            taken |= {"origin": "teammate", "author": theirs.author, "said": "", "accepted": False}
        self._cards.put(ours.model_copy(update=taken))
        if kept:
            self._cards.revise(ours.id, kept | (credit if "summary" in kept else {}))
        if lost:
            if base and base.words not in ("", words_digest(ours)):
                # Words get their author when they are sent, and these never were.
                ours = ours.model_copy(update={"author": self._share.author})
            self._propose(ours, lost)

    def _set_base(self, version: Version, card: Card) -> None:
        self._bases[card.id] = Base(version, digest(card), words_digest(card))

    def _requeue(self, ids: set[str], gone: set[str]) -> None:
        held = self._cards.get_many(ids)
        share, bases = self._share, self._bases
        waiting = [
            card for card in ids if outgoing(share, held.get(card), bases[card], card in gone)
        ]
        self._state.enqueue(share, waiting)

    def _propose(self, card: Card, changes: dict[str, Any]) -> None:
        """Store changes that wait for the user as a draft."""
        draft = proposal_draft(card, changes, self._now, source=CONFLICT_SOURCE, supersedes=None)
        self._cards.put(draft)


def common_ancestor(newest_first: Iterable[Card], digests: Collection[str]) -> Card | None:
    return next((card for card in newest_first if digest(card) in digests), None)


def merge(ours: Card, theirs: Card, ancestor: Card | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return our changes that fit on top of theirs, and those that conflict with theirs."""
    kept: dict[str, Any] = {}
    lost: dict[str, Any] = {}
    for group in _GROUPS:
        mine, other = _values(ours, group), _values(theirs, group)
        before = _values(ancestor, group) if ancestor else None
        if mine not in (other, before):
            (kept if other == before else lost).update(mine)
    return kept, lost


def differences(card: Card, other: Card) -> dict[str, Any]:
    """Return the shared fields that would turn `card` into `other`."""
    return {n: getattr(other, n) for n in FIELDS if getattr(other, n) != getattr(card, n)}


def _values(card: Card, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(card, name) for name in names}
