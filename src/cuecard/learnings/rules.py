"""The user's rules in a briefing, ahead of all notes."""

from dataclasses import dataclass
from itertools import accumulate

from cuecard.cards import folders
from cuecard.cards.store import CardStore, Standing
from cuecard.context.cued import is_disliked
from cuecard.context.eligibility import Candidate, Eligibility, choose
from cuecard.context.policies import BRIEFING_BYTES
from cuecard.context.sections import Block, Item, SectionInput
from cuecard.context.text import size

_WHY = {
    Standing.RULE: ("rule", "is a rule for every task"),
    Standing.ALWAYS: ("always", "is marked always"),
    Standing.MATCHED_RULE: ("rule", "is a rule, and there was room"),
}
_LEAST_CHARS, _HEAD_CHARS = 140, 20
_SPARE = 2
_NEAREST_FIRST = ("here", "anywhere", "elsewhere")
_LEFT_OUT = "({count} more for every task did not fit; `session_start` with verbose=true has them.)"
_DID_NOT_FIT = (
    "Cuecard: {count} of your rules did not fit in the briefing. Give some a match with"
    " `cuecard edit`, so that they come when they apply, or retire them."
)


@dataclass(frozen=True)
class BriefedRules:
    cards: CardStore
    eligibility: Eligibility

    def for_every_task(self, inputs: SectionInput) -> Block | None:
        """Give the rules that have no match, and the cards marked `always`."""
        policy, context = inputs.policy, inputs.cue.context
        rules, more_rules = self._candidates(inputs, Standing.RULE, policy.rules)
        others, more_others = self._candidates(inputs, Standing.ALWAYS, policy.rules)
        found = self.eligibility.items(rules + others, inputs.cue, policy.rules)
        items = _within(found, policy.rule_bytes)
        omitted = len(rules) + len(others) - len(items) + more_rules + more_others
        if not (items or omitted):
            return None
        # On resume these are in the history already, and must not come again as notes.
        inputs.chosen |= {item.key for item in items}
        block = Block("For every task", inputs.unseen(items), omitted, _LEFT_OUT, kept=True)
        block.budget = min(policy.budget + sum(size(i.forms[0]) for i in items), BRIEFING_BYTES)
        block.notice = "" if context and context.agent else _DID_NOT_FIT
        return block

    def with_matches(self, inputs: SectionInput) -> Block | None:
        """Give some of the other rules too, since a reminder on a command comes after it ran."""
        limit = max(inputs.policy.learnings - len(inputs.chosen) // 2, 0)
        rules, _ = self._candidates(inputs, Standing.MATCHED_RULE, limit)
        items = self.eligibility.items(rules, inputs.cue, limit)
        items = _within(items, inputs.policy.rule_bytes // 2)
        inputs.chosen |= {item.key for item in items}
        return Block("Rules", inputs.unseen(items)) if items else None

    def _candidates(
        self, inputs: SectionInput, standing: Standing, limit: int
    ) -> tuple[list[Candidate], int]:
        """Return the cards of a standing, weightiest first, and how many more there are."""
        if inputs.policy.briefs and not inputs.settings.briefing.learnings:
            return [], 0
        shelves = inputs.cue.shelves
        read = [card for s in shelves for card in self.cards.of_standing(s, standing, limit)]
        unread = self.cards.count_standing(shelves, standing) if read[limit - 1 :] else len(read)
        workspace, known = inputs.cue.workspace, {card.id for card in read}
        local = folders.cards_about(self.cards, workspace) if unread > len(read) else []
        read += [card for card in local if Standing.of(card) == standing and card.id not in known]
        places = {card.id: folders.place_of(self.cards, card, workspace) for card in read}
        read.sort(key=lambda card: (card.impact, card.updated_at), reverse=True)
        read.sort(key=lambda card: (is_disliked(card), _NEAREST_FIRST.index(places[card.id])))
        allowed = [card for card in read if self.eligibility.allows(card, inputs)]
        if standing == Standing.MATCHED_RULE:
            # Another package's rule still comes when its match fires.
            allowed = [card for card in allowed if places[card.id] != "elsewhere"]
        # Checking a card costs more than reading it, so those that cannot fit are not checked.
        least = accumulate(min(len(card.summary), _LEAST_CHARS) + _HEAD_CHARS for card in allowed)
        fitting = allowed[: sum(total <= inputs.policy.rule_bytes for total in least) + _SPARE]
        more = unread - len(read) + len(allowed) - len(fitting)
        return [(card, choose(card, *_WHY[standing])) for card in fitting], more


def _within(items: list[Item], budget: int) -> list[Item]:
    """Return the first items whose shortest forms fit."""
    total = 0
    for at, item in enumerate(items):
        total += size(item.forms[-1]) + 1
        if total > budget:
            return items[:at]
    return items
