"""The cards that the cue itself calls up: written matches, derived ones, then similar cards."""

from dataclasses import dataclass
from typing import get_args

from cuecard.cards.checkouts import parts_of
from cuecard.cards.matches import Matched, Matcher, On
from cuecard.cards.store import CardStore
from cuecard.cards.wording import CONTEXT_MARK
from cuecard.context.additions import Additions
from cuecard.context.cues import Cue
from cuecard.context.derived import DERIVED, REMINDER, DerivedCards
from cuecard.context.eligibility import Candidate, Eligibility, choose
from cuecard.context.host_files import host_has_it
from cuecard.context.sections import Block, SectionInput
from cuecard.context.similar import SIMILAR, Similar, left_under_cap
from cuecard.context.text import known_line, one_line, repeat_line
from cuecard.schema.activity import Choice
from cuecard.schema.cards import Card
from cuecard.shell import commands as shell
from cuecard.shell.jobs import job_of


@dataclass(frozen=True)
class Cued:
    cards: CardStore
    matcher: Matcher
    additions: Additions
    derived: DerivedCards
    similar: Similar
    eligibility: Eligibility

    def __call__(self, inputs: SectionInput) -> Block | None:
        cue = inputs.cue
        room = max(inputs.policy.cards - len(inputs.chosen), 0)
        by_id = self._matched(inputs)
        exact = [pair for pair in by_id.values() if self._allows(*pair, inputs)]
        new = [pair for pair in exact if not inputs.has_seen(pair[0].id, pair[0].revision)]
        items = self.eligibility.items(new, cue, room)
        for item in items:
            if item.card and host_has_it(item.card, cue):
                item.forms = [known_line(item.card)]
        omitted = len(new) - len(items)
        derived = self.derived.find(inputs, by_id, has_written=bool(exact))
        unseen = [pair for pair in derived if not inputs.has_seen(pair[0].id, pair[0].revision)]
        items += self.eligibility.items(unseen, cue, room - len(items))
        if len(items) < room:
            taken = {*by_id, *(card.id for card, _ in derived)}
            similar = self.similar.find(inputs, cue.shelves, cue.text, exclude=taken)
            if similar and _runs_a_check(cue):
                # A page names its test and lint commands often. Matches tell which mention counts.
                similar = [pair for pair in similar if CONTEXT_MARK not in pair[0].summary]
            allowed = min(room - len(items), left_under_cap(inputs))
            items += self.eligibility.items(similar, cue, allowed)
            omitted += max(len(similar) - allowed, 0)
        repeats = [pair for pair in exact + derived if _is_due_again(*pair, inputs)]
        for item in self.eligibility.items(repeats, cue, room - len(items)):
            if item.card and item.choice and not item.choice.outdated:
                line = known_line if host_has_it(item.card, cue) else repeat_line
                item.forms, item.key = [line(item.card)], _reminder_key(item.card)
                items.append(item)
        for item in items:
            item.waits = True
        heading = "Learnings for this prompt" if inputs.policy.briefs and cue.text else ""
        left_out = "({count} more left out; the `recall` tool finds them.)"
        return Block(heading, items, omitted, left_out) if items else None

    def count_new_matches(self, inputs: SectionInput) -> int:
        cards = [card for card, _ in self._matched(inputs).values()]
        unseen = [card for card in cards if not inputs.has_seen(card.id, card.revision)]
        return sum(self.eligibility.allows(card, inputs) for card in unseen)

    def _allows(self, card: Card, choice: Choice, inputs: SectionInput) -> bool:
        return self.eligibility.allows(card, inputs, if_known=choice.reason in get_args(On))

    def _is_scope_of_known(self, match: Matched, cue: Cue) -> bool:
        """Return True for the file match that an import gave a card which the host loads.

        It only says where the card's page applies, and the host goes by that itself.
        """
        if match.on != "file" or not match.card.source or not host_has_it(match.card, cue):
            return False
        first = next(iter(self.cards.history(match.card.id)), match.card)
        return match.pattern in first.on_file

    def _matched(self, inputs: SectionInput) -> dict[str, Candidate]:
        pairs = self._exact(inputs.cue) + self._waiting(inputs)
        return {card.id: (card, choice) for card, choice in pairs}

    def _exact(self, cue: Cue) -> list[Candidate]:
        if not (cue.command or cue.paths or cue.output):
            return []
        added = self.additions.of(cue)
        matched = [
            match
            for part in parts_of(cue.workspace, cue.command)
            for match in self.matcher.find(
                part.shelves,
                root=part.root,
                cwd=cue.workspace.cwd,
                command=part.command,
                paths=cue.paths,
                output=cue.output,
                additions=added,
            )
            if not self._is_scope_of_known(match, cue)
        ]
        # What just went wrong matters more than what was about to be done.
        matched = sorted(matched, key=lambda m: (m.on != "error", is_disliked(m.card), -m.weight))
        return [
            (m.card, choose(m.card, m.on, f"matches the {m.on}: {one_line(m.pattern, 120)}", 1, 1))
            for m in matched
        ]

    def _waiting(self, inputs: SectionInput) -> list[Candidate]:
        if not inputs.waiting:
            return []
        cards = self.cards.get_many(choice.id for choice in inputs.waiting)
        found = [(cards[choice.id], choice) for choice in inputs.waiting if choice.id in cards]
        return [
            (card, choice)
            for card, choice in found
            if card.shelf in inputs.cue.shelves
            and (card.status == "active" or (card.status == "draft" and card.fix))
        ]


def is_disliked(card: Card) -> bool:
    return card.unhelpful > card.helpful


def _runs_a_check(cue: Cue) -> bool:
    return cue.kind == "command" and any(job_of(c).is_check for c in shell.read(cue.command))


def _reminder_key(card: Card) -> str:
    return REMINDER + card.id


def _is_due_again(card: Card, choice: Choice, inputs: SectionInput) -> bool:
    """Return True once a turn. For a rule, its place in the briefing does not count as once."""
    context = inputs.cue.context
    if choice.reason == SIMILAR or not context or not inputs.has_seen(card.id, card.revision):
        return False
    given, reminded = inputs.seen[card.id], inputs.seen.get(_reminder_key(card))
    if not reminded and given.reason in ("rule", "always"):
        return True
    return (
        choice.reason != DERIVED
        and max(given.turn, reminded.turn if reminded else 0) < context.turn
    )
