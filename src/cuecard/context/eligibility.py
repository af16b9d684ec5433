"""Decides whether a card may be delivered now, and whether it still holds."""

import time
from collections.abc import Sequence

from cuecard.cards.checks import Checker
from cuecard.cards.prohibitions import Prohibitions
from cuecard.cards.store import CardStore
from cuecard.context.cues import Cue
from cuecard.context.host_files import host_has_it
from cuecard.context.sections import Item, SectionInput
from cuecard.context.text import card_forms, one_line
from cuecard.schema.activity import Choice
from cuecard.schema.cards import Card

CHECK_TIME_S = 0.1
_TIME_AFTER_CHECKS_S = 0.15
_SUMMARY_BYTES = 160

Candidate = tuple[Card, Choice]


class Eligibility:
    def __init__(self, checker: Checker, cards: CardStore) -> None:
        self._checker = checker
        self._cards = cards
        self._clock = cards.clock

    def allows(self, card: Card, inputs: SectionInput, *, if_known: bool = False) -> bool:
        """Return False for a card that is taken, expired, off, forbidden or known to the host."""
        if card.id in inputs.chosen or self.has_expired(card):
            return False
        if card.has_unaccepted_fix and not (if_known and inputs.settings.capture.enabled):
            return False
        if card.fix and Prohibitions(self._cards, inputs.cue.shelves).forbid(card):
            return False
        return if_known or card.always or not host_has_it(card, inputs.cue)

    def has_expired(self, card: Card) -> bool:
        return card.has_expired(self._clock())

    def items(self, candidates: Sequence[Candidate], cue: Cue, limit: int) -> list[Item]:
        """Return items for the first `limit` candidates. Possibly outdated cards go last."""
        deadline = min(time.monotonic() + CHECK_TIME_S, cue.deadline - _TIME_AFTER_CHECKS_S)
        likely = (card for card, _ in candidates[: max(limit, 0)])
        self._checker.anticipate(likely, cue.workspace.root)
        sound: list[Item] = []
        doubtful: list[Item] = []
        for card, choice in candidates:
            if len(sound) >= limit:
                break
            outdated = self.outdated(card, cue.workspace.root_of(card.project), deadline)
            (doubtful if outdated else sound).append(
                Item(
                    card_forms(card, self._clock(), outdated),
                    key=card.id,
                    revision=str(card.revision),
                    card=card,
                    choice=choice.model_copy(update={"outdated": outdated}),
                )
            )
        return (sound + doubtful)[: max(limit, 0)]

    def outdated(self, card: Card, root: str, deadline: float) -> str:
        """Return why the card no longer holds in the checkout, or "" if nothing says so."""
        verdict = self._checker.verdict(card, root, deadline)
        return verdict.reason if verdict.state == "failing" else ""


def choose(
    card: Card,
    reason: str,
    why: str,
    score: float | None = None,
    confidence: float | None = None,
) -> Choice:
    """Return the record of why a card was chosen."""
    summary = one_line(card.summary, _SUMMARY_BYTES)
    return Choice(
        id=card.id, summary=summary, reason=reason, why=why, score=score, confidence=confidence
    )
