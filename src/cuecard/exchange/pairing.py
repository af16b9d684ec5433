"""Tells which of a file's new texts is an edit of which old one, by their words and places."""

import re
from collections.abc import Callable, Mapping

from cuecard.cards.wording import CONTEXT_MARK
from cuecard.schema.cards import Card
from cuecard.text import UNSPACED_SCRIPTS

_WORD = re.compile(rf"[{UNSPACED_SCRIPTS}]|[^\W_{UNSPACED_SCRIPTS}]+")
_LEAST_LIKENESS = 0.7
_LEAST_IN_PLACE = 0.5
_MOST_COMPARISONS = 250_000


class _Words:
    def __init__(self, card: Card) -> None:
        # Headings are left out, since all rules below one share it.
        rule = card.summary.rpartition(CONTEXT_MARK)[2]
        self.summary = card.summary
        self.rule = set(_WORD.findall(rule.casefold()))
        self.whole = self.rule | set(_WORD.findall(card.detail.casefold()))


def pair_edits(
    old: Mapping[int, Card], new: Mapping[int, Card], in_place: Callable[[int, int], bool]
) -> dict[int, int]:
    """Return, for each new text that has one, the key of the old text that it replaces.

    `in_place` says whether a new text stands where an old one stood, which takes less likeness.
    """
    if len(old) * len(new) > _MOST_COMPARISONS:
        return {}
    before = {key: _Words(card) for key, card in old.items()}
    scored = []
    for key, card in new.items():
        words = _Words(card)
        for old_key, other in before.items():
            whole = _likeness(words.whole, other.whole)
            likeness = max(_likeness(words.rule, other.rule), whole)
            is_in_place = in_place(old_key, key)
            shorter = min(words.rule, other.rule, key=len)
            is_extended = len(shorter) > 1 and shorter <= words.rule & other.rule
            is_near = is_in_place and (is_extended or likeness >= _LEAST_IN_PLACE)
            if is_near or likeness >= _LEAST_LIKENESS:
                rank = (words.summary == other.summary, likeness + whole, is_in_place)
                scored.append((rank, -abs(key - old_key), key, old_key))
    pairs: dict[int, int] = {}
    for *_, key, old_key in sorted(scored, reverse=True):
        if key not in pairs and old_key in before:
            pairs[key] = old_key
            del before[old_key]
    return pairs


def _likeness(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / max(len(one) + len(other), 1)
