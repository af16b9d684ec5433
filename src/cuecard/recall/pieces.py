"""Cuts a cue into a few bounded pieces, so that one relevant line among many still hits."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from itertools import chain, islice

from cuecard.masking import without_colour
from cuecard.recall.keywords import TermLookup
from cuecard.recall.query import CueKind, Query
from cuecard.recall.terms import rough_terms, terms_of
from cuecard.shell.signatures import FAULT_WORDS
from cuecard.text import head_and_tail

GIST_TOKENS = 96
_READ_FROM_EACH_END = 40_000
_LONGEST_PIECE = 700
_LONGEST_LINE = 300
_OVERLAP = 50
_COMMAND_WORDS = 6
_BRIEF_LINE = 40
# What the best line and the second best must promise, to be worth a run of the model.
_LEAST_PROMISE = (0.25, 0.4)
_MOST_RIVALS = 24
_LEADS = 20
_BOILERPLATE_LINES = 12

_SENTENCE_END = re.compile(r"\n|(?<=[.!?;])\s+|(?<=[。！？；])|\s&&\s")
_OUTPUT = re.compile(
    r"\A\$ |^(?:E +)?(?:[\w.]*(?:[eE]rror|Exception)|fatal|warning)(?:\[\w+\])?:", re.M
)
# The margin of a compiler's excerpt of source.
_GUTTER = re.compile(r"\n[ \t]*+(?:-->.*|\w{0,5}+ *+[|~+-](?= |$))", re.M)
_WORD = re.compile(r"[^\W_]+(?:['.][^\W_]+)*")
_PLAIN_WORD = re.compile(r"[\w+-]+")


@dataclass(frozen=True, slots=True)
class Piece:
    """A part of a cue that is scored by itself: its gist, or one line."""

    terms: list[str]
    readings: tuple[str, ...]
    """What the model reads. The piece's vector is the mean of theirs."""
    tokens: int
    """How far the model reads."""
    rivals: int = 0
    """For a line, how many came close. The best of many matches something by chance."""
    leads: list[int] = field(default_factory=list)
    """For a line, the entries for whose sake it was chosen."""


@dataclass(frozen=True, slots=True)
class _ScoredLine:
    text: str
    promise: float
    leads: dict[int, float]


@dataclass(frozen=True)
class _SplitCue:
    """A cue split into its gist and its lines, before any card is looked at."""

    gist: Piece
    lines: list[str]
    faults: list[int]
    is_output: bool

    @cached_property
    def terms(self) -> list[set[str]]:
        return rough_terms(self.lines)

    @cached_property
    def spread(self) -> Counter[str]:
        """Return the number of lines that each term stands in."""
        return Counter(chain.from_iterable(self.terms))


def pieces_of(query: Query, look_up: Callable[[Iterable[str]], TermLookup]) -> Iterator[Piece]:
    """Yield the cue's gist, then the lines that have most in common with some card."""
    text = head_and_tail(query.text.strip(), _READ_FROM_EACH_END, _READ_FROM_EACH_END)
    cut = _split(text, query.command, query.cue)
    yield cut.gist
    if len(cut.lines) < 2:
        return
    promising = _promising_lines(cut, look_up)
    for line, least in zip(promising, _LEAST_PROMISE, strict=False):
        if line.promise > least:
            rivals = sum(other.promise > line.promise / 3 for other in promising[:_MOST_RIVALS])
            reading = _words_only(line.text) if cut.is_output else line.text
            leads = heapq.nlargest(_LEADS, line.leads, key=lambda n: (line.leads[n], n))
            yield Piece(terms_of(line.text), (reading,), 32, rivals, leads)


# A bound session searches for one cue twice: among its role's cards, and among the learnings.
@lru_cache(maxsize=2)
def _split(text: str, command: str, cue: CueKind) -> _SplitCue:
    is_output = cue == "error"
    if cue == "search" and "\n" in text and _OUTPUT.search(text):
        is_output = True
        if text.startswith("$ "):
            command, _, text = text[2:].partition("\n")
    if not is_output:
        gist = Piece(terms_of(text[:_LONGEST_PIECE]), gist_reading(text), GIST_TOKENS)
        return _SplitCue(gist, _distinct(_SENTENCE_END.split(text)), [], is_output)
    lines = _distinct(_GUTTER.sub("\n", without_colour(text)).splitlines())
    faults = _error_lines(lines)
    return _SplitCue(
        _gist_of_output(_plain_words(command), lines, faults), lines, faults, is_output
    )


def gist_reading(text: str) -> tuple[str]:
    """Return what the model reads of a prompt or a command."""
    return (text[: 2 * _LONGEST_PIECE].strip()[:_LONGEST_PIECE],)


def _distinct(lines: Iterable[str]) -> list[str]:
    """Return one of each line, taking lines that differ only in their numbers as the same."""
    shapes: dict[bytes, str] = {}
    for line in map(str.strip, lines):
        # The parts of a long line overlap, so that no phrase is only ever seen cut.
        for start in range(0, max(len(line) - _OVERLAP, bool(line)), _LONGEST_LINE - _OVERLAP):
            part = line[start : start + _LONGEST_LINE]
            shapes.setdefault(part.encode(errors="replace").translate(None, b"0123456789"), part)
    return list(shapes.values())


def _error_lines(lines: Sequence[str]) -> list[int]:
    """Return the positions of the lines that hold an error word."""
    text = "\n".join(lines).lower()
    lowered = list(enumerate(text.split("\n"))) if lines else []
    words = [word for word in FAULT_WORDS if word in text]
    return sorted({place for word in words for place, line in lowered if word in line})


def _plain_words(command: str) -> str:
    """Return a command's program, verbs and flags.

    Paths and quoted text say little about a failure.
    """
    words = filter(_PLAIN_WORD.fullmatch, command[:_LONGEST_LINE].split())
    return " ".join(islice(words, _COMMAND_WORDS))


def _gist_of_output(command: str, lines: Sequence[str], faults: Sequence[int]) -> Piece:
    """Return an output's gist, in which the error line counts as much as all around it."""
    stated = [place for place in faults if _OUTPUT.match(lines[place])] or faults
    if sum(map(len, lines)) > _LONGEST_PIECE:
        # In a long log the lines around a fault are mostly about something else.
        first = stated[0] if stated else len(lines) - 1
        count = 2 if len(lines[first]) < _BRIEF_LINE else 1
        fault = " ".join([command, *lines[first : first + count]])
        return Piece(terms_of(fault), (_words_only(fault),), tokens=40)
    first = stated[0] if stated else 0
    headline, whole = " ".join([command, *lines[first : first + 1]]), " ".join([command, *lines])
    return Piece(
        terms_of(whole), tuple(dict.fromkeys(map(_words_only, (headline, whole)))), tokens=56
    )


def _words_only(text: str) -> str:
    """Return the words alone, each at most twice.

    Punctuation and repeats blur a diagnostic's vector.
    """
    seen: Counter[str] = Counter()
    words = []
    for word in _WORD.findall(text):
        seen[word] += 1
        if seen[word] <= 2:
            words.append(word)
    return " ".join(words)


def _promising_lines(
    cut: _SplitCue, look_up: Callable[[Iterable[str]], TermLookup]
) -> list[_ScoredLine]:
    """Return the lines that share rare terms with one card, best first."""
    terms, spread = cut.terms, cut.spread
    lookup = look_up(spread)
    of_faults = set().union(*(terms[place] for place in cut.faults))
    telling = [term for term in lookup.frequency if spread[term] <= _BOILERPLATE_LINES]
    telling.sort(key=lambda term: (term not in of_faults, lookup.frequency[term], term))
    holders = lookup.holders(telling)
    weight = cache(lookup.weight)
    unheard_of = weight("")
    held = set(holders)
    found = []
    for line, own in zip(cut.lines, terms, strict=True):
        leads: dict[int, float] = {}
        for term in held & own:
            gain = weight(term)
            for number in holders[term]:
                leads[number] = leads.get(number, 0) + gain
        if leads:
            # The addition keeps a line of one rare word from beating every sentence.
            mass = sum(map(weight, own)) + 2 * unheard_of
            found.append(
                _ScoredLine(line, max(leads.values()) / math.sqrt(mass * unheard_of), leads)
            )
    return sorted(found, key=lambda line: line.promise, reverse=True)
