"""The cards whose derived matches fire: a few for each act, and each once in a context."""

import math
import threading
import time
from collections import Counter, deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from cachetools import LRUCache

from cuecard.cards.derivation import Derived
from cuecard.cards.derived_index import DerivedMatcher, Fired
from cuecard.cards.matches import path_in
from cuecard.cards.store import CardStore
from cuecard.cards.wording import stems
from cuecard.context.additions import Additions
from cuecard.context.cues import Cue
from cuecard.context.eligibility import Candidate, Eligibility, choose
from cuecard.context.sections import SectionInput
from cuecard.context.text import one_line
from cuecard.schema.events import Addition
from cuecard.shell import commands as shell

DERIVED = "derived"
REMINDER = "reminder:"
"""In the ledger, it precedes the id of a card that was given again as one line."""
_DERIVING_S = 0.08
_MOST_TRIED = 30
_VERSION_CONTROL = ("git ", "gh ", "glab ")
_MOST_STEMS, _STEMMED_CHARS = 5000, 10_000


@dataclass(slots=True)
class _Work:
    """What a session has lately done. It is kept in memory only."""

    commands: deque[shell.Command] = field(default_factory=lambda: deque(maxlen=30))
    paths: deque[str] = field(default_factory=lambda: deque(maxlen=50))
    stems: set[str] = field(default_factory=set)
    """Of the words in the files' names and in the added lines."""

    def calls_for(self, match: Derived) -> bool:
        """Return False if the card is for other work, or its advice has been followed."""
        if match.subjects and match.subjects.isdisjoint(self.stems):
            return False
        if match.folder and not any(f"{path}/".startswith(match.folder) for path in self.paths):
            return False
        return not match.is_followed_by(self.commands)


class DerivedCards:
    def __init__(self, cards: CardStore, additions: Additions, eligibility: Eligibility) -> None:
        self._cards, self._additions, self._eligibility = cards, additions, eligibility
        self._matcher = DerivedMatcher(cards)
        self._lock = threading.Lock()
        self._work: LRUCache[str, _Work] = LRUCache(50)

    def find(
        self, inputs: SectionInput, exclude: Collection[str], *, has_written: bool
    ) -> list[Candidate]:
        """Return the best cards for an act that is about to happen, also those already given.

        If written matches fire on the act too, only the user's rules and sure matches join them.
        """
        cue, cap = inputs.cue, inputs.settings.recall.derived_cap
        is_ahead = cue.event is None or cue.event.moment == "before_tool"
        if not (cap and is_ahead and cue.kind in ("command", "file")):
            return []
        given = {
            key.removeprefix(REMINDER): entry.turn
            for key, entry in inputs.seen.items()
            if entry.reason == DERIVED
        }
        this_turn = sum(bool(cue.context and turn == cue.context.turn) for turn in given.values())

        def room(match: Derived) -> float:
            left = min(cap - len(given), _places_in_a_turn(match) - this_turn)
            return math.inf if match.is_sure else left

        fired = self._fired(cue)
        spent = Counter(act for id, act in {(f.card_id, f.match.act) for f in fired} if id in given)
        fresh = [f for f in fired if f.card_id not in given and f.card_id not in exclude]
        fresh = [f for f in fresh if spent[f.match.act] < f.match.most]
        fresh = [f for f in fresh if room(f.match) > 0][:_MOST_TRIED]
        cards = self._cards.get_many({each.card_id for each in fresh}) if fresh else {}
        chosen: dict[str, Candidate] = {}
        for each in fresh:
            card, match = cards.get(each.card_id), each.match
            if not card or card.id in chosen or spent[match.act] >= match.most:
                continue
            if len(chosen) >= room(match) or (has_written and not (match.is_sure or card.is_rule)):
                continue
            if card.unhelpful <= card.helpful and self._eligibility.allows(card, inputs):
                spent[match.act] += 1
                why = f"has a derived match on {one_line(match.label, 120)}"
                chosen[card.id] = card, choose(card, DERIVED, why, round(match.weight, 2))
        return list(chosen.values())

    def _fired(self, cue: Cue) -> list[Fired]:
        added = self._additions.of(cue)
        commands = [c for c in shell.read(cue.command) if not shell.displays(c)]
        if not (added or commands):
            return []
        deadline = time.monotonic() + _DERIVING_S if cue.event else math.inf
        fired = self._matcher.find(cue.shelves, cue.workspace.root, commands, added, deadline)
        with self._lock:
            work = self._noted(cue, commands, added)
            fired = [f for f in fired if work.calls_for(f.match)]
        return sorted(fired, key=lambda each: (-each.match.weight, each.order))

    def _noted(self, cue: Cue, commands: list[shell.Command], added: Sequence[Addition]) -> _Work:
        work = self._work.setdefault(cue.session, _Work()) if cue.session else _Work()
        work.commands.extend(command for command in commands if len(command.stdin) < 2000)
        folders = {folder for _, folder in shell.with_folders(cue.command, cue.workspace.cwd)}
        places = (path_in(cue.workspace.root, p) for p in (*folders, *(a.path for a in added)))
        work.paths.extend(path for path in places if path and path not in work.paths)
        texts = (addition.text[:_STEMMED_CHARS] for addition in added[:10])
        if len(work.stems) < _MOST_STEMS:
            work.stems |= stems(" ".join((*work.paths, *texts)))
        return work


def _places_in_a_turn(match: Derived) -> int:
    """Return how full a turn may get. Edits come first, and leave room for tests and a commit."""
    return 4 if match.edit else 8 if match.command.startswith(_VERSION_CONTROL) else 6
