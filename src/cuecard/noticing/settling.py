"""Carries out `[cue:keep]` and `[cue:drop]`."""

from dataclasses import dataclass

from cuecard.cards import authoring
from cuecard.cards.store import CardStore
from cuecard.context.text import one_line
from cuecard.errors import ConflictError, CuecardError, NotFoundError
from cuecard.noticing.announcements import Announcements
from cuecard.noticing.lines import shown
from cuecard.schema.cards import Card

_NOTHING = "This session has announced no card. Name one, as in [cue:{action} ID]."


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of one card."""

    told: str
    """Holds no card's text, so that it can go to the model unquoted."""
    text: str = ""


@dataclass(frozen=True, slots=True)
class Settling:
    cards: CardStore
    announcements: Announcements
    session: str
    shelves: tuple[str, ...]

    def carry_out(self, action: str, named: str) -> list[Outcome]:
        """Keep or drop the named cards, or with no name those last announced."""
        ids = named.replace(",", " ").split() or self._unsettled()
        return [self._settle(action, id) for id in ids] or [Outcome(_NOTHING.format(action=action))]

    def _unsettled(self) -> list[str]:
        """Return the cards last announced. Of a list that is partly settled, return the rest."""
        last = self.announcements.last(self.session)
        return [c.id for c in self.cards.get_many(last).values() if c.status == "draft"] or last

    def _settle(self, action: str, card_id: str) -> Outcome:
        try:
            card = self.cards.get(card_id)
            if not card or card.shelf not in self.shelves:
                raise NotFoundError(f"This project has no card [{one_line(card_id, 40)}].")
            return self._keep(card) if action == "keep" else self._drop(card)
        except CuecardError as error:
            return Outcome(str(error))

    def _keep(self, card: Card) -> Outcome:
        announced = self.announcements.get(self.session, card.id)
        if announced and announced.revision != card.revision:
            self.announcements.shown_again(self.session, card)
            told = f"[{card.id}] has changed since it was shown. Repeat the marker to keep it."
            return Outcome(told, shown(card))
        if card.status == "superseded":
            raise ConflictError(f"[{card.id}] has been replaced by [{card.superseded_by}].")
        with self.cards.database.write():
            kept = authoring.change(self.cards, card.id, authoring.accepting(card), "user")
            if announced and announced.replaces:
                kept = authoring.replace(self.cards, kept, announced.replaces)
        self.announcements.shown_again(self.session, kept)
        if kept.status == "retired":
            return Outcome(f"Retired [{kept.id}], as was asked.", f'"{one_line(kept.summary, 80)}"')
        replaced = self._replaced_by(kept)
        instead = f", in place of [{replaced.id}]" if replaced else ""
        return Outcome(f"Kept [{kept.id}]{instead}.", shown(kept))

    def _drop(self, card: Card) -> Outcome:
        with self.cards.database.write():
            dropped = authoring.change(self.cards, card.id, {"status": "retired"}, "user")
            if replaced := self._replaced_by(card):
                authoring.change(self.cards, replaced.id, {"status": "active"}, "user")
        self.announcements.shown_again(self.session, dropped)
        if card.proposal:
            target = card.proposal.card
            return Outcome(f"Dropped the change [{card.id}]; [{target}] stays as it is.")
        restored = f", and [{replaced.id}] holds again" if replaced else ""
        return Outcome(f"Dropped [{card.id}]{restored}.", f'"{one_line(card.summary, 80)}"')

    def _replaced_by(self, card: Card) -> Card | None:
        old = self.cards.get(card.supersedes) if card.supersedes else None
        return old if old and old.superseded_by == card.id else None
