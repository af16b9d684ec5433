"""Finds the guard, or the user's rule, that forbids a command."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from cuecard.cards.command_patterns import CommandPattern
from cuecard.cards.selections import guards_on
from cuecard.cards.store import CardStore, Standing
from cuecard.schema.cards import Card
from cuecard.shell.commands import read

_MOST_RULES = 500
_DENIAL = re.compile(
    r"(?i)\b(?:never|not|no(?= )|don['’]?t|avoid|stop|instead of|rather than|over)\b"
    r"(?: (?:ever|use|using|run|running|call|try|touch|with|via|the|plain|bare|raw))* "
    r"(?P<denied>(?:`[^`]*`|[^,;:!?()`.]|\.(?=\S))+)"
)
_BANNED = re.compile(r"(?i)(`[^`]+`|[\w./-]+) is (?:forbidden|banned|not allowed|prohibited)")
# Where the command ends, and the sentence goes on.
_PROSE = re.compile(
    r"(?i) (?:here|in|for|to|on|at|with|as|when|if|because|since|unless|but|and|it|this|that|again"
    r"|ever|any\w*|directly|please|use|-|—|–)(?: .*|$)"
)
_CONDITION = re.compile(r"(?i)\b(?:without|before|until|forget)\b")


class Prohibitions:
    """Reads the cards when first asked, so one of these serves a single delivery."""

    def __init__(self, cards: CardStore, shelves: Sequence[str]) -> None:
        self._cards = cards
        self._shelves = shelves

    def forbid(self, card: Card) -> Card | None:
        """Return a card that forbids something in this card's fix."""
        return self.against(card.fix.worked) if card.fix else None

    def against(self, command: str) -> Card | None:
        """Return a card that forbids something in the command.

        A correction that waits for review counts too: to say nothing costs the user little.
        """
        commands = read(command)
        return next((card for pattern, card in self._patterns if pattern.matches(commands)), None)

    @cached_property
    def _patterns(self) -> list[tuple[CommandPattern, Card]]:
        cards, now = self._cards, self._cards.clock()
        drafts = cards.newest(self._shelves, kind="learning", status="draft", limit=_MOST_RULES)
        found = [card for card in drafts if card.origin in ("capture", "user") or card.said]
        for shelf in self._shelves:
            found += guards_on(cards, shelf)
            for standing in (Standing.RULE, Standing.MATCHED_RULE):
                found += cards.of_standing(shelf, standing, _MOST_RULES)
        return [
            (_pattern(text), card)
            for card in found
            if not (card.fix or card.proposal or card.has_expired(now))
            for text in _forbidden_by(card)
        ]


def _forbidden_by(card: Card) -> Iterator[str]:
    yield from card.on_command if card.guard else ()
    yield from _denied_in(f"{card.summary[:500]}. {(card.said or '')[:500]}")


@lru_cache(maxsize=2048)
def _denied_in(sentence: str) -> tuple[str, ...]:
    """Return the commands in "never use pip or `npm install` here"."""
    phrases = _BANNED.findall(sentence)
    for found in _DENIAL.finditer(sentence):
        if not _CONDITION.search(found["denied"]):
            quoted = re.findall(r"`[^`]+`", found["denied"]) if found["denied"][0] == "`" else []
            phrases += quoted or re.split(r" n?or ", _PROSE.sub("", found["denied"]))
    return tuple(phrase.strip("`'\" ") for phrase in phrases)


@lru_cache(maxsize=2048)
def _pattern(text: str) -> CommandPattern:
    return CommandPattern.of(text)
