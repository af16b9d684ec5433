"""Learnings that no cue called up: the baseline, a focused recall, and those that fit the run."""

from dataclasses import dataclass, field
from itertools import chain, zip_longest

from cuecard.cards.store import CardStore
from cuecard.context.blocks import Block, Gathering
from cuecard.context.offers import Offers, choose
from cuecard.context.sections.cued import is_disliked
from cuecard.recall import Hit, Query, Recall
from cuecard.runs.lifecycle import Runs
from cuecard.schema.activity import Choice
from cuecard.schema.cards import Card
from cuecard.schema.runs import PhaseName

HIGH_IMPACT = 0.7
LOW_IMPACT = 0.3
_QUERY_SHARE = 5 / 8
_FOR_THE_RUN = 3
_REMEMBERED_SEARCHES = 32
_PHASE_TAGS: dict[PhaseName, set[str]] = {
    "RESEARCH": {"architecture", "gotcha", "codebase"},
    "PLAN": {"architecture", "decision", "pattern", "dependency"},
    "IMPLEMENT": {"gotcha", "testing", "pattern", "convention"},
    "VALIDATE": {"testing", "build", "coverage"},
    "REVIEW": {"security", "performance", "maintainability"},
    "DELIVER": {"deployment", "release", "integration"},
}


@dataclass(frozen=True)
class Learnings:
    cards: CardStore
    recall: Recall
    runs: Runs
    offers: Offers
    _for_runs: dict[tuple[Query, int], list[Hit]] = field(default_factory=dict)

    def baseline(self, gathering: Gathering) -> Block | None:
        """High-impact and recent learnings in turn, so that neither crowds the other out."""
        policy, shelves = gathering.policy, gathering.cue.shelves
        if policy.briefs and not gathering.settings.briefing.learnings:
            return None
        weighty = self._top(gathering, by_impact=True)
        high = [(c, "impact") for c in weighty if c.impact >= HIGH_IMPACT]
        recent = [(c, "recent") for c in self._top(gathering, by_impact=False)]
        ordered: dict[str, tuple[Card, Choice]] = {}
        in_turn = filter(None, chain.from_iterable(zip_longest(high, recent)))
        for card, reason in chain(in_turn, ((c, "impact") for c in weighty)):
            if card.id not in ordered:
                why = "is recent" if reason == "recent" else f"has impact {card.impact:g}"
                ordered[card.id] = (card, choose(card, reason, why))
        ranked = sorted(
            ordered.values(), key=lambda p: is_disliked(p[0]) or p[0].impact < LOW_IMPACT
        )
        items = self.offers.items(ranked, gathering.cue, policy.learnings - len(gathering.chosen))
        omitted = max(self.cards.count_learnings(shelves) - len(items) - len(gathering.chosen), 0)
        left_out = "({count} more left out; the `recall` tool finds them.)"
        return Block("Learnings", gathering.unseen(items), omitted, left_out)

    def focused(self, gathering: Gathering) -> Block | None:
        query = gathering.cue.text.strip()
        if query in ("", "*"):
            return None
        limit = round(gathering.policy.learnings * _QUERY_SHARE)
        hits = self.recall.search(
            Query(gathering.cue.shelves, query, "search", limit=limit + 3)
        ).hits
        candidates = [
            (card, choose(card, "query", "fits the query", score))
            for card, score, _ in self._allowed(gathering, hits)
        ]
        return Block("Learnings for the query", self.offers.items(candidates, gathering.cue, limit))

    def for_the_run(self, gathering: Gathering) -> Block | None:
        cue = gathering.cue
        run = self.runs.current(cue.workspace, cue.session)
        if run is None:
            return None
        limit = gathering.policy.learnings + _FOR_THE_RUN
        query = Query(cue.shelves, f"{run.task}\n{run.objective}", "search", limit=limit)
        fitting = []
        for card, score, confident in self._allowed(gathering, self._search_again(query)):
            # `pattern` is the default type, so only as a tag does it say anything about the phase.
            labels = {card.type} - {"pattern"} | {tag.lower() for tag in card.tags}
            in_phase = run.phase.lower() in labels or bool(labels & _PHASE_TAGS[run.phase])
            if confident or in_phase:
                fitting.append((not (confident and in_phase), not confident, card, score))
        candidates = [
            (card, choose(card, "run", "fits the run's task and phase", score))
            for *_, card, score in sorted(fitting, key=lambda row: row[:2])
        ]
        return Block("Learnings for the run", self.offers.items(candidates, cue, _FOR_THE_RUN))

    def _top(self, gathering: Gathering, *, by_impact: bool) -> list[Card]:
        limit = gathering.policy.learnings * 2
        found = [
            card
            for shelf in gathering.cue.shelves
            for card in self.cards.top_learnings(shelf, by_impact=by_impact, limit=limit)
            if self.offers.allows(card, gathering) and not (card.fix and not card.fix.accepted)
        ]
        return sorted(found, key=lambda c: (by_impact * c.impact, c.updated_at), reverse=True)

    def _search_again(self, query: Query) -> list[Hit]:
        """A run's task stays the same, so its hits do too until a card changes."""
        key = (query, self.cards.last_change)
        if (known := self._for_runs.get(key)) is not None:
            return known
        ranking = self.recall.search(query)
        if len(self._for_runs) >= _REMEMBERED_SEARCHES:
            self._for_runs.clear()
        if not ranking.degraded:
            self._for_runs[key] = ranking.hits
        return ranking.hits

    def _allowed(self, gathering: Gathering, hits: list[Hit]) -> list[tuple[Card, float, bool]]:
        allowed = (hit for hit in hits if self.offers.allows(hit.card, gathering))
        return [(hit.card, round(hit.score, 3), hit.confident) for hit in allowed]
