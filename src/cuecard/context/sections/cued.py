"""The cards that the cue itself calls up: exact matches first, then similar ones."""

from dataclasses import dataclass

from cuecard.cards.matches import Matcher
from cuecard.cards.store import CardStore
from cuecard.context.blocks import Block, Gathering
from cuecard.context.cues import Cue
from cuecard.context.offers import Candidate, Offers, choose
from cuecard.context.similar import SIMILAR, Similar, left_under_cap
from cuecard.context.text import one_line, repeat_line
from cuecard.schema.activity import Choice
from cuecard.schema.cards import Card


@dataclass(frozen=True)
class Cued:
    cards: CardStore
    matcher: Matcher
    similar: Similar
    offers: Offers

    def __call__(self, gathering: Gathering) -> Block | None:
        cue = gathering.cue
        room = max(gathering.policy.cards - len(gathering.chosen), 0)
        by_id = self._matched(gathering)
        exact = [pair for pair in by_id.values() if self.offers.allows(pair[0], gathering)]
        new = [pair for pair in exact if not gathering.has_seen(pair[0].id, pair[0].revision)]
        items = self.offers.items(new, cue, room)
        omitted = len(new) - len(items)
        if len(items) < room:
            similar = self.similar.find(gathering, cue.shelves, cue.text, exclude=set(by_id))
            allowed = min(room - len(items), left_under_cap(gathering))
            items += self.offers.items(similar, cue, allowed)
            omitted += max(len(similar) - allowed, 0)
        repeats = [pair for pair in exact if _is_due_again(*pair, gathering)]
        for item in self.offers.items(repeats, cue, room - len(items)):
            if item.card and item.choice and not item.choice.outdated:
                item.forms = [repeat_line(item.card)]
                items.append(item)
        for item in items:
            item.waits = True
        heading = "Learnings for this prompt" if gathering.policy.briefs and cue.text else ""
        left_out = "({count} more left out; the `recall` tool finds them.)"
        return Block(heading, items, omitted, left_out) if items else None

    def count_new_matches(self, gathering: Gathering) -> int:
        cards = [card for card, _ in self._matched(gathering).values()]
        unseen = [card for card in cards if not gathering.has_seen(card.id, card.revision)]
        return sum(self.offers.allows(card, gathering) for card in unseen)

    def _matched(self, gathering: Gathering) -> dict[str, Candidate]:
        pairs = self._exact(gathering.cue) + self._waiting(gathering)
        return {card.id: (card, choice) for card, choice in pairs}

    def _exact(self, cue: Cue) -> list[Candidate]:
        if not (cue.command or cue.paths or cue.output):
            return []
        matched = self.matcher.find(
            cue.shelves,
            root=cue.workspace.root,
            cwd=cue.workspace.cwd,
            command=cue.command,
            paths=cue.paths,
            output=cue.output,
        )
        # What just went wrong matters more than what was about to be done.
        matched = sorted(
            matched, key=lambda m: (m.on != "error", is_disliked(m.card), -m.card.impact)
        )
        return [
            (m.card, choose(m.card, m.on, f"matches the {m.on}: {one_line(m.pattern, 120)}", 1, 1))
            for m in matched
        ]

    def _waiting(self, gathering: Gathering) -> list[Candidate]:
        if not gathering.waiting:
            return []
        cards = self.cards.get_many(choice.id for choice in gathering.waiting)
        found = [(cards[choice.id], choice) for choice in gathering.waiting if choice.id in cards]
        return [
            (card, choice)
            for card, choice in found
            if card.shelf in gathering.cue.shelves
            and (card.status == "active" or (card.status == "draft" and card.fix))
        ]


def is_disliked(card: Card) -> bool:
    return card.unhelpful > card.helpful


def _is_due_again(card: Card, choice: Choice, gathering: Gathering) -> bool:
    context = gathering.cue.context
    if choice.reason == SIMILAR or not context or not gathering.has_seen(card.id, card.revision):
        return False
    return gathering.seen[card.id].turn < context.turn
