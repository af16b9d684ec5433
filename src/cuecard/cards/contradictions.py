"""Finds pairs of cards whose words suggest that both cannot be right."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cuecard.cards.wording import CONTEXT_MARK
from cuecard.schema.cards import Card
from cuecard.wordlists import word_set

_WORD = re.compile(r"[\w][\w.+/'-]*\w\+*|\w\+*|[,;:.!]")
_NEGATIONS = word_set(
    "never not no don't doesn't dont avoid without instead rather mustn't isn't"
) | word_set("stop shouldn't can't cannot over")
_CHOOSES = word_set("use uses prefer")
_FILLER = _CHOOSES | word_set(
    "a an the to of for in on at is are be do does it this that we you should must always here and"
    " or with than please our using from now going forward actually again also ok okay yes only"
    " anymore longer any ever can may fine allowed directly repo project codebase i my me so just"
)
_MAX_SHARING = 40
_MIN_OVERLAP = 0.6


@dataclass(frozen=True, slots=True)
class _Claim:
    words: tuple[str, ...]
    denied: frozenset[str]
    chosen: str
    """The word after `use` or `prefer`."""


def contradictions(cards: Sequence[Card]) -> Iterator[tuple[Card, Card, str]]:
    """Each pair once, the later in `cards` first, with the reason."""
    holders: dict[str, list[int]] = defaultdict(list)
    claims = [_claim(card.summary) for card in cards]
    for number, claim in enumerate(claims):
        words = set(claim.words)
        shared = Counter(n for word in words for n in holders[word][-_MAX_SHARING:])
        for other, _ in shared.most_common(5):
            pair = cards[number].summary, cards[other].summary
            has_headings = all(CONTEXT_MARK in summary for summary in pair)
            if reason := conflict(*pair) if has_headings else _conflict(claim, claims[other]):
                yield cards[number], cards[other], reason
        for word in words:
            holders[word].append(number)


def conflict(one: str, other: str) -> str:
    """Return why two statements seem to contradict each other, or else ""."""
    ours, theirs = one.split(CONTEXT_MARK), other.split(CONTEXT_MARK)
    if len(ours) > 1 and ours[:-1] == theirs[:-1]:
        return ""  # They were written together, under one heading.
    # The headings that both stand under would make any two statements look alike.
    while min(len(ours), len(theirs)) > 1 and ours[0] == theirs[0]:
        del ours[0], theirs[0]
    return _conflict(_claim(CONTEXT_MARK.join(ours)), _claim(CONTEXT_MARK.join(theirs)))


def _claim(text: str) -> _Claim:
    words, denied, chosen = [], set(), ""
    is_denied = is_choosing = False
    for word in _WORD.findall(text[:400].lower().replace("’", "'")):
        if word in _NEGATIONS or word in (*",;:.!", "but"):
            is_denied = word in _NEGATIONS
        elif word not in _FILLER:
            words.append(word.removesuffix("s") if len(word) > 3 else word)
            if is_denied:
                denied.add(words[-1])
            elif is_choosing and not chosen and not word.isdigit():
                chosen = words[-1]
        is_choosing = word in _CHOOSES or (is_choosing and (word in _FILLER or word.isdigit()))
    return _Claim(tuple(words), frozenset(denied), chosen)


def _conflict(one: _Claim, other: _Claim) -> str:
    ours, theirs = set(one.words), set(other.words)
    shared = ours & theirs
    for a, b in ((one, other), (other, one)):
        affirmed = set(a.words) - a.denied
        # `Use npm to publish` may be an exception to `Never use npm for installs`.
        is_blanket = set(b.words) <= {a.chosen, b.chosen}
        is_same_matter = is_blanket or set(a.words) <= shared or b.chosen in a.denied
        if a.chosen and a.chosen in b.denied and a.chosen != b.chosen and is_same_matter:
            return f"one says to use {a.chosen}, and the other not to"
        if len(b.denied) > 1 and b.denied <= affirmed and len(affirmed) < 2 * len(b.denied):
            return "one denies what the other says"
    if len(shared) >= _MIN_OVERLAP * len(ours | theirs):
        # `Never use npm, use pnpm` agrees with `Use pnpm, not npm`.
        disputed = shared & (one.denied ^ other.denied)
        if disputed and not (shared & one.denied & other.denied):
            return "one denies what the other says"
    if one.chosen and other.chosen and not {one.chosen, other.chosen} & shared:
        purposes = [
            {w for w in c.words if w.isalpha()} - c.denied - {c.chosen} for c in (one, other)
        ]
        if purposes[0] and purposes[0] == purposes[1]:
            return f"one says {one.chosen} where the other says {other.chosen}"
    pairs = [(a, b) for a, b in zip(one.words, other.words, strict=False) if a != b]
    if not (len(one.words) == len(other.words) > 1 == len(pairs) and one.denied == other.denied):
        return ""
    if all(word[0].isdigit() for word in pairs[0]):
        return "one says {} where the other says {}".format(*pairs[0])
    return ""
