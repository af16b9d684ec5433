"""What every cue needs of a role's active cards, kept in memory: their names and their clocks."""

import threading
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from cuecard.cards.store import CardStore
from cuecard.recall.words import ENGLISH_WORDS
from cuecard.roles import clocks
from cuecard.roles.phrases import folded, occurs, words_of
from cuecard.schema.cards import Card, Kind, role_shelf

Name = tuple[Literal["id", "title", "keyword"], str]

_POINTS = {"id": 100, "title": 80}
_KEYWORD_POINTS = 20
_MOST_KEYWORDS = 3
# A keyword on more cards than this says too little about any one of them.
_COMMON = 12


@dataclass(slots=True)
class Listing:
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
    names: list[Name] = field(default_factory=list)
    is_weak: bool = True
    """Only one keyword fits, and many cards share it."""

    @property
    def points(self) -> int:
        keywords = sum(part == "keyword" for part, _ in self.names)
        points = sum(_POINTS.get(part, 0) for part, _ in self.names)
        return points + _KEYWORD_POINTS * min(keywords, _MOST_KEYWORDS)


class _Shelf:
    def __init__(self) -> None:
        self.change = 0
        self.listings: dict[str, Listing] = {}
        self.by_word: dict[str, dict[Name, set[str]]] = defaultdict(lambda: defaultdict(set))
        """Each name stands under its longest word."""

    def add(self, card: Card) -> None:
        state = "active"
        if card.kind == "memory":
            state = "recent" if clocks.is_recent_memory(card) else "consolidated"
        elif card.kind == "plan":
            state = card.plan.status if card.plan else "not_started"
        listing = Listing(
            card.id, card.kind, card.revision, state, clocks.last_used(card), _names(card)
        )
        self.listings[card.id] = listing
        for name in listing.names:
            self.by_word[_longest_word(name)][name].add(card.id)

    def remove(self, card_id: str) -> None:
        listing = self.listings.pop(card_id, None)
        for name in listing.names if listing else ():
            word = _longest_word(name)
            self.by_word[word][name].discard(card_id)
            if not self.by_word[word][name]:
                del self.by_word[word][name]
            if not self.by_word[word]:
                del self.by_word[word]


class Catalog:
    def __init__(self, cards: CardStore) -> None:
        self._cards = cards
        self._lock = threading.Lock()
        self._shelves: dict[str, _Shelf] = {}

    def listings(self, role: str) -> list[Listing]:
        with self._lock:
            return list(self._current(role).listings.values())

    def named_in(self, role: str, text: str) -> list[Named]:
        """The cards whose id, title or keywords stand in `text` as whole words."""
        text = folded(text)
        found: dict[str, Named] = {}
        with self._lock:
            shelf = self._current(role)
            for word in shelf.by_word.keys() & set(words_of(text)):
                for (part, phrase), ids in shelf.by_word[word].items():
                    if not occurs(phrase, text, "-_" if part == "id" else ""):
                        continue
                    is_common = part == "keyword" and len(ids) > _COMMON
                    for card_id in ids:
                        named = found.get(card_id) or Named(shelf.listings[card_id])
                        named.is_weak = is_common and not named.names
                        named.names.append((part, phrase))
                        found[card_id] = named
        return list(found.values())

    def touch(self, card: Card, *, recalled: bool) -> Card:
        """Note that a memory was viewed. Being recalled as well puts off its consolidation."""
        if card.kind != "memory":
            return card
        now = self._cards.clock()
        if not recalled:
            return self._cards.note(card.id, viewed_at=now)
        card = self._cards.note(card.id, viewed_at=now, recalled_at=now)
        with self._lock:
            shelf = self._shelves.get(card.role or "")
            if shelf and card.id in shelf.listings:
                shelf.listings[card.id].last_used = clocks.last_used(card)
        return card

    def _current(self, role: str) -> _Shelf:
        name, latest = role_shelf(role), self._cards.last_change
        shelf = self._shelves.get(role)
        if shelf and shelf.change == latest:
            return shelf
        if shelf is None:
            shelf = _Shelf()
            active = "SELECT id, body FROM cards WHERE shelf = ? AND status = 'active'"
            rows = self._cards.database.rows(active, (name,))
        else:
            rows = self._cards.database.rows(
                "SELECT id, CASE WHEN shelf = ?1 AND status = 'active' THEN body END FROM cards"
                " WHERE change > ?2 UNION ALL SELECT id, NULL FROM purges WHERE change > ?2",
                (name, shelf.change),
            )
        for card_id, body in rows:
            shelf.remove(card_id)
            if body:
                shelf.add(Card.model_validate_json(body))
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


def _longest_word(name: Name) -> str:
    return max(words_of(name[1]), key=len)
