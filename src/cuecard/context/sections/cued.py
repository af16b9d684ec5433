"""The cards that the cue itself calls up: exact matches first, then similar ones."""

from dataclasses import dataclass
from typing import Literal

from cuecard.cards.matches import Matcher
from cuecard.cards.shell import displays_only, is_silent, read, word_set
from cuecard.cards.store import CardStore
from cuecard.context.blocks import Block, Gathering
from cuecard.context.cues import Cue
from cuecard.context.offers import Offers, choose
from cuecard.context.text import one_line, repeat_line
from cuecard.recall import Query, Recall
from cuecard.schema.activity import Choice
from cuecard.schema.cards import Card

SIMILAR = "similar"
_READERS = word_set("cat bat head tail less more nl sed grep rg ls git")
Candidates = list[tuple[Card, Choice]]


@dataclass(frozen=True)
class Cued:
    cards: CardStore
    matcher: Matcher
    recall: Recall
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
            similar = self._similar(gathering, exclude=set(by_id))
            allowed = min(room - len(items), _left_under_cap(gathering))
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

    def _matched(self, gathering: Gathering) -> dict[str, tuple[Card, Choice]]:
        pairs = self._exact(gathering.cue) + self._waiting(gathering)
        return {card.id: (card, choice) for card, choice in pairs}

    def _exact(self, cue: Cue) -> Candidates:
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

    def _waiting(self, gathering: Gathering) -> Candidates:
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

    def _similar(self, gathering: Gathering, exclude: set[str]) -> Candidates:
        cue = gathering.cue
        kind = similarity_kind(cue)
        if kind is None or not _left_under_cap(gathering):
            return []
        seen = self.cards.revisions(key for key in gathering.seen if ":" not in key)
        exclude |= {card for card, revision in seen.items() if gathering.has_seen(card, revision)}
        text = {"prompt": cue.text, "command": cue.command, "error": cue.output}[kind]
        sensitivity = gathering.settings.recall.sensitivity
        command = cue.command if kind == "error" else ""
        ranking = self.recall.search(
            Query(cue.shelves, text, kind, command, sensitivity=sensitivity, exclude=exclude)
        )
        gathering.advisories += [ranking.degraded] if ranking.degraded else []
        confident = [hit for hit in ranking.hits if hit.confident]
        near = [hit for hit in ranking.hits if not hit.confident][:3]
        cards = self.cards.get_many(hit.id for hit in confident + near)
        candidates = []
        for hit in confident + near:
            if (card := cards.get(hit.id)) and self.offers.allows(card, gathering):
                why = f"resembles the {kind}" + ("" if hit.confident else ", but not enough")
                choice = choose(card, SIMILAR, why, round(hit.score, 3), round(hit.confidence, 3))
                if hit.confident and card.status == "active":
                    candidates.append((card, choice))
                else:
                    gathering.near_misses.append(choice)
        return candidates


def similarity_kind(cue: Cue) -> Literal["prompt", "command", "error"] | None:
    """File reads, successful output and a host's own prompts get exact matches only."""
    if cue.kind in ("prompt", "message"):
        return "prompt" if cue.event is None or cue.event.from_user else None
    if cue.kind == "command":
        return None if _only_reads(cue.command) else "command"
    if cue.kind == "error":
        # Without a failing status, an error in a displayed file is only a quotation.
        tool = cue.event.tool if cue.event else None
        has_failed = tool is not None and tool.outcome == "failed"
        return "error" if has_failed or not displays_only(cue.command) else None
    return None


def _only_reads(command: str) -> bool:
    """The shell's spelling of the host's read and search tools."""
    steps = read(command)
    return displays_only(command) and all(s.program in _READERS or is_silent(s) for s in steps)


def is_disliked(card: Card) -> bool:
    return card.unhelpful > card.helpful


def _left_under_cap(gathering: Gathering) -> int:
    spent = sum(entry.reason == SIMILAR for entry in gathering.seen.values())
    return max(gathering.settings.recall.session_cap - spent, 0)


def _is_due_again(card: Card, choice: Choice, gathering: Gathering) -> bool:
    context = gathering.cue.context
    if choice.reason == SIMILAR or not context or not gathering.has_seen(card.id, card.revision):
        return False
    return gathering.seen[card.id].turn < context.turn
