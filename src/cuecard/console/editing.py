"""A posted edit. Its form names the revision that it was filled from, and the latest one seen."""

from dataclasses import dataclass

from cuecard.console.differences import Difference, differences
from cuecard.console.view import USER, View
from cuecard.operations import cards
from cuecard.schema.cards import Card


@dataclass(frozen=True, slots=True)
class Editing:
    card: Card
    opened: Card
    seen: str | None

    @property
    def meanwhile(self) -> list[Difference] | None:
        """What others have changed since the form was filled. None if the user has seen it."""
        is_seen = self.seen in (None, str(self.card.revision))
        return None if is_seen else differences(self.opened, self.card)


def editing(view: View, card_id: str) -> Editing:
    *earlier, card = cards.history(view.app, USER, card_id).revisions
    opened = next((old for old in earlier if str(old.revision) == view.form.get("opened")), card)
    return Editing(card, opened, view.form.get("revision"))
