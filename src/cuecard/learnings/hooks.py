"""The learnings' sections: guards, those that no cue called up, and the line on saving one."""

from collections.abc import Mapping
from itertools import chain, zip_longest

from cuecard.context.cued import is_disliked
from cuecard.context.eligibility import choose
from cuecard.context.policies import SectionName
from cuecard.context.sections import Block, Item, Section, SectionInput
from cuecard.core import Capability, Core
from cuecard.learnings.guards import Guards
from cuecard.recall import Query
from cuecard.schema.activity import Choice
from cuecard.schema.cards import Card

HIGH_IMPACT = 0.7
LOW_IMPACT = 0.3
_QUERY_SHARE = 5 / 8

_REMINDER = (
    "Cuecard: when you find something that a later session should know, save it with the `learn`"
    ' tool of the cuecard MCP server (or else `cuecard learn "SUMMARY"`).'
)


class LearningsCapability(Capability):
    def __init__(self, core: Core) -> None:
        self._cards, self._recall = core.cards, core.recall
        self._eligibility = core.engine.eligibility
        self._guards = Guards(core.engine.matcher, core.engine.eligibility)

    def sections(self) -> Mapping[SectionName, Section]:
        return {
            "guards": self._guards,
            "learnings": self._baseline,
            "recall": self._for_query,
            "reminder": _reminder,
        }

    def _baseline(self, inputs: SectionInput) -> Block | None:
        """Give high-impact and recent learnings in turn, so that neither crowds the other out."""
        policy, shelves = inputs.policy, inputs.cue.shelves
        if policy.briefs and not inputs.settings.briefing.learnings:
            return None
        weighty = self._top(inputs, by_impact=True)
        high = [(c, "impact") for c in weighty if c.impact >= HIGH_IMPACT]
        recent = [(c, "recent") for c in self._top(inputs, by_impact=False)]
        ordered: dict[str, tuple[Card, Choice]] = {}
        in_turn = filter(None, chain.from_iterable(zip_longest(high, recent)))
        for card, reason in chain(in_turn, ((c, "impact") for c in weighty)):
            if card.id not in ordered:
                why = "is recent" if reason == "recent" else f"has impact {card.impact:g}"
                ordered[card.id] = (card, choose(card, reason, why))
        ranked = sorted(
            ordered.values(), key=lambda p: is_disliked(p[0]) or p[0].impact < LOW_IMPACT
        )
        items = self._eligibility.items(ranked, inputs.cue, policy.learnings - len(inputs.chosen))
        omitted = max(self._cards.count_learnings(shelves) - len(items) - len(inputs.chosen), 0)
        left_out = "({count} more left out; the `recall` tool finds them.)"
        return Block("Learnings", inputs.unseen(items), omitted, left_out)

    def _for_query(self, inputs: SectionInput) -> Block | None:
        query = inputs.cue.text.strip()
        if query in ("", "*"):
            return None
        limit = round(inputs.policy.learnings * _QUERY_SHARE)
        ranking = self._recall.search(Query(inputs.cue.shelves, query, "search", limit=limit + 3))
        candidates = [
            (hit.card, choose(hit.card, "query", "fits the query", round(hit.score, 3)))
            for hit in ranking.hits
            if self._eligibility.allows(hit.card, inputs)
        ]
        return Block(
            "Learnings for the query", self._eligibility.items(candidates, inputs.cue, limit)
        )

    def _top(self, inputs: SectionInput, *, by_impact: bool) -> list[Card]:
        limit = inputs.policy.learnings * 2
        found = [
            card
            for shelf in inputs.cue.shelves
            for card in self._cards.top_learnings(shelf, by_impact=by_impact, limit=limit)
            if self._eligibility.allows(card, inputs) and not card.has_unaccepted_fix
        ]
        return sorted(found, key=lambda c: (by_impact * c.impact, c.updated_at), reverse=True)


def _reminder(inputs: SectionInput) -> Block:
    return Block("", inputs.unseen([Item([_REMINDER], "cuecard:reminder")]), kept=True)
