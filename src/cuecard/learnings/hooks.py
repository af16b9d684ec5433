"""The learnings' sections: guards, rules, notes that no cue called up, and how to save one."""

from collections.abc import Iterable, Mapping
from itertools import chain, zip_longest

from cuecard.cards import folders
from cuecard.cards.store import Standing
from cuecard.context.cued import is_disliked
from cuecard.context.eligibility import choose
from cuecard.context.host_files import host_has_it
from cuecard.context.policies import SectionName
from cuecard.context.sections import Block, Item, Section, SectionInput
from cuecard.core import Capability, Core
from cuecard.learnings.guards import Guards
from cuecard.learnings.rules import BriefedRules
from cuecard.recall import Query
from cuecard.schema.activity import Choice
from cuecard.schema.cards import Card

HIGH_IMPACT = 0.7
LOW_IMPACT = 0.3
_QUERY_SHARE = 5 / 8
_FOLDER_SHARE = 0.7
_WHY = {"recent": "is recent", "folder": "is about the session's folder"}

_REMINDER = (
    "Cuecard: when the user corrects you in a way that will hold in later sessions, or you find"
    " something worth keeping, save it with the `learn` tool of the cuecard MCP server (or"
    ' else `cuecard learn "SUMMARY"`), with the user\'s sentence as said and the commands or edits'
    " that it concerns as matches."
)


class LearningsCapability(Capability):
    def __init__(self, core: Core) -> None:
        self._cards, self._recall = core.cards, core.recall
        self._eligibility = core.engine.eligibility
        self._guards = Guards(core.engine)
        self._rules = BriefedRules(core.cards, core.engine.eligibility)

    def sections(self) -> Mapping[SectionName, Section]:
        return {
            "guards": self._guards,
            "rules": self._rules.for_every_task,
            "matched_rules": self._rules.with_matches,
            "learnings": self._baseline,
            "recall": self._for_query,
            "reminder": _reminder,
        }

    def _baseline(self, inputs: SectionInput) -> Block | None:
        """Give high-impact and recent learnings in turn, so that neither crowds the other out."""
        policy, shelves = inputs.policy, inputs.cue.shelves
        if policy.briefs and not inputs.settings.briefing.learnings:
            return None
        # Rules take places from the notes, but never all of them.
        room = max(policy.learnings - len(inputs.chosen), policy.least_notes)
        limit = policy.learnings * 2 + len(inputs.chosen)
        top = [self._cards.top_learnings(shelf, by_impact=True, limit=limit) for shelf in shelves]
        weighty = self._usable(inputs, top)
        weighty.sort(key=lambda card: (card.impact, card.updated_at), reverse=True)
        notes = self._usable(inputs, (self._cards.recent_notes(s, limit) for s in shelves))
        notes.sort(key=lambda card: card.updated_at, reverse=True)
        high = [(c, "impact") for c in weighty if c.impact >= HIGH_IMPACT]
        in_turn = filter(
            None, chain.from_iterable(zip_longest(high, [(c, "recent") for c in notes]))
        )
        # Any ten cards of a large import are noise. Only a request, or a small one, gets them.
        imported = sum(card.origin == "import" for card in weighty)
        is_bulk = policy.briefs and imported > policy.learnings
        rest = [(c, "impact") for c in weighty if not (is_bulk and c.origin == "import")]
        ordered: dict[str, tuple[Card, Choice]] = {}
        workspace = inputs.cue.workspace
        local = self._usable(inputs, [folders.cards_about(self._cards, workspace)])
        near = [(card, "folder") for card in local[:limit]]
        # The session's own package goes first, but leaves places for what holds everywhere.
        first = round(room * _FOLDER_SHARE)
        for card, reason in chain(near[:first], in_turn, near[first:], rest):
            if card.id not in ordered:
                why = _WHY.get(reason) or f"has impact {card.impact:g}"
                ordered[card.id] = (card, choose(card, reason, why))
        ranked = sorted(
            ordered.values(),
            key=lambda p: (
                is_disliked(p[0]) or p[0].impact < LOW_IMPACT,
                folders.place_of(self._cards, p[0], workspace) == "elsewhere",
            ),
        )
        items = self._eligibility.items(ranked, inputs.cue, room)
        omitted = self._cards.count_learnings(shelves) - len(items) - len(inputs.chosen)
        if any(host_has_it(card, inputs.cue) for card in chain.from_iterable(top)):
            # The count would be mostly of lines that the host has read in its own files.
            omitted = len(ranked) - len(items)
        left_out = "({count} more left out; the `recall` tool finds them.)"
        return Block("Learnings", inputs.unseen(items), max(omitted, 0), left_out)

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

    def _usable(self, inputs: SectionInput, found: Iterable[list[Card]]) -> list[Card]:
        return [
            card
            for card in chain.from_iterable(found)
            if self._eligibility.allows(card, inputs) and not card.has_unaccepted_fix
            if Standing.of(card) < Standing.ALWAYS
        ]


def _reminder(inputs: SectionInput) -> Block | None:
    if inputs.cue.event and not inputs.cue.event.traits.has_our_tools:
        return None
    return Block("", inputs.unseen([Item([_REMINDER], "cuecard:reminder")]), kept=True)
