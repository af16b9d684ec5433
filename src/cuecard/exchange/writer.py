"""An import's writes: short transactions, or none at all in a dry run."""

from collections.abc import Callable, Iterator
from typing import Any

from cuecard.cards import authoring
from cuecard.cards.store import CardStore, validated
from cuecard.errors import ConflictError
from cuecard.schema.cards import Card, Origin

_BATCH_CARDS = 500
_BATCH_CHARS = 200_000


class Writer:
    def __init__(self, cards: CardStore, give_way: Callable[[], None], *, dry_run: bool) -> None:
        self._cards = cards
        self._give_way = give_way
        self.dry_run = dry_run
        self._pending: dict[str, Card] = {}
        self._revisions: list[Card] = []
        self._chars = 0

    def get(self, card_id: str) -> Card | None:
        return self._pending.get(card_id) or self._cards.get(card_id)

    def add(self, card: Card, revisions: list[Card]) -> None:
        if not self.dry_run:
            self._pending[card.id] = card
            self._revisions += revisions
            self._chars += sum(len(each.detail) for each in (card, *revisions))

    def replace(self, stored: Card, changes: dict[str, Any]) -> None:
        changed = validated(dict(stored) | changes)
        authoring.validate(changed)
        if self.dry_run:
            return
        self.commit()
        with self._cards.database.write():
            if self._cards.revisions([stored.id]) != {stored.id: stored.revision}:
                raise ConflictError("The card was changed during the import. Run it again.")
            self._cards.put(changed)

    def propose(self, stored: Card, changes: dict[str, Any], editor: Origin) -> bool:
        """Changes a card under the rules for agents. True if the change waits as a draft."""
        if self.dry_run:
            return authoring.needs_the_user(stored)
        self.commit()
        return authoring.change(self._cards, stored.id, changes, editor).id != stored.id

    def commit_if_full(self) -> None:
        if len(self._pending) >= _BATCH_CARDS or self._chars >= _BATCH_CHARS:
            self.commit()

    def commit(self) -> None:
        """A card and its revisions go in together, so a kill leaves no card half stored."""
        if not self._pending:
            return
        if self._revisions:
            with self._cards.database.write():
                self._cards.put_many(self._pending.values())
                self._cards.put_history(self._revisions)
        else:
            self._cards.put_many(self._paced())
        self._pending, self._revisions, self._chars = {}, [], 0

    def _paced(self) -> Iterator[Card]:
        """The store masks these before it takes its lock, which is a good time to wait."""
        for card in self._pending.values():
            self._give_way()
            yield card
