"""What, if anything, the team should hear about a card."""

from dataclasses import dataclass

from cuecard.schema.cards import USER_SHELF, Card
from cuecard.team.content import body_of, digest, is_private, words_digest
from cuecard.team.shares import Share
from cuecard.team.versions import Base, Row, State, unsent


@dataclass(frozen=True, slots=True)
class Outgoing:
    row: Row
    base: Base
    """What is agreed once the server has taken the row."""


def outgoing(share: Share, card: Card | None, base: Base | None, purged: bool) -> Outgoing | None:
    """`purged` says that the user purged it here. A card that is merely absent changes nothing."""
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
    """A card that `project link` moved to another project is not: the team keeps it."""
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
    """The agreed version once more, for a server that has lost it."""
    if base.confirmed:
        return None
    row = Row(base.version, (card and card.author) or share.author, body_of(card) if card else None)
    return Outgoing(row, Base(base.version, base.local, base.words))
