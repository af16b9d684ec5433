"""Ranks a role's cards for a cue: those that it names first, then those that recall is sure of."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice

from cuecard.cards.store import CardStore
from cuecard.context.eligibility import Candidate, Eligibility, choose
from cuecard.context.sections import Item, SectionInput
from cuecard.context.similar import Similar, left_under_cap
from cuecard.context.text import one_line
from cuecard.roles.catalog import Catalog, Named
from cuecard.roles.consolidation import to_archive
from cuecard.roles.cues import is_entry, text_to_score
from cuecard.schema.cards import role_shelf
from cuecard.schema.roles import RolePolicy

COMMON_KEYWORD = "common_keyword"
_ACTIVE_POINTS = 5


@dataclass(frozen=True, slots=True)
class Relevant:
    new: list[Item]
    again: list[Candidate]
    """Named by this cue, and last given in an earlier turn."""
    omitted: int


@dataclass(frozen=True)
class Relevance:
    cards: CardStore
    catalog: Catalog
    similar: Similar
    eligibility: Eligibility

    def find(self, inputs: SectionInput, role: str, policy: RolePolicy) -> Relevant:
        """Rank the role's cards. Seen ones are set aside first, so that they hide no new card."""
        cue, limit, now = inputs.cue, policy.required_reads, self.cards.clock()
        text = text_to_score(cue, policy)
        named = self.catalog.named_in(role, text) if text.strip() else []
        # These count as archived already, so that a preview agrees with a cue that archives them.
        past = {each.id for each in to_archive(self.catalog, role, policy, now)}
        live = [each for each in named if each.listing.id not in past]
        fresh = now - timedelta(hours=policy.edit_hours)
        for each in live:
            state, is_fresh = each.listing.state, each.listing.last_used >= fresh
            if state in ("in_progress", "active") or (state == "recent" and is_fresh):
                each.points += _ACTIVE_POINTS
        live.sort(key=lambda n: (n.points, n.listing.last_used, n.listing.id))
        strong = [each for each in reversed(live) if not each.is_weak]
        # A common keyword only ever offers its first few cards, and never at a tool call.
        weak = [each for each in reversed(live) if each.is_weak][: limit * is_entry(cue)]
        new = [each for each in strong if not _has_seen(inputs, each)]
        wanted = self._waiting(inputs, role, {each.listing.id for each in new})
        items = self.eligibility.items([*wanted, *self._first(inputs, new, policy)], cue, limit)
        omitted = len(wanted) + len(new) - len(items) if len(items) == limit else 0
        if len(items) < limit and text.strip():
            taken = {each.listing.id for each in strong} | {item.key for item in items}
            similar = self.similar.find(inputs, [role_shelf(role)], text, taken | past)
            del similar[left_under_cap(inputs) :]
            taken |= {card.id for card, _ in similar}
            weak = [n for n in weak if not _has_seen(inputs, n) and n.listing.id not in taken]
            rest = similar + self._first(inputs, weak, policy)
            items += self.eligibility.items(rest, cue, limit - len(items))
        earlier = [
            each
            for each in strong
            if cue.context and _has_seen(inputs, each)
            if inputs.seen[each.listing.id].turn < cue.context.turn
        ]
        return Relevant(items, self._first(inputs, earlier, policy), omitted)

    def _first(
        self, inputs: SectionInput, named: list[Named], policy: RolePolicy
    ) -> list[Candidate]:
        def candidates() -> Iterator[Candidate]:
            for each in named:
                card = self.cards.get(each.listing.id)
                if card and self.eligibility.allows(card, inputs):
                    names = sorted(each.names, key=lambda n: (n[0] == "keyword", n))
                    parts = [f"keyword {text}" if p == "keyword" else p for p, text in names]
                    reason = COMMON_KEYWORD if each.is_weak else names[0][0]
                    why = one_line(f"matches the {', '.join(parts)}", 160)
                    yield card, choose(card, reason, why, each.points, 1)

        return list(islice(candidates(), policy.required_reads))

    def _waiting(self, inputs: SectionInput, role: str, named: set[str]) -> list[Candidate]:
        return [
            (card, choice)
            for choice in inputs.waiting
            if choice.id not in named and (card := self.cards.get(choice.id))
            if card.shelf == role_shelf(role) and card.status == "active"
            if not inputs.has_seen(card.id, card.revision) and self.eligibility.allows(card, inputs)
        ]


def _has_seen(inputs: SectionInput, named: Named) -> bool:
    return inputs.has_seen(named.listing.id, named.listing.revision)
