"""Keeps the names and last use of each role's active cards in memory, and finds them in a text."""

import re
import threading
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import pairwise
from typing import Literal

from cuecard.cards.store import CardStore
from cuecard.recall.terms import ENGLISH_WORDS
from cuecard.roles.knowledge import is_recent_memory, last_used
from cuecard.schema.cards import Card, Kind, role_shelf
from cuecard.text import UNSPACED_SCRIPTS

Name = tuple[Literal["id", "title", "keyword"], str]

Start = str | tuple[str, str]
"""A name's only word, or its first two."""

_POINTS = {"id": 100, "title": 80, "keyword": 20}
_MOST_KEYWORDS = 3
# A keyword on more cards than this says too little about any one of them.
_COMMON = 12

# `\w` lacks the vowel signs of Indic scripts.
_LETTER = f"(?:[^\\W_{UNSPACED_SCRIPTS}]|[\u0900-\u0963\u0970-\u0dff])"
_WORDS = re.compile(f"{_LETTER}+|[{UNSPACED_SCRIPTS}]")
_TWO_LETTERS = re.compile(_LETTER * 2)
_ASCII_WORDS = bytes(byte if chr(byte).isalnum() and byte < 128 else 32 for byte in range(256))


@dataclass(slots=True)
class Listing:
    """What the catalog keeps of one active card."""

    id: str
    kind: Kind
    revision: int
    state: str
    """A plan's status; `recent` or `consolidated` for a memory; `active` for a skill."""
    last_used: datetime
    names: list[Name]


@dataclass(slots=True)
class Named:
    """A card that a text names."""

    listing: Listing
    names: list[Name]
    is_weak: bool
    """Only one keyword fits, and many cards share it."""
    keywords: int = 0
    points: int = 0


class _RoleCards:
    def __init__(self) -> None:
        self.change = 0
        self.listings: dict[str, Listing] = {}
        self.by_state: dict[str, dict[str, Listing]] = defaultdict(dict)
        self.by_start: dict[Start, dict[Name, set[str]]] = {}
        self.earliest: dict[str, datetime] = {}
        """By state. No card in it was last used before then."""

    def add(self, card: Card) -> None:
        state = "active"
        if card.kind == "memory":
            state = "recent" if is_recent_memory(card) else "consolidated"
        elif card.kind == "plan":
            state = card.plan.status if card.plan else "not_started"
        listing = Listing(card.id, card.kind, card.revision, state, last_used(card), _names(card))
        self.listings[card.id] = self.by_state[state][card.id] = listing
        self.earliest[state] = min(self.earliest.get(state, listing.last_used), listing.last_used)
        for name in listing.names:
            self.by_start.setdefault(_start(name), {}).setdefault(name, set()).add(card.id)

    def remove(self, card_id: str) -> None:
        if not (listing := self.listings.pop(card_id, None)):
            return
        del self.by_state[listing.state][card_id]
        for name in listing.names:
            names = self.by_start[_start(name)]
            names[name].discard(card_id)
            if not names[name]:
                del names[name]
            if not names:
                del self.by_start[_start(name)]


class Catalog:
    def __init__(self, cards: CardStore) -> None:
        self._cards = cards
        self._lock = threading.Lock()
        self._shelves: dict[str, _RoleCards] = {}

    def listings(self, role: str, state: str) -> list[Listing]:
        with self._lock:
            return list(self._current(role).by_state[state].values())

    def unused_since(self, role: str, state: str, cutoff: datetime) -> list[Listing]:
        """Return the cards in `state` that were last used at or before `cutoff`.

        Nearly always there are none, and that is known without looking at each.
        """
        with self._lock:
            shelf = self._current(role)
            listings = shelf.by_state[state].values()
            if not listings or shelf.earliest[state] > cutoff:
                return []
            shelf.earliest[state] = min(each.last_used for each in listings)
            return [each for each in listings if each.last_used <= cutoff]

    def named_in(self, role: str, text: str) -> list[Named]:
        """Return the cards whose id, title or keywords stand in `text` as whole words."""
        text = folded(text)
        words = words_of(text)
        starts: set[Start] = {*words, *pairwise(words)}
        found: dict[str, Named] = {}
        with self._lock:
            shelf = self._current(role)
            for start in filter(shelf.by_start.__contains__, starts):
                for name, ids in shelf.by_start[start].items():
                    part, phrase = name
                    is_one_word = part != "id" and phrase == start
                    joiners = "-_" if part == "id" else ""
                    if not is_one_word and not occurs(phrase, text, joiners):
                        continue
                    for card_id in ids:
                        named = found.get(card_id) or Named(shelf.listings[card_id], [], False)
                        found[card_id] = _with_name(named, name, len(ids))
        return list(found.values())

    def touch(self, card: Card, *, recalled: bool) -> Card:
        """Note that a memory was viewed. Being recalled as well puts off its consolidation."""
        if card.kind != "memory":
            return card
        note = partial(self._note_use, card, self._cards.clock(), recalled)
        return self._cards.database.write_or_defer(note, flush=False) or card

    def _note_use(self, card: Card, now: datetime, recalled: bool) -> Card:
        if not recalled:
            return self._cards.note(card.id, viewed_at=now)
        card = self._cards.note(card.id, viewed_at=now, recalled_at=now)
        with self._lock:
            shelf = self._shelves.get(card.role or "")
            if shelf and card.id in shelf.listings:
                shelf.listings[card.id].last_used = last_used(card)
        return card

    def _current(self, role: str) -> _RoleCards:
        name, latest = role_shelf(role), self._cards.last_change
        shelf = self._shelves.get(role)
        if shelf and shelf.change == latest:
            return shelf
        if shelf is None:
            shelf = _RoleCards()
            for active in self._cards.active(name):
                shelf.add(active)
        else:
            for card_id, card in self._cards.active_changes_after(shelf.change, name).items():
                shelf.remove(card_id)
                if card:
                    shelf.add(card)
        shelf.change = latest
        self._shelves[role] = shelf
        return shelf


def _names(card: Card) -> list[Name]:
    names: list[Name] = [("id", folded(card.id)), ("title", folded(card.summary))]
    names += [("keyword", folded(keyword)) for keyword in card.keywords]
    return [name for name in dict.fromkeys(names) if _is_telling(*name)]


def _is_telling(part: str, phrase: str) -> bool:
    if (len(phrase) < 2 and phrase.isascii()) or (part == "id" and phrase.isdigit()):
        return False
    return phrase not in ENGLISH_WORDS and bool(words_of(phrase))


def _start(name: Name) -> Start:
    first, *rest = words_of(name[1])
    return (first, rest[0]) if rest else first


def _with_name(named: Named, name: Name, shared_by: int) -> Named:
    is_keyword = name[0] == "keyword"
    named.is_weak = is_keyword and shared_by > _COMMON and not named.names
    named.names.append(name)
    named.keywords += is_keyword
    if not is_keyword or named.keywords <= _MOST_KEYWORDS:
        named.points += _POINTS[name[0]]
    return named


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def words_of(text: str) -> list[str]:
    """Return the words of a text that `folded` has prepared."""
    if text.isascii():
        return text.encode().translate(_ASCII_WORDS).decode().split()
    return _WORDS.findall(text)


def occurs(phrase: str, text: str, joiners: str = "") -> bool:
    """Return True if `phrase` stands in `text` as whole words.

    Both must be `folded`. `joiners` are signs that also count as part of a word.
    """
    start = text.find(phrase)
    while start >= 0:
        end = start + len(phrase)
        if _is_boundary(text, start, joiners) and _is_boundary(text, end, joiners):
            return True
        start = text.find(phrase, start + 1)
    return False


def _is_boundary(text: str, place: int, joiners: str) -> bool:
    if not 0 < place < len(text):
        return True
    if text[place - 1] in joiners or text[place] in joiners:
        return False
    return not _TWO_LETTERS.match(text, place - 1)
