"""Cuts a cue into a few bounded pieces, so that one relevant line among many still hits."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from cuecard.recall.candidates import Lookup
from cuecard.recall.query import Query
from cuecard.recall.terms import rough_terms, terms_of

_READ_FROM_EACH_END = 40_000
_LONGEST_PIECE = 700
_LONGEST_LINE = 300
_COMMAND_WORDS = 6
_CHOSEN_LINES = 2
_BOILERPLATE_LINES = 12

_SENTENCE_END = re.compile(r"\n|(?<=[.!?;])\s+|(?<=[。！？；])|\s&&\s")
_FAULT = re.compile(
    "error|fatal|exception|panic|fail|cannot|can't|could not|unable|denied|refused|not found"
    "|no such|invalid|missing|timed out"
)
_OUTPUT = re.compile(
    r"\A\$ |^(?:E +)?(?:[\w.]*(?:[eE]rror|Exception)|fatal|warning)(?:\[\w+\])?:", re.M
)
_FURNITURE = re.compile(r"\x1b\[[0-9;]*[a-zA-Z]|^[ \t]*(?:-->.*|\w{0,5} *[|~+-](?= |$))", re.M)
_SPOKEN = re.compile(r"[^\W_]+(?:['.][^\W_]+)*")
_PLAIN_WORD = re.compile(r"[\w+-]+")
_NO_DIGITS = str.maketrans("", "", "0123456789")


@dataclass(frozen=True, slots=True)
class Piece:
    terms: list[str]
    readings: tuple[str, ...]
    """What the model reads. The piece's vector is the mean of theirs."""
    tokens: int
    """How far the model reads."""
    rivals: int = 0
    """For a line, how many it was chosen from. The best of many matches something by chance."""


def pieces_of(query: Query, look_up: Callable[[Iterable[str]], Lookup]) -> list[Piece]:
    """The gist first, then the lines that have most in common with some card."""
    text, command = query.text.strip(), query.command
    if len(text) > 2 * _READ_FROM_EACH_END:
        text = f"{text[:_READ_FROM_EACH_END]}\n{text[-_READ_FROM_EACH_END:]}"
    is_output = query.cue == "error"
    if query.cue == "search" and "\n" in text and _OUTPUT.search(text):
        is_output = True
        if text.startswith("$ "):
            command, _, text = text[2:].partition("\n")
    if is_output:
        lines = _distinct(_FURNITURE.sub("", text).splitlines())
        faults = [place for place, line in enumerate(lines) if _FAULT.search(line.lower())]
        gist = _gist_of_output(_plain_words(command), lines, faults)
    else:
        lines, faults = _distinct(_SENTENCE_END.split(text)), []
        gist = Piece(terms_of(text[:_LONGEST_PIECE]), (text[:_LONGEST_PIECE],), tokens=96)
    if len(lines) < 2:
        return [gist]
    return [gist] + [
        Piece(terms_of(line), (_spoken(line) if is_output else line,), 40, len(lines))
        for line in _most_promising(lines, faults, look_up)
    ]


def _distinct(lines: Iterable[str]) -> list[str]:
    """One of each line, taking lines that differ only in their numbers as the same."""
    shapes: dict[str, str] = {}
    for line in map(str.strip, lines):
        for start in range(0, len(line), _LONGEST_LINE - 50):
            part = line[start : start + _LONGEST_LINE]
            shapes.setdefault(part.translate(_NO_DIGITS), part)
            if start + _LONGEST_LINE >= len(line):
                break
    return list(shapes.values())


def _plain_words(command: str) -> str:
    """The program and its verbs and flags. Paths and quoted text say little about a failure."""
    words = filter(_PLAIN_WORD.fullmatch, command[:_LONGEST_LINE].split())
    return " ".join(islice(words, _COMMAND_WORDS))


def _gist_of_output(command: str, lines: Sequence[str], faults: Sequence[int]) -> Piece:
    """The line that states the fault counts as much as all that surrounds it."""
    stated = [place for place in faults if _OUTPUT.match(lines[place])] or faults
    is_short = sum(map(len, lines)) <= _LONGEST_PIECE
    first = stated[0] if stated else 0 if is_short else max(len(lines) - 3, 0)
    body = "\n".join([command, *(lines if is_short else lines[first : first + 4])])
    headline = " ".join([command, *lines[first : first + 1]])
    readings = dict.fromkeys(map(_spoken, (headline, body[:_LONGEST_PIECE])))
    return Piece(terms_of(body[:_LONGEST_PIECE]), tuple(readings), tokens=56)


def _spoken(text: str) -> str:
    """Punctuation and repeats fill most of a diagnostic's tokens, and blur its vector."""
    seen: Counter[str] = Counter()
    words = []
    for word in _SPOKEN.findall(text):
        seen[word] += 1
        if seen[word] <= 2:
            words.append(word)
    return " ".join(words)


def _most_promising(
    lines: Sequence[str], faults: Sequence[int], look_up: Callable[[Iterable[str]], Lookup]
) -> list[str]:
    terms = rough_terms(lines)
    spread = Counter(term for own in terms for term in own)
    lookup = look_up(spread)
    of_faults = set().union(*(terms[place] for place in faults))
    telling = [term for term in lookup.frequency if spread[term] <= _BOILERPLATE_LINES]
    telling.sort(key=lambda term: (term not in of_faults, lookup.frequency[term], term))
    holders = lookup.holders(telling)
    promise = {}
    for line, own in zip(lines, terms, strict=True):
        shared: dict[int, float] = {}
        for term in holders.keys() & own:
            weight = lookup.weight[term]
            for number in holders[term]:
                shared[number] = shared.get(number, 0) + weight
        if shared:
            # The floor keeps a line of one rare word from beating every sentence.
            mass = sum(lookup.weight[term] for term in own) + 2 * lookup.greatest_weight
            promise[line] = max(shared.values()) / math.sqrt(mass)
    return sorted(promise, key=promise.__getitem__, reverse=True)[:_CHOSEN_LINES]
