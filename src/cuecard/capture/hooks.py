"""Capture's part in a hook: fixes, after a tool has run."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from cuecard.capture.counts import Counts
from cuecard.cards import drafts
from cuecard.context.engine import Composed
from cuecard.context.text import PREAMBLE, one_line, tokens
from cuecard.core import Capability, Core, HookCall
from cuecard.schema.cards import USER_SHELF, Card, project_shelf
from cuecard.schema.events import Event, Reply
from cuecard.schema.projects import Workspace
from cuecard.shell.judge import with_judgement

if TYPE_CHECKING:
    from cuecard.capture.watcher import Watcher


class CaptureCapability(Capability):
    def __init__(self, core: Core) -> None:
        self._core = core
        self.counts = Counts(core.activity)

    @cached_property
    def _watcher(self) -> "Watcher":
        # Its many patterns take a while to compile, and the first briefing needs none of them.
        from cuecard.capture.watcher import Watcher

        return Watcher(self._core.cards, self._core.engine.matcher, self.counts)

    def observe(self, hook: HookCall) -> Reply | None:
        event, settings = hook.event, hook.settings.capture
        if not settings.enabled:
            return None
        notice = ""
        if event.moment == "after_tool" and event.tool:
            changed = self._watcher.after_tool(
                event, event.tool, hook.workspace.where_run, settings
            )
            notice = _news(changed[-1]) if changed else ""
        elif event.moment == "session_start" and event.source == "startup":
            notice = self._waiting(hook)
        return Reply(notice=notice) if notice and settings.notices else None

    def delivered(self, hook: HookCall, composed: Composed) -> None:
        project = hook.workspace.project
        if composed.items.get("guards"):
            self.counts.add(project, "guards_fired")
        for item in composed.items.get("cued", []):
            if item.card and item.card.fix:
                self.counts.add(project, "fixes_delivered")
                self.counts.add(project, "tokens", tokens(f"{PREAMBLE}\n{item.forms[0]}"))

    def learn_from(self, events: Iterable[Event], workspace: Workspace) -> list[Card]:
        """Learn from the events of one past session, and return the new cards."""
        settings, made = self._core.settings.get(workspace.project).capture, []
        for event in map(with_judgement, events if settings.enabled else ()):
            if event.moment == "after_tool" and event.tool:
                made += self._watcher.after_tool(event, event.tool, workspace, settings)
        return [card for card in made if card.revision == 1]

    def tidy(self) -> None:
        """Retire the drafts that have waited too long, or that are too many."""
        for shelf in self._core.cards.shelves():
            kind, _, owner = shelf.partition(":")
            settings = self._core.settings.get(owner if kind == "project" else None)
            drafts.tidy(self._core.cards, shelf, settings.capture)

    def forget_project(self, project: str) -> None:
        self.counts.forget(project)

    def _waiting(self, hook: HookCall) -> str:
        shelves = [project_shelf(hook.workspace.project), USER_SHELF]
        count = self._core.cards.count(shelves, status="draft")
        waiting = "1 draft is" if count == 1 else f"{count} drafts are"
        return f"Cuecard: {waiting} waiting; run `cuecard review`." if count else ""


def _news(card: Card) -> str:
    worked = one_line(card.fix.worked, 80) if card.fix else ""
    if card.status == "retired":
        return f"Cuecard retired the fix [{card.id}], which kept failing: {worked}"
    if card.status == "active":
        return f"Cuecard's fix [{card.id}] worked again: {worked}"
    if card.fix and card.fix.held_because:
        return f"Cuecard holds a fix [{card.id}] for `cuecard review`, as {card.fix.held_because}."
    return f"Cuecard learned a fix [{card.id}]: {worked}"
