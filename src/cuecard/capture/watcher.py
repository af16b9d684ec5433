"""Watches every session's tool calls, stores the fixes that it sees, and judges those in use."""

import re
import threading

from cachetools import LRUCache

from cuecard.capture import fixes
from cuecard.capture.counts import Counts
from cuecard.capture.episodes import Attempt, Episodes
from cuecard.capture.steps import Step, step_of
from cuecard.cards import drafts
from cuecard.cards.matches import Matcher
from cuecard.cards.store import CardStore
from cuecard.schema.capture import CaptureSettings
from cuecard.schema.cards import Card, project_shelf
from cuecard.schema.events import Event, ToolCall
from cuecard.schema.projects import Workspace

_MAX_SESSIONS = 64
_EDITING = re.compile(r"(?i)edit|write|replace|patch|insert|rename")


class Watcher:
    def __init__(self, cards: CardStore, matcher: Matcher, counts: Counts) -> None:
        self._cards = cards
        self._matcher = matcher
        self._counts = counts
        self._lock = threading.Lock()
        self._sessions: LRUCache[tuple[str, str], Episodes] = LRUCache(_MAX_SESSIONS)

    def after_tool(
        self, event: Event, call: ToolCall, workspace: Workspace, settings: CaptureSettings
    ) -> list[Card]:
        """The cards that this call made, made active or retired."""
        with self._lock:
            if _edits(call) and call.outcome != "failed":
                # An edit counts for every session in the worktree, whoever made it.
                for episodes in self._sessions.values():
                    if episodes.root == workspace.root:
                        episodes.edit(call.paths)
            if call.kind != "shell":
                return []
            key = event.session, workspace.root
            episodes = self._sessions.setdefault(key, Episodes(workspace.root))
            step = step_of(call, workspace.cwd)
            attempts = episodes.run(step)
            uses = _uses(attempts)
            if episodes.open and episodes.open[-1].step is step:
                self._recognise(episodes, step, workspace, is_new=all(a.mended for a in attempts))
        changed = [self._judge(workspace, card, worked) for card, worked in uses.items()]
        # Of two failures with one error, the later is the closer to what passed.
        lessons = {
            attempt.lesson.fix.signature: attempt.lesson
            for attempt in attempts
            if attempt.lesson and not any(uses.get(card) for card in attempt.failure.known)
        }
        for lesson in lessons.values():
            if card := fixes.record(self._cards, lesson, workspace.project, event.host):
                self._counts.add(workspace.project, "fixes_learned")
                drafts.tidy(self._cards, card.shelf, settings)
                changed.append(card)
        return [card for card in changed if card]

    def _recognise(self, episodes: Episodes, step: Step, place: Workspace, *, is_new: bool) -> None:
        found = self._matcher.find(
            [project_shelf(place.project)],
            root=place.root,
            cwd=place.cwd,
            output=f"{step.error}\n{step.other_errors}",
        )
        known = {matched.card.id: matched.card.fix for matched in found if matched.card.fix}
        if known and is_new:
            self._counts.add(place.project, "errors_seen_again")
        # Running again a command that already holds the fix is no new try of it.
        episodes.open[-1].known = {
            card: fix for card, fix in known.items() if not fixes.was_used(fix, step.script.actions)
        }

    def _judge(self, workspace: Workspace, card: str, worked: bool) -> Card | None:
        self._counts.add(workspace.project, "fixes_used")
        if worked:
            self._counts.add(workspace.project, "fixes_worked")
        return fixes.judge(self._cards, card, worked=worked)


def _edits(call: ToolCall) -> bool:
    """An MCP server's tool may edit too, and only its name tells."""
    is_foreign = call.kind == "other" and call.name.startswith("mcp")
    return call.kind == "edit" or (is_foreign and _EDITING.search(call.name) is not None)


def _uses(attempts: list[Attempt]) -> dict[str, bool]:
    """For each known fix that was just tried, whether it worked. A try is counted once."""
    uses = {}
    for attempt in attempts:
        for card, fix in list(attempt.failure.known.items()):
            if fixes.was_used(fix, attempt.done):
                del attempt.failure.known[card]
                # After an edit, nobody can tell what made the command pass.
                if not (attempt.mended and attempt.failure.edited and not attempt.lesson):
                    uses[card] = attempt.mended
    return uses
