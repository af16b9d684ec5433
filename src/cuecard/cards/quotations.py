"""Recognises the text of cards in other text, such as the prompt that one came from."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from cuecard.masking import MASK, mask_eagerly
from cuecard.masking.values import Sort, sort_of
from cuecard.schema.cards import Card
from cuecard.text import UNSPACED_SCRIPTS

_WORD = re.compile(rf"[{UNSPACED_SCRIPTS}]|[^\W{UNSPACED_SCRIPTS}]+")
_SENTENCE_END = re.compile(r"\n|[.!?;:]\s|[。！？；]")
# An excerpt is cut, so it may hold only a part of a sentence.
_WORDS_IN_A_ROW = 7
_TELLING_CHARS = 24
_SHORTEST_CHARS = 8

Words = tuple[str, ...]


def texts_of(card: Card) -> list[str]:
    return [text for text in (card.summary, card.detail, card.said, card.focus) if text]


class Quotations:
    """Says whether a text quotes one of some cards.

    A long stretch counts anywhere. A short one may be chance, so it counts only in the card's own
    project, and a single common word nowhere.
    """

    def __init__(self, cards: Iterable[Card]) -> None:
        # For each first word: the runs of words, each with its projects, where "" is any.
        self._runs: dict[str, dict[Words, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for text, project in {(t, card.project or "") for card in cards for t in texts_of(card)}:
            for run in {*_runs_in(text), *_runs_in(mask_eagerly(text))}:
                is_telling = len(run) >= _WORDS_IN_A_ROW or len(" ".join(run)) >= _TELLING_CHARS
                self._runs[run[0]][run].add("" if is_telling else project)
                self._lengths[run[0]].add(len(run))

    def __bool__(self) -> bool:
        return bool(self._runs)

    def are_in(self, text: str, project: str) -> bool:
        words = _words(text)
        return any(
            not self._runs[word].get(words[at : at + length], set()).isdisjoint(("", project))
            for at, word in enumerate(words)
            for length in self._lengths.get(word, ())
        )


def _words(text: str) -> Words:
    return tuple(_WORD.findall(text.replace(MASK, " ").casefold()))


def _runs_in(text: str) -> Iterator[Words]:
    words = _words(text)
    for start in range(len(words) - _WORDS_IN_A_ROW + 1):
        yield words[start : start + _WORDS_IN_A_ROW]
    is_a_common_word = len(words) == 1 and words[0].isalpha() and len(words[0]) < 12
    is_long_enough = len("".join(words).encode()) >= _SHORTEST_CHARS
    if len(words) < _WORDS_IN_A_ROW and is_long_enough and not is_a_common_word:
        yield words
    for sentence in map(_words, _SENTENCE_END.split(text)):
        if len(sentence) < _WORDS_IN_A_ROW and len(" ".join(sentence)) >= _TELLING_CHARS:
            yield sentence
    # A secret that slipped through may have been typed in other words.
    for value in set(re.findall(r"(?<!\S)[\"'`(]?(\S{8,200}?)[\"'`).,;:]{0,3}(?!\S)", text)):
        is_odd = not re.search(r"[./(]", value) and sort_of(value) >= Sort.PASSWORD
        if is_odd and re.search(r"\d", value) and (run := _words(value)):
            yield run
