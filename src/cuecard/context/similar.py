"""The cards that resemble a cue enough to pass the gate, within the session's cap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from cuecard.cards.store import CardStore
from cuecard.context.cues import Cue
from cuecard.context.eligibility import Candidate, Eligibility, choose
from cuecard.context.sections import SectionInput
from cuecard.recall import Query, Recall
from cuecard.recall.query import Ranking
from cuecard.schema.cards import role_shelf
from cuecard.schema.events import Event
from cuecard.shell.commands import displays_only, is_silent, read
from cuecard.wordlists import word_set

SIMILAR = "similar"
_Kind = Literal["prompt", "command", "error"]
_READERS = word_set("cat bat head tail less more nl sed grep rg ls git")


@dataclass(frozen=True)
class Similar:
    cards: CardStore
    recall: Recall
    eligibility: Eligibility

    def anticipate(self, event: Event) -> None:
        """Start embedding the event's text, so that the model works while it is recorded."""
        command = event.tool.command if event.tool and event.moment == "before_tool" else ""
        if event.prompt and event.from_user:
            self.recall.anticipate(event.prompt)
        elif command and not _only_reads(command):
            self.recall.anticipate(command)

    def find(
        self,
        inputs: SectionInput,
        shelves: Sequence[str],
        prompt: str,
        exclude: set[str],
    ) -> list[Candidate]:
        """Return the unseen cards that resemble the cue, and note the near misses in `inputs`."""
        cue, kind = inputs.cue, _kind(inputs.cue)
        if kind is None or not left_under_cap(inputs):
            return []
        text = {"prompt": prompt, "command": cue.command, "error": cue.output}[kind]
        # One search serves both a role's section and the learnings'.
        if (ranking := inputs.rankings.get(text.strip())) is None:
            ranking = inputs.rankings[text.strip()] = self._search(inputs, kind, text, exclude)
        candidates = []
        for hit in ranking.hits:
            is_wanted = hit.card.shelf in shelves and hit.id not in exclude
            if is_wanted and self.eligibility.allows(hit.card, inputs):
                why = f"resembles the {kind}" + ("" if hit.confident else ", but not enough")
                score, confidence = round(hit.score, 3), round(hit.confidence, 3)
                choice = choose(hit.card, SIMILAR, why, score, confidence)
                if hit.confident:
                    candidates.append((hit.card, choice))
                else:
                    inputs.near_misses.append(choice)
        return candidates

    def _search(self, inputs: SectionInput, kind: _Kind, text: str, exclude: set[str]) -> Ranking:
        cue = inputs.cue
        shelves = [*cue.shelves, *([role_shelf(cue.role.id)] if cue.role else [])]
        given = [key for key in inputs.seen if ":" not in key]
        seen = self.cards.revisions(given) if given else {}
        exclude = exclude | {card for card, n in seen.items() if inputs.has_seen(card, n)}
        command = cue.command if kind == "error" else ""
        sensitivity = inputs.settings.recall.sensitivity
        # No host waits for a preview, so it can wait for the model.
        patient = cue.event is None
        ranking = self.recall.search(
            Query(shelves, text, kind, command, 10, sensitivity, exclude, patient)
        )
        inputs.advisories += [ranking.degraded] if ranking.degraded else []
        return ranking


def left_under_cap(inputs: SectionInput) -> int:
    spent = sum(entry.reason == SIMILAR for entry in inputs.seen.values())
    return max(inputs.settings.recall.session_cap - spent, 0)


def _kind(cue: Cue) -> _Kind | None:
    """Return how to search. None for reads, successful output and a host's own prompts."""
    if cue.kind in ("prompt", "message"):
        return "prompt" if cue.event is None or cue.event.from_user else None
    if cue.kind == "command":
        return None if _only_reads(cue.command) else "command"
    return "error" if cue.kind == "error" else None


def _only_reads(command: str) -> bool:
    """Return True for a command that does what the host's read and search tools do."""
    steps = read(command)
    return displays_only(command) and all(s.program in _READERS or is_silent(s) for s in steps)
