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
_REACH_WORDS = 5
_PLACES = word_set("to into on in inside under for")
_CODE = re.compile(r"```([\w+-]*)[ \t]*\n(.*?)(?:```|\Z)|(`{1,2})(?!`)(.{1,300}?)\3", re.S)
_SPAN = "\0"
_SHELLS = word_set("sh bash zsh shell console powershell") | {""}
# "It never writes" and "it does not use" describe, and forbid nothing.
_NEVER = r"never(?! \w+[^s\W]s\b)"
_NEGATION = (
    rf"{_NEVER}|(?<!does )not|no|don[’']?t|avoid\w*|forbid\w*|banned|disallowed|stop"
    r"|instead of|rather than|over(?= \0)"
)
_NEGATES = re.compile(rf"\b(?:{_NEGATION})\b", re.I)
# Where a prohibition begins, and where it ends.
_TURN = re.compile(
    rf"(?P<span>\0)|\b(?P<against>(?:{_NEGATION})(?: \w+ly| ever)?(?: (?:use|run|call))?)\b"
    r"|[.;!?—–](?=\s)|\n\s*[-*]|\b(?:use|prefer|run|call|instead|unless|because|so|but)\b",
    re.I,
)
_INSISTS = re.compile(
    rf"\b(?:always|{_NEVER}|must|avoid|prefer|don[’']?t|do not|forbidden|required|instead"
    r"|rather than|should|only use|make sure|ensure|important|needs? an?|ha(?:s|ve) to)\b|, not\b",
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

# "When ...," at the start of the text, or "after changing ..." anywhere in its first sentence.
_CONDITION = re.compile(
    r"^(?:when(?:ever)?|if|for|in)\b([^,.:]{1,120})[,:]"
    r"|^[^.]{0,160}?\b(?:when(?:ever)?|if|after)\b([^,.:(]{1,120})",
    re.I,
)
_WIDE = re.compile(r"\b(?:public|users?|visible|any\w*|every\w*|all)\b|\0", re.I)
_ANY_WORK = word_set(
    "the and are you your for with that this has have was its not new other more some each done"
    " add adds adding added change changes changing changed modify modifies modifying modified edit"
    " edits editing edited make makes making made write writes writing written touch touching"
    " touches update updating updates create creating finish finishing finished work working works"
    " run running review reviewing use using need needed needs necessary possible appropriate"
    " code file files source test tests testing task tasks feature features behavior behaviour"
    " function functions commit commits committing repo repository project ready before"
)

Force = Literal[0, 1, 2]


@dataclass(frozen=True, slots=True)
class Span:
    """A piece of code in a card's text."""

    text: str
    is_avoided: bool = False
    """The text speaks against it."""
    is_script: bool = False
    """It is a line of a block of shell code."""
    may_run: bool = True
    """False for a file that the text only mentions, whatever its name."""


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

    @property
    def subjects(self) -> frozenset[str]:
        """The stems of the words in the text's condition. It has none if any work can meet it."""
        found = _CONDITION.match(self.prose)
        clause = found[1] or found[2] if found else ""
        words = [] if _WIDE.search(clause) else re.findall(r"[a-z]{3,}", clause.lower())
        return stems(" ".join(word for word in words if word not in _ANY_WORK))


def stems(text: str) -> frozenset[str]:
    """Return the starts of the words in prose or code: `rankItems` gives rank and item."""
    words = set(re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])", text))
    return frozenset(word.lower().removesuffix("s")[:4] for word in words)


def _unmarked(found: re.Match[str]) -> str:
    return " " if "\n" in found[0] else ""


def _avoidance(prose: str, is_avoided: bool) -> Iterator[bool]:
    """Yield for each span whether it is what a prohibition is about: it follows one closely."""
    since = None
    for turn in _TURN.finditer(prose):
        if not turn["span"]:
            is_avoided = bool(turn["against"])
        elif since is not None:
            between = prose[since : turn.start()].split()
            is_place = bool(between) and between[-1] in _PLACES
            is_avoided = is_avoided and len(between) <= _REACH_WORDS and not is_place
        since = turn.end()
        if turn["span"]:
            yield is_avoided


def _force(prose: str) -> Force:
    if _INSISTS.search(prose):
        return 2
    # An instruction opens with a bare verb, which is easier to tell by what it is not.
    opening = _CLAUSE.match(re.sub(r"^[\w /&-]{1,40}: (?=[A-Z])", "", prose))
    if not (opening and opening[2]):
        return 0
    first, second = opening[1].lower(), opening[2].strip().lower()
    is_noun = first in _NO_VERBS or re.search(r"(?<!s)s$|..ed$|..ing$|[a-z][A-Z]", opening[1])
    return 0 if is_noun or second in _STATES else 1
