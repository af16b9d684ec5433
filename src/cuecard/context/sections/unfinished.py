"""Unfinished work: a session's own after a compaction, or another's as a short offer."""

from dataclasses import dataclass
from datetime import datetime

from cuecard.clock import Clock, age
from cuecard.context.blocks import Block, Gathering, Item
from cuecard.context.text import one_line, quote_line
from cuecard.runs.handoff import Handoff, Offer
from cuecard.runs.lifecycle import Runs
from cuecard.schema.activity import Trail
from cuecard.schema.runs import Run

_LINE_BYTES = (2100, 500, 200)
_OFFER_LINE_BYTES = 240


@dataclass(frozen=True)
class Unfinished:
    runs: Runs
    handoff: Handoff
    clock: Clock

    def __call__(self, gathering: Gathering) -> Block | None:
        cue = gathering.cue
        owed = cue.context.owed if cue.context else "startup"
        run = self.runs.current(cue.workspace, cue.session) if cue.session else None
        items = [_run_item(run, self.clock())] if run else []
        if not run and owed != "resume":
            offer = self.handoff.offer(cue.workspace, cue.session, with_trail=owed == "startup")
            if offer and not (offer.taken and owed == "compact"):
                items.append(Item([offer_text(offer, self.clock())]))
        if owed == "compact":
            trail = self.handoff.trail_of(
                cue.session, run.project if run else cue.workspace.project
            )
            items += [_trail_item(trail)] if trail else []
        return Block("", gathering.unseen(items), kept=True)


def offer_text(offer: Offer, now: datetime) -> str:
    """At most four lines."""
    run, trail = offer.run, offer.trail
    title, facts = "", _run_facts(run) if run else []
    if trail:
        facts += [fact for fact in _trail_facts(trail) if not run or fact[0] != "Goal"]
    if run:
        facts = [fact for fact in facts if fact[0] not in ("Objective", "Progress")]
        held = ", held by another live session" if offer.taken else ""
        title = f"Unfinished run (phase {run.phase}, {age(run.updated_at, now)}{held})"
    elif trail:
        title = f"Last session here ({trail.host}, {age(trail.updated_at, now)})"
    name = one_line(offer.id, 260)
    how = (
        f"## {title}. Ignore it unless the user asks to continue; then adopt it with the `run` tool"
        f" (action=adopt, id={name}), or else `cuecard run adopt ID`."
    )
    return "\n".join([how, *_lines(facts[:3], _OFFER_LINE_BYTES)])


def _run_item(run: Run, now: datetime) -> Item:
    head = f"## Your run {run.id} (phase {run.phase}, updated {age(run.updated_at, now)})"
    forms = ["\n".join([head, *_lines(_run_facts(run), limit)]) for limit in _LINE_BYTES]
    return Item(forms, key=f"run:{run.id}", revision=run.updated_at.isoformat())


def _trail_item(trail: Trail) -> Item:
    head = "## This session before the compaction"
    return Item(["\n".join([head, *_lines(_trail_facts(trail), n)]) for n in _LINE_BYTES[1:]])


def _run_facts(run: Run) -> list[tuple[str, str]]:
    facts = [("Task", run.task), ("Objective", run.objective), ("Progress", run.progress)]
    if run.last:
        facts += [("Last checkpoint", run.last.message), ("Next step", run.last.next)]
    return [fact for fact in facts if fact[1]]


def _trail_facts(trail: Trail) -> list[tuple[str, str]]:
    failure = " -> ".join(filter(None, [trail.failing_command, trail.failing_error]))
    facts = [
        ("Goal", trail.goal),
        ("Files edited", ", ".join(reversed(trail.files))),
        ("Last failing command", failure),
        ("Latest request", trail.last_prompt),
        ("Last answer", trail.last_answer),
    ]
    return [fact for fact in facts if fact[1]]


def _lines(facts: list[tuple[str, str]], limit: int) -> list[str]:
    return [quote_line(f"{name}: {value}", limit) for name, value in facts]
