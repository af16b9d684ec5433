"""Capture's part in a hook: it watches what tools did, and adds what it learned to the engine."""

from collections.abc import Iterable, Mapping

from cuecard.capture import fixes
from cuecard.capture.advice import Advice
from cuecard.capture.briefing import Briefing
from cuecard.capture.counts import Counts
from cuecard.capture.evidence import Evidence
from cuecard.capture.watcher import Watcher
from cuecard.cards import drafts
from cuecard.cards.selections import fixes_of
from cuecard.context.engine import Composed
from cuecard.context.policies import SectionName
from cuecard.context.sections import Section
from cuecard.context.text import PREAMBLE, one_line, tokens
from cuecard.core import Capability, Core, HookCall
from cuecard.schema.capture import CaptureStats
from cuecard.schema.cards import USER_SHELF, Card, project_shelf
from cuecard.schema.events import Event, Reply
from cuecard.schema.projects import Workspace


class CaptureCapability(Capability):
    def __init__(self, core: Core) -> None:
        self._core = core
        self.counts = Counts(core.activity)
        self.evidence = Evidence(core.activity)
        self._briefing = Briefing(core, self.evidence)
        self._watcher = Watcher(core, self.evidence, self.counts)

    def sections(self) -> Mapping[SectionName, Section]:
        advice = Advice(self._core, self.evidence)
        return {
            "fix": advice.at_error,
            "stops": advice.stop,
            "commands": self._briefing,
        }

    def observe(self, hook: HookCall) -> Reply | None:
        event, settings = hook.event, hook.settings.capture
        if not settings.enabled:
            return None
        notice = ""
        if event.moment == "after_tool" and event.tool:
            changed = self._watcher.after_tool(event, event.tool, hook.workspace, hook.settings)
            notice = " ".join(map(_news, changed))
        elif event.moment == "session_start" and event.source == "startup":
            notice = self._waiting(hook)
        return Reply(notice=notice) if notice and settings.notices else None

    def delivered(self, hook: HookCall, composed: Composed) -> None:
        project = hook.workspace.where_run.project
        if composed.items.get("guards"):
            self.counts.add(hook.workspace.project, "guards_fired")
        if composed.items.get("stops"):
            self.counts.add(project, "calls_stopped")
        for section in ("fix", "cued", "stops", "commands"):
            for item in composed.items.get(section, []):
                if not (item.card and item.card.fix and item.card.on_error):
                    continue
                if section != "commands":
                    self.counts.add(project, "fixes_delivered")
                    self.counts.add(project, "tokens", tokens(f"{PREAMBLE}\n{item.forms[0]}"))
                self._watcher.given(hook.event, hook.workspace.where_run, item.card, section)

    def learn_from(self, events: Iterable[Event], workspace: Workspace) -> list[Card]:
        """Learn from the events of one past session, and return the new cards."""
        settings = self._core.settings.get(workspace.project)
        if not settings.capture.enabled:
            return []
        return self._watcher.learn_from(events, workspace)

    def totals(self, project: str) -> CaptureStats:
        followed = fixes.followed(fixes_of(self._core.cards, project))
        return self.counts.totals(project).model_copy(update={"followed": followed})

    def command_lines(self, workspace: Workspace) -> list[str]:
        """Return what a briefing would now say of the project's commands, and save their card."""
        items = self._briefing.items(workspace, stores=True)
        return [item.forms[0].partition(" | ")[2] for item in items]

    def forget_history(self, project: str) -> list[Card]:
        """Take back what history taught. Return the fixes that have no other evidence."""
        self.evidence.forget_history(project)
        self._briefing.erase_commands(project)
        return fixes.without_history(self._core.cards, project)

    def tidy(self) -> None:
        """Drop old evidence, and the drafts that have waited too long or are too many."""
        core, now = self._core, self._core.clock()
        for shelf in core.cards.shelves():
            kind, _, owner = shelf.partition(":")
            settings = core.settings.get(owner if kind == "project" else None)
            drafts.tidy(core.cards, shelf, settings.capture)
        for project in self.evidence.projects():
            self.evidence.expire(project, now)
        self._watcher.open_steps.expire(now)

    def forget_project(self, project: str) -> None:
        self.counts.forget(project)
        self.evidence.forget(project)
        self._watcher.open_steps.forget(project)

    def move_project(self, source: str, target: str) -> None:
        self.evidence.move(source, target)

    def _waiting(self, hook: HookCall) -> str:
        shelves = [project_shelf(hook.workspace.project), USER_SHELF]
        count = self._core.cards.count(shelves, status="draft")
        waiting = "1 draft is" if count == 1 else f"{count} drafts are"
        return f"Cuecard: {waiting} waiting; run `cuecard review`." if count else ""


def _news(card: Card) -> str:
    fix = fixes.fix_of(card)
    worked = one_line(fix.worked, 80)
    if card.status == "retired":
        return f"Cuecard retired the fix [{card.id}], which kept failing: {worked}"
    if fix.state == "failed":
        return f"Cuecard's fix [{card.id}] failed, and is set aside: {worked}"
    if fix.state == "held":
        return f"Cuecard holds a fix [{card.id}] for `cuecard review`, as {fix.held_because}."
    if card.status == "active":
        return f"Cuecard's fix [{card.id}] worked again: {worked}"
    return f"Cuecard learned a fix [{card.id}]: {worked}"
