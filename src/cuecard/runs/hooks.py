"""What runs add to a briefing: unfinished work, and the learnings that fit a run."""

import threading
from collections.abc import Mapping
from datetime import datetime
from functools import partial
from pathlib import Path

from cachetools import LRUCache

from cuecard.clock import age
from cuecard.context.eligibility import choose
from cuecard.context.policies import SectionName
from cuecard.context.sections import Block, Item, Section, SectionInput
from cuecard.context.text import one_line, quote_line
from cuecard.core import Capability, Core, HookCall
from cuecard.recall import Hit, Query
from cuecard.runs.handoff import Handoff, Offer
from cuecard.runs.lifecycle import Runs
from cuecard.runs.store import FORGET_PROJECT, RunStore
from cuecard.schema.activity import Trail
from cuecard.schema.cards import Card
from cuecard.schema.runs import PhaseName, Run
from cuecard.storage.backups import erase_from_backups

_LINE_BYTES = (2100, 500, 200)
_OFFER_LINE_BYTES = 360
_SINCE = "Requests since"
_FOR_THE_RUN = 3
_REMEMBERED_SEARCHES = 32
_PHASE_TAGS: dict[PhaseName, set[str]] = {
    "RESEARCH": {"architecture", "gotcha", "codebase"},
    "PLAN": {"architecture", "decision", "pattern", "dependency"},
    "IMPLEMENT": {"gotcha", "testing", "pattern", "convention"},
    "VALIDATE": {"testing", "build", "coverage"},
    "REVIEW": {"security", "performance", "maintainability"},
    "DELIVER": {"deployment", "release", "integration"},
}


class RunsCapability(Capability):
    def __init__(self, core: Core) -> None:
        self._core = core
        self.runs = Runs(RunStore(core.store), core.sessions, core.clock)
        self.handoff = Handoff(self.runs, core.trails, core.sessions, core.settings, core.clock)
        self._searches: LRUCache[tuple[Query, int], list[Hit]] = LRUCache(_REMEMBERED_SEARCHES)
        self._searches_lock = threading.Lock()

    def sections(self) -> Mapping[SectionName, Section]:
        return {"run": self._unfinished, "auto_recall": self._learnings_for_run}

    def observe(self, hook: HookCall) -> None:
        if parent := hook.event.parent:
            self.runs.pass_to_fork(parent, hook.event.session, hook.workspace.project)

    def forget_project(self, project: str) -> None:
        self.runs.store.forget_project(project)
        backups = Path(self._core.home.backups)
        self._core.store.after_commit(partial(erase_from_backups, backups, FORGET_PROJECT, project))

    def move_project(self, source: str, target: str) -> None:
        for run in self.runs.store.newest(source):
            self.runs.store.put(run.model_copy(update={"project": target}))

    def _unfinished(self, inputs: SectionInput) -> Block | None:
        """Give a session its own work after a compaction, or another's as a short offer."""
        cue = inputs.cue
        owed = cue.context.owed if cue.context else "startup"
        run = self.runs.current(cue.workspace, cue.session) if cue.session else None
        items = [_run_item(run, self._core.clock())] if run else []
        if not run and owed != "resume":
            offer = self.handoff.offer(cue.workspace, cue.session, with_trail=owed == "startup")
            if offer and not (offer.taken and owed == "compact"):
                items.append(Item([offer_text(offer, self._core.clock())]))
        if owed == "compact":
            trail = self.handoff.trail_of(cue.session, cue.workspace)
            items += [_trail_item(trail)] if trail and _trail_facts(trail, _LINE_BYTES[1]) else []
        return Block("", inputs.unseen(items), kept=True)

    def _learnings_for_run(self, inputs: SectionInput) -> Block | None:
        """Give the learnings that fit the task and the phase of the session's run."""
        cue, eligibility = inputs.cue, self._core.engine.eligibility
        run = self.runs.current(cue.workspace, cue.session)
        if run is None:
            return None
        limit = inputs.policy.learnings + _FOR_THE_RUN
        query = Query(cue.shelves, f"{run.task}\n{run.objective}", "search", limit=limit)
        fitting = [
            hit
            for hit in self._search(query)
            if (hit.confident or _fits_phase(hit.card, run.phase))
            and eligibility.allows(hit.card, inputs)
        ]
        fitting.sort(key=lambda hit: (not hit.confident, not _fits_phase(hit.card, run.phase)))
        candidates = [
            (
                hit.card,
                choose(hit.card, "run", "fits the run's task and phase", round(hit.score, 3)),
            )
            for hit in fitting
        ]
        return Block("Learnings for the run", eligibility.items(candidates, cue, _FOR_THE_RUN))

    def _search(self, query: Query) -> list[Hit]:
        """Search once for a run's task, and again only after a card has changed."""
        key = (query, self._core.cards.last_change)
        with self._searches_lock:
            if (known := self._searches.get(key)) is not None:
                return known
        ranking = self._core.recall.search(query)
        if not ranking.degraded:
            with self._searches_lock:
                self._searches[key] = ranking.hits
        return ranking.hits


def _fits_phase(card: Card, phase: PhaseName) -> bool:
    # `pattern` is the default type, so only as a tag does it say anything about the phase.
    labels = {card.type} - {"pattern"} | {tag.lower() for tag in card.tags}
    return phase.lower() in labels or bool(labels & _PHASE_TAGS[phase])


def offer_text(offer: Offer, now: datetime) -> str:
    """Return the offer of unfinished work, in at most five lines."""
    run, trail = offer.run, offer.trail
    title, facts = "", _run_facts(run) if run else []
    branch = f", branch {one_line(trail.branch, 80)}" if trail and trail.branch else ""
    if trail:
        left_out = ("Last answer", "Goal", _SINCE) if run else ("Last answer",)
        facts += [
            fact for fact in _trail_facts(trail, _OFFER_LINE_BYTES) if fact[0] not in left_out
        ]
    if run:
        facts = [fact for fact in facts if fact[0] not in ("Objective", "Progress")]
        held = ", held by another live session" if offer.taken else ""
        title = f"Unfinished run (phase {run.phase}, {age(run.updated_at, now)}{branch}{held})"
    elif trail:
        title = f"Last session here ({trail.host}, {age(trail.updated_at, now)}{branch})"
    name = one_line(offer.id, 260)
    how = (
        f"## {title}. Ignore it unless the user asks to continue; then adopt it with the `run` tool"
        f" (action=adopt, id={name}), or else `cuecard run adopt ID`."
    )
    return "\n".join([how, *_lines(facts[: 3 if run else 4], _OFFER_LINE_BYTES)])


def _run_item(run: Run, now: datetime) -> Item:
    head = f"## Your run {run.id} (phase {run.phase}, updated {age(run.updated_at, now)})"
    forms = ["\n".join([head, *_lines(_run_facts(run), limit)]) for limit in _LINE_BYTES]
    return Item(forms, key=f"run:{run.id}", revision=run.updated_at.isoformat())


def _trail_item(trail: Trail) -> Item:
    head = "## This session before the compaction"
    return Item(["\n".join([head, *_lines(_trail_facts(trail, n), n)]) for n in _LINE_BYTES[1:]])


def _run_facts(run: Run) -> list[tuple[str, str]]:
    facts = [("Task", run.task), ("Objective", run.objective), ("Progress", run.progress)]
    if run.last:
        facts += [("Last checkpoint", run.last.message), ("Next step", run.last.next)]
    return [fact for fact in facts if fact[1]]


def _trail_facts(trail: Trail, limit: int) -> list[tuple[str, str]]:
    failure = " -> ".join(filter(None, [trail.failing_command, trail.failing_error]))
    goal = trail.goal
    if trail.began_with:
        share = limit // 2 - 20
        goal = f"{one_line(goal, share)} (following on from: {one_line(trail.began_with, share)})"
    requests = [one_line(text, (limit - 30) // len(trail.requests)) for text in trail.requests]
    facts = [
        ("Goal", goal),
        (_SINCE, " / ".join(requests)),
        ("Files edited", ", ".join(reversed(trail.files))),
        ("Last failing command", failure),
        ("Last answer", trail.last_answer),
    ]
    return [fact for fact in facts if fact[1]]


def _lines(facts: list[tuple[str, str]], limit: int) -> list[str]:
    return [quote_line(f"{name}: {value}", limit) for name, value in facts]
