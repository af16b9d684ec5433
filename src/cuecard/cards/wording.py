"""Reads a card's text: its headings, its code, and whether it tells the reader what to do."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from cuecard.schema.cards import Card
from cuecard.wordlists import word_set

CONTEXT_MARK = " › "
"""In a card that was split from a page, it follows each heading above the rule."""

_MOST_CHARS = 3000
_CODE = re.compile(r"```([\w+-]*)[ \t]*\n(.*?)(?:```|\Z)|(`{1,2})(?!`)(.{1,300}?)\3", re.S)
_SPAN = "\0"
_SHELLS = word_set("sh bash zsh shell console powershell") | {""}
_NEGATION = (
    r"never|not|no|don[’']?t|avoid\w*|forbid\w*|banned|disallowed|stop|instead of|rather than"
    r"|over(?= \0)"
)
_NEGATES = re.compile(rf"\b(?:{_NEGATION})\b", re.I)
# Where a prohibition begins, and where it ends.
_TURN = re.compile(
    rf"(?P<span>\0)|\b(?P<against>(?:{_NEGATION})(?: \w+ly| ever)?(?: (?:use|run|call))?)\b"
    r"|[.;!?—–](?=\s)|\n\s*[-*]|\b(?:use|prefer|run|call|instead|unless|because|so|but)\b",
    re.I,
)
_INSISTS = re.compile(
    r"\b(?:always|never|must|avoid|prefer|don[’']?t|do not|forbidden|required|instead"
    r"|rather than|should|only use|make sure|ensure|important)\b|, not\b",
    re.I,
)
_NO_VERBS = word_set(
    "the this that these those a an it its we our there they some most all each every both"
    " one two i my you your see note"
)
_CLAUSE = re.compile(
    r"(?:(?:when|if|for|after|before|in|to)\b[^,.]{0,120}, )?(\w+)( \w+| \0)?", re.I
)
_STATES = word_set("is are was were has have can will lives contains uses")

Force = Literal[0, 1, 2]


@dataclass(frozen=True, slots=True)
class Span:
    """A piece of code in a card's text."""

    text: str
    is_avoided: bool = False
    """The text speaks against it."""
    is_script: bool = False
    """It is a line of a block of shell code."""


@dataclass(frozen=True, slots=True)
class Wording:
    headings: tuple[str, ...]
    prose: str
    """The text below the headings, with a NUL in the place of each span."""
    spans: tuple[Span, ...]
    force: Force
    """0 if it describes, 1 if it instructs, 2 if it insists."""

    @classmethod
    def of(cls, card: Card) -> "Wording":
        *headings, text = card.summary.split(CONTEXT_MARK)
        text = "\n".join([text, card.detail, "" if card.is_rule else card.said])
        inline: list[str] = []
        scripts: list[Span] = []

        def lift(code: re.Match[str]) -> str:
            if code[4] is not None:
                inline.append(" ".join(code[4].split()))
                return _SPAN
            if code[1].lower() in _SHELLS:
                lines = code[2].replace("\\\n", " ").splitlines()
                scripts.extend(Span(line.strip(" $"), is_script=True) for line in lines)
            return " "

        prose = _CODE.sub(lift, text[:_MOST_CHARS].replace(_SPAN, " "))
        prose = re.sub(r"\*\*|__|[ \t]*\n[ \t]*(?![ \t]*[-*\n])", _unmarked, prose).strip()
        is_banned = bool(headings and _NEGATES.match(headings[-1].strip("*_ ")))
        spans = map(Span, inline, _avoidance(prose, is_banned))
        force = 2 if is_banned else _force(prose)
        return cls(tuple(headings), prose, (*spans, *scripts), force)


def _unmarked(found: re.Match[str]) -> str:
    return " " if "\n" in found[0] else ""


def _avoidance(prose: str, is_avoided: bool) -> Iterator[bool]:
    """Yield for each span whether it stands in a prohibition."""
    for turn in _TURN.finditer(prose):
        if turn["span"]:
            yield is_avoided
        else:
            is_avoided = bool(turn["against"])


def _force(prose: str) -> Force:
    if _INSISTS.search(prose):
        return 2
    # An instruction opens with a bare verb, which is easier to tell by what it is not.
    opening = _CLAUSE.match(re.sub(r"^[\w /&-]{1,40}: (?=[A-Z])", "", prose))
    if not (opening and opening[2]):
        return 0
    first, second = opening[1].lower(), opening[2].strip().lower()
    is_noun = first in _NO_VERBS or re.search(r"(?<!s)s$|..ed$|..ing$", first)
    return 0 if is_noun or second in _STATES else 1
