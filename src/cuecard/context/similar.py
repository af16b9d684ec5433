"""The cards that resemble a cue enough to pass the gate, within the session's cap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from cuecard.cards.shell import displays_only, is_silent, read
from cuecard.cards.store import CardStore
from cuecard.context.blocks import Gathering
from cuecard.context.cues import Cue
from cuecard.context.offers import Candidate, Offers, choose
from cuecard.recall import Query, Recall
from cuecard.schema.events import Event
from cuecard.wordlists import word_set

SIMILAR = "similar"
_READERS = word_set("cat bat head tail less more nl sed grep rg ls git")


@dataclass(frozen=True)
class Similar:
    cards: CardStore
    recall: Recall
    offers: Offers

    def anticipate(self, event: Event) -> None:
        """The model can read while the event is being recorded."""
        command = event.tool.command if event.tool and event.moment == "before_tool" else ""
        if event.prompt and event.from_user:
            self.recall.anticipate(event.prompt)
        elif command and not _only_reads(command):
            self.recall.anticipate(command)

    def find(
        self,
        gathering: Gathering,
        shelves: Sequence[str],
        prompt: str,
        exclude: set[str],
        lines: Literal[1, 2] = 2,
    ) -> list[Candidate]:
        """Leaves out what the context has seen, and notes the near misses in `gathering`."""
        cue, kind = gathering.cue, _kind(gathering.cue)
        if kind is None or not left_under_cap(gathering):
            return []
        given = [key for key in gathering.seen if ":" not in key]
        seen = self.cards.revisions(given) if given else {}
        exclude = exclude | {card for card, n in seen.items() if gathering.has_seen(card, n)}
        text = {"prompt": prompt, "command": cue.command, "error": cue.output}[kind]
        command = cue.command if kind == "error" else ""
        sensitivity = gathering.settings.recall.sensitivity
        # No host waits for a preview, so it can wait for the model.
        patient = cue.event is None
        ranking = self.recall.search(
            Query(shelves, text, kind, command, 10, sensitivity, exclude, patient, lines)
        )
        gathering.advisories += [ranking.degraded] if ranking.degraded else []
        candidates = []
        for hit in ranking.hits:
            if self.offers.allows(hit.card, gathering):
                why = f"resembles the {kind}" + ("" if hit.confident else ", but not enough")
                score, confidence = round(hit.score, 3), round(hit.confidence, 3)
                choice = choose(hit.card, SIMILAR, why, score, confidence)
                if hit.confident:
                    candidates.append((hit.card, choice))
                else:
                    gathering.near_misses.append(choice)
        return candidates


def left_under_cap(gathering: Gathering) -> int:
    spent = sum(entry.reason == SIMILAR for entry in gathering.seen.values())
    return max(gathering.settings.recall.session_cap - spent, 0)


def _kind(cue: Cue) -> Literal["prompt", "command", "error"] | None:
    """File reads, successful output and a host's own prompts get exact matches only."""
    if cue.kind in ("prompt", "message"):
        return "prompt" if cue.event is None or cue.event.from_user else None
    if cue.kind == "command":
        return None if _only_reads(cue.command) else "command"
    if cue.kind == "error":
        # Without a failing status, an error in a displayed file is only a quotation.
        tool = cue.event.tool if cue.event else None
        has_failed = tool is not None and tool.outcome == "failed"
        return "error" if has_failed or not displays_only(cue.command) else None
    return None


def _only_reads(command: str) -> bool:
    """The shell's spelling of the host's read and search tools."""
    steps = read(command)
    return displays_only(command) and all(s.program in _READERS or is_silent(s) for s in steps)
