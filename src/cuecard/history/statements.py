"""Keeps the rules that the user stated in past sessions, and makes drafts of the clearest."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from cuecard.clock import from_epoch
from cuecard.core import Core
from cuecard.history.digest import Digest
from cuecard.noticing import notes
from cuecard.recall.terms import terms_of
from cuecard.schema.cards import USER_SHELF, Card, project_shelf
from cuecard.schema.history import Lesson
from cuecard.storage.database import IN_LIST

SOURCE = "history"

_MOST_DRAFTS = 20
_MOST_COMPARED = 1000
_SAME_SHARE = 0.6
_OF_PROJECT = """
    SELECT statements.*, session, at FROM sessions JOIN turns ON session = sessions.number
    JOIN statements ON turn = turns.number WHERE project = ? ORDER BY at DESC LIMIT ?
"""


class _Wording(NamedTuple):
    text: str
    stands_alone: bool
    turn: int


@dataclass(slots=True)
class Topic:
    """Statements that say about the same."""

    terms: set[str]
    last_said: datetime
    wording: _Wording
    """The newest that stands alone, or else the newest."""
    numbers: list[int] = field(default_factory=list)
    sessions: set[int] = field(default_factory=set)
    is_settled: bool = False
    """It has become a draft, or an agent has been shown it."""

    @property
    def is_clear(self) -> bool:
        """Whether it makes a draft as it was typed."""
        is_question = self.wording.text.endswith(("?", "？"))
        is_repeated = len(self.sessions) > 1 and len(self.terms) > 2 and not is_question
        return self.wording.stands_alone or is_repeated


def topics(core: Core, digest: Digest, project: str) -> list[Topic]:
    """Return what was stated and is on no card yet: first what was said most, then the newest."""
    found: list[Topic] = []
    for row in digest.database.rows(_OF_PROJECT, (project, _MOST_COMPARED)):
        terms = set(terms_of(row["text"]))
        wording = _Wording(row["text"], bool(row["stands_alone"]), row["turn"])
        topic = next((each for each in found if _are_alike(each.terms, terms)), None)
        if topic is None:
            found.append(topic := Topic(terms, from_epoch(row["at"]), wording))
        elif wording.stands_alone and not topic.wording.stands_alone:
            topic.wording = wording
        topic.numbers.append(row["number"])
        topic.sessions.add(row["session"])
        topic.is_settled |= bool(row["settled"])
    unsettled = [topic for topic in found if not topic.is_settled]
    shelves = [project_shelf(project), USER_SHELF]
    cards = core.cards.newest(shelves, status=None, limit=_MOST_COMPARED) if unsettled else []
    known = [set(terms_of(text)) for card in cards for text in (card.summary, card.said) if text]
    new = [topic for topic in unsettled if not any(_are_alike(topic.terms, k) for k in known)]
    return sorted(new, key=lambda topic: -len(topic.sessions))


def settle(digest: Digest, settled: list[Topic]) -> None:
    numbers = json.dumps([number for topic in settled for number in topic.numbers])
    digest.database.execute(f"UPDATE statements SET settled = 1 WHERE number {IN_LIST}", (numbers,))


def draft(core: Core, digest: Digest, project: str) -> list[Lesson]:
    """Make drafts of the rules that stand alone or were repeated. The rest waits for `distil`."""
    settings, shelf = core.settings.get(project).capture, project_shelf(project)
    room = min(settings.max_drafts - core.cards.count([shelf], status="draft"), _MOST_DRAFTS)
    if not settings.enabled or room <= 0:
        return []
    candidates = topics(core, digest, project)
    chosen = [topic for topic in candidates if topic.is_clear][:room]
    made = []
    # `review` shows the newest draft first.
    for topic in reversed(chosen):
        if card := notes.draft(core.cards, topic.wording.text, project, settings):
            count = len(topic.sessions)
            source = f"{SOURCE}, said in {count} sessions" if count > 1 else SOURCE
            core.cards.note(card.id, source=source, created_at=topic.last_said)
            made.append(Lesson(id=card.id, summary=card.summary, sessions=count))
    settle(digest, chosen)
    return made[::-1]


def waiting(core: Core, project: str) -> list[Card]:
    """Return the drafts from history that the user has not decided on."""
    drafts = core.cards.newest([project_shelf(project)], status="draft")
    ours = (card for card in drafts if card.origin in ("capture", "agent") and not card.fix)
    return [card for card in ours if (card.source or "").partition(",")[0] == SOURCE]


def _are_alike(first: set[str], second: set[str]) -> bool:
    return len(first & second) >= _SAME_SHARE * len(first | second)
