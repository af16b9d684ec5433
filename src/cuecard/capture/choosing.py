"""Which of a project's fixes may be delivered now, and which is the best for an error."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from cuecard.capture import fixes
from cuecard.cards.prohibitions import Prohibitions
from cuecard.cards.selections import fixes_of
from cuecard.cards.store import CardStore
from cuecard.context.cued import is_disliked
from cuecard.context.eligibility import choose
from cuecard.context.sections import Item
from cuecard.context.text import one_line
from cuecard.schema.cards import USER_SHELF, Card, project_shelf
from cuecard.schema.projects import Workspace
from cuecard.shell.actions import Action

_LINE_BYTES = 700


class Choosing:
    """Reads the cards when first asked, so one of these serves a single delivery."""

    def __init__(self, cards: CardStore, place: Workspace) -> None:
        self._cards = cards
        self._project = place.project
        shelves = [project_shelf(each.project) for each in (place, *place.above)]
        self.prohibitions = Prohibitions(cards, [*shelves, USER_SHELF])

    @cached_property
    def stored(self) -> list[Card]:
        return fixes_of(self._cards, self._project)

    def best(self, errors: str, actions: Sequence[Action] = ()) -> Card | None:
        """Return the best supported fix for the error, which these actions met."""
        found = fixes.for_error(self.stored, errors)
        return next(self.allowed(card for card in found if fixes.suits(card, actions)), None)

    def allowed(self, cards: Iterable[Card]) -> Iterator[Card]:
        now = self._cards.clock()
        for card in cards:
            fix = fixes.fix_of(card)
            if card.status not in ("draft", "active") or card.has_expired(now):
                continue
            is_in_place = fix.state in ("new", "proven") and not is_disliked(card)
            if (fix.accepted or is_in_place) and not self.prohibitions.forbid(card):
                yield card


def item_of(card: Card, text: str, reason: str, why: str, key: str = "") -> Item:
    """Return the card as one line that says `text`. `key` is its name in the ledger."""
    line = f"[{card.id}] {card.type} from capture | {one_line(text, _LINE_BYTES)}"
    choice = choose(card, reason, why, 1, 1)
    return Item([line], key or card.id, str(card.revision), card, choice, waits=reason == "error")
