"""Watches agents' tool calls, records how jobs ended, stores fixes and judges those in use."""

import re
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from cachetools import LRUCache

from cuecard.capture import fixes
from cuecard.capture.counts import Counts
from cuecard.capture.edits import is_code
from cuecard.capture.episodes import Attempt, Episodes, goals_of, is_unwieldy
from cuecard.capture.evidence import Evidence, Occasion, Run
from cuecard.capture.forms import form_of, launcher_of, sets_state, with_prefix
from cuecard.capture.lessons import Lesson
from cuecard.capture.open_steps import Agent, OpenSteps
from cuecard.capture.setups import is_chore
from cuecard.capture.steps import Step
from cuecard.cards import drafts
from cuecard.cards.identity import fingerprint
from cuecard.cards.selections import fixes_of
from cuecard.core import Core
from cuecard.masking import excerpt, mask_eagerly, mask_private
from cuecard.schema.cards import Card
from cuecard.schema.events import Event, ToolCall
from cuecard.schema.fixes import UseResult
from cuecard.schema.projects import Workspace
from cuecard.schema.settings import Settings
from cuecard.shell.actions import Action
from cuecard.shell.jobs import job_of
from cuecard.shell.judge import judge

_MAX_AGENTS = 64
_MAX_FORM_CHARS = 200
_MAX_COMMAND_CHARS = 80
# A transcript and a hook date the same call a little apart.
_CLOCK_SLACK_S = 5
_EDITING = re.compile(r"(?i)edit|write|replace|patch|insert|rename")


@dataclass
class Watched:
    episodes: Episodes
    warned: dict[str, Card] = field(default_factory=dict)
    """The fixes that the agent was given before their error, and has not used or needed yet."""


class Watcher:
    def __init__(self, core: Core, evidence: Evidence, counts: Counts) -> None:
        self._core = core
        self._cards = core.cards
        self._evidence = evidence
        self._counts = counts
        self.open_steps = OpenSteps(core.activity)
        self._lock = threading.Lock()
        self._agents: LRUCache[Agent, Watched] = LRUCache(_MAX_AGENTS)

    def after_tool(
        self, event: Event, call: ToolCall, workspace: Workspace, settings: Settings
    ) -> list[Card]:
        """Take a call that a hook reports. Return the cards that are new, or changed status."""
        if _edits(call):
            for checkout in (workspace, *workspace.above, *workspace.touched):
                self._note_edit(call, checkout.root)
        if call.kind != "shell":
            return []
        place = workspace.where_run
        who = Agent(place.root, event.session, event.agent)
        on = Occasion(place.project, event.session, event.host, self._core.clock())
        # A command is stored in parts, which would lose the tags around a private one.
        step = Step(mask_private(call.command), place.cwd, call.judgement)
        keeps = settings.activity.days > 0
        with self._lock:
            watched = self._watched(who, on)
            was_open = bool(watched.episodes.open)
            if event.agent_is_shared:
                # Several agents' commands are mixed, so none can be told to have mended another.
                watched.episodes.open.clear()
            attempts = [] if event.agent_is_shared else watched.episodes.run(step, time.time())
            is_open = bool(watched.episodes.open)
        if was_open and not is_open:
            self.open_steps.clear(who)
        elif is_open and keeps and step.script.actions:
            self.open_steps.add(who, step, on)
        runs = list(_runs(step, place.root))
        if keeps:
            self._evidence.add_runs(runs, on)
        self._settle_warnings(watched, step, runs, on)
        if step.error and all(attempt.result != "failed" for attempt in attempts):
            known = fixes.for_error(fixes_of(self._cards, on.project), step.error)
            if any(card.status in ("draft", "active") for card in known):
                self._counts.add(on.project, "errors_seen_again")
        changed = self._learn(attempts, on)
        if changed:
            drafts.tidy(self._cards, changed[0].shelf, settings.capture)
        return changed

    def learn_from(self, events: Iterable[Event], workspace: Workspace) -> list[Card]:
        """Take one past session, less what was counted before. Return the new cards."""
        calls = [(e, e.tool, e.at) for e in events if e.moment == "after_tool" and e.tool and e.at]
        if not calls:
            return []
        project, session, root = workspace.project, calls[0][0].session, workspace.root
        agents: dict[str, Episodes] = {}
        runs: list[tuple[list[Run], Occasion]] = []
        tried: list[tuple[list[Attempt], Occasion]] = []
        after, before = self._evidence.take_history(project, session, max(at for *_, at in calls))
        for event, call, at in calls:
            if at.timestamp() >= before - _CLOCK_SLACK_S:
                break
            for episodes in agents.values() if _edits(call) else ():
                episodes.edit(call.paths)
            if call.kind == "shell":
                is_judged = call.judgement.outcome != "unknown" or call.judgement.ending
                judgement = call.judgement if is_judged else judge(call)
                step = Step(mask_private(call.command), event.cwd, judgement)
                attempts = agents.setdefault(event.agent, Episodes(root)).run(step)
                if at.timestamp() > after:
                    on = Occasion(project, session, event.host, at, from_history=True)
                    runs.append((list(_runs(step, root)), on))
                    tried += [(attempts, on)] if attempts else []
        with self._core.activity.write():
            for each, on in runs:
                self._evidence.add_runs(each, on)
        changed = [card for attempts, on in tried for card in self._learn(attempts, on)]
        return [card for card in changed if card.revision == 1]

    def given(self, event: Event, place: Workspace, card: Card, section: str) -> None:
        """Note that a fix has reached an agent, in this section of a reply."""
        on = Occasion(place.project, event.session, event.host, self._core.clock())
        if section in ("stops", "commands"):
            with self._lock:
                who = Agent(place.root, event.session, event.agent)
                self._watched(who, on).warned[card.id] = card
        # A line of the briefing that a session had no use for says nothing against it.
        if section != "commands":
            note = partial(fixes.note_use, self._cards, card.id, on, "unused", delivered=True)
            self._cards.database.write_or_defer(note)

    def _watched(self, who: Agent, on: Occasion) -> Watched:
        if who not in self._agents:
            self._evidence.note_hooks(on)
            self._agents[who] = Watched(self.open_steps.restore(who))
        return self._agents[who]

    def _note_edit(self, call: ToolCall, root: str) -> None:
        """An edit counts for every agent in the checkout, whoever made it."""
        with self._lock:
            for watched in self._agents.values():
                if watched.episodes.root == root:
                    watched.episodes.edit(call.paths)
        if not call.paths or any(is_code(path, root) for path in call.paths):
            self.open_steps.note_edit(root)

    def _settle_warnings(self, watched: Watched, step: Step, runs: list[Run], on: Occasion) -> None:
        """Judge a fix that was given early, once its command or its error shows."""
        for card in list(watched.warned.values()):
            fix = fixes.fix_of(card)
            has_error = bool(step.error and fixes.for_error([card], step.error))
            is_used = fix.works_as != fix.fails_as and any(r.launcher == fix.works_as for r in runs)
            if has_error or (is_used and step.judged.outcome == "passed"):
                watched.warned.pop(card.id, None)
            if is_used and card.id not in watched.warned:
                result: UseResult = "failed" if has_error else "worked"
                self._note_use(card, on, result, delivered=True, saved=int(not has_error))

    def _learn(self, attempts: list[Attempt], on: Occasion) -> list[Card]:
        changed: list[Card | None] = []
        judged: set[str] = set()
        # Of two failures with one error, the later is the closer to what passed.
        for attempt in {a.failure.step.error: a for a in attempts if a.marks}.values():
            failure, lesson = attempt.failure, attempt.lesson
            known = fixes.for_error(fixes_of(self._cards, on.project), failure.step.error)
            followed = [card for card in known if fixes.way_of(card) <= attempt.marks]
            for card in followed:
                if card.id not in judged:
                    judged.add(card.id)
                    spared = fixes.fix_of(card).failed_tries - failure.tries
                    saved = max(spared, 0) if attempt.result == "worked" else 0
                    used = self._note_use(card, on, attempt.result, saved=saved, lesson=lesson)
                    changed.append(used)
            if lesson and not followed:
                changed.append(self._add(lesson, on))
                judged.update(card.id for card in changed if card)
        return [card for card in changed if card]

    def _add(self, lesson: Lesson, on: Occasion) -> Card | None:
        """Make a card of a lesson, unless only another session can tell it from chance."""
        way = fingerprint("\n".join([lesson.fix.signature, *lesson.fix.way]))
        earlier = self._evidence.sight(way, on)
        if not (lesson.is_explained or earlier):
            return None
        self._counts.add(on.project, "fixes_learned")
        return fixes.add(self._cards, lesson, on, earlier)

    def _note_use(
        self,
        card: Card,
        on: Occasion,
        result: UseResult,
        *,
        delivered: bool = False,
        saved: int = 0,
        lesson: Lesson | None = None,
    ) -> Card | None:
        """Return the card if the use changed its status."""
        use = next((u for u in fixes.fix_of(card).uses if u.session == on.session), None)
        is_given = delivered or bool(use and use.delivered)
        saved *= is_given
        noted = fixes.note_use(
            self._cards, card.id, on, result, delivered=delivered, saved=saved, lesson=lesson
        )
        if noted is None:
            return None
        after, before = noted
        if not on.from_history and (before is None or before.result not in ("worked", result)):
            self._counts.add(on.project, "fixes_used", before is None or before.result == "unused")
            self._counts.add(on.project, "fixes_worked", result == "worked")
            self._counts.add(on.project, "failures_saved", saved)
        return after if after.status != card.status else None


def _edits(call: ToolCall) -> bool:
    """An MCP server's tool may edit too, and only its name tells."""
    is_foreign = call.kind == "other" and call.name.startswith("mcp") and _EDITING.search(call.name)
    return (call.kind == "edit" or bool(is_foreign)) and call.outcome != "failed"


def _runs(step: Step, root: str) -> Iterator[Run]:
    """Yield the jobs of a command whose ending can be told."""
    script, outcome = step.script, step.judged.outcome
    if outcome == "unknown" or is_unwieldy(script.actions):
        return
    if outcome == "failed":
        goals = goals_of(step)
        ended = goals if len(goals) == 1 else []
    else:
        ended = [] if script.hides_failure else script.actions
    error = "" if step.failed_tests or step.cause == "transient" else excerpt(step.error, 200)
    for action in filter(_is_a_job, ended):
        job = job_of(action.command)
        form = form_of(action, script.actions, root)
        if len(form) <= _MAX_FORM_CHARS:
            purpose = job.purpose if job.is_check or job.purpose == "build" else ""
            command = with_prefix(action.text, action, script.actions, root) if purpose else ""
            texts = (
                form,
                command if len(command) <= _MAX_COMMAND_CHARS else "",
                launcher_of(action, script.actions, root),
            )
            form, command, launcher = (text and mask_eagerly(text) for text in texts)
            yield Run(form, command, launcher, purpose, outcome == "passed", error)


def _is_a_job(action: Action) -> bool:
    """Return False where the target is all that matters, so that the form would say nothing."""
    job = job_of(action.command)
    is_aside = sets_state(action) or is_chore(action.command) or job.purpose == "look"
    return not (is_aside or job.runs_a_test_file)
