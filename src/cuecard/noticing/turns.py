"""What the user typed in each session's present turn. It is held in memory only."""

import re
import threading
import unicodedata
from dataclasses import dataclass, field

from cachetools import TTLCache

from cuecard.noticing.sentences import Sentence, sentences, without_opening
from cuecard.text import UNSPACED_SCRIPTS

_SESSIONS = 200
_LONGEST_TURN_S = 12 * 3600
_LONGEST_PROMPT = 100_000
_LONGEST_QUOTE = 2000
_WORD = re.compile(rf"[{UNSPACED_SCRIPTS}]|[^\W{UNSPACED_SCRIPTS}]+")


@dataclass(slots=True)
class Turn:
    session: str
    project: str
    typed: str
    command: str = ""
    """The command of ours that the prompt starts with."""
    note: str = ""
    """What it asks to have remembered, without the words that ask."""
    was_reminded: bool = False
    distilled: list[str] | None = None
    """While the agent works on `distil`, the drafts that it has made."""
    cards: list[str] = field(default_factory=list)
    """The cards that were made from its words before the agent saw them."""
    written: dict[str, str] = field(default_factory=dict)
    """The lines that it has added to instruction files, by each file's path in the project."""

    def quote(self, claim: str) -> str:
        """Return the whole sentences that `claim` repeats, as they were typed, or else "".

        A part of a sentence could turn its sense around, and a bare "yes" vouches for nothing.
        """
        wanted = words(without_opening(claim.strip(" \"'“”")))
        return _quote(self.typed, wanted) or _quote(self.note, wanted)


class Turns:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._turns: TTLCache[str, Turn] = TTLCache(_SESSIONS, _LONGEST_TURN_S)

    def begin(self, turn: Turn) -> None:
        with self._lock:
            self._turns[turn.session] = turn

    def end(self, session: str) -> None:
        with self._lock:
            self._turns.pop(session, None)

    def of(self, session: str) -> Turn | None:
        with self._lock:
            return self._turns.get(session)

    def in_project(self, project: str) -> list[Turn]:
        with self._lock:
            return [turn for turn in self._turns.values() if turn.project == project]


def words(text: str) -> list[str]:
    """Return the bare words, since a model that quotes may change case and punctuation."""
    return _WORD.findall(re.sub("['’]", "", unicodedata.normalize("NFKC", text).casefold()))


def is_within(part: str, text: str) -> bool:
    """Return True if `text` has the words of `part`, in a row."""
    wanted = " ".join(words(part))
    return bool(wanted) and f" {wanted} " in f" {' '.join(words(text))} "


def _quote(typed: str, wanted: list[str]) -> str:
    # Cutting a prompt short would make part of a sentence, or of a code block, look typed.
    own = sentences(typed) if len(typed) <= _LONGEST_PROMPT else []
    for first in range(len(own) if len(wanted) > 1 else 0):
        if quoted := _run_of(own[first:], wanted):
            lead = [] if quoted[0].lead in ("", quoted[0].text) else [quoted[0].lead]
            text = " ".join([*lead, *(sentence.text for sentence in quoted)])
            return text if len(text) <= _LONGEST_QUOTE else ""
    return ""


def _run_of(own: list[Sentence], wanted: list[str]) -> list[Sentence]:
    """Return the sentences at the start of `own` that have exactly the wanted words."""
    found: list[str] = []
    for count, sentence in enumerate(own, 1):
        found += words(sentence.text if found else without_opening(sentence.text))
        if found == wanted:
            return own[:count]
        if not found or found != wanted[: len(found)]:
            break
    return []
