"""Turns a failure that was mended into a fix: what really ran, and how sure that is."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from cuecard.capture.changes import Change, Support, judge_variable, variable_mark
from cuecard.capture.forms import launcher_of, parts_of, script_text, sets_state, shortened
from cuecard.capture.risks import risk_of
from cuecard.capture.setups import is_named, steps_that_mattered
from cuecard.capture.steps import Step
from cuecard.files import is_inside
from cuecard.masking import EXCERPT_CHARS, excerpt, mask_eagerly
from cuecard.schema.fixes import Fix
from cuecard.shell.actions import Action
from cuecard.shell.jobs import job_of
from cuecard.shell.signatures import missing_file, signature

_MAX_SETUPS = 6
_OUTER_FOLDERS = re.compile(r"(?<![\w:/.~])(?:/[\w.@-]{1,100}){2,30}(?=/[\w.@-])")
_DOUBT = "nothing shows that the changed command still does all that was asked"

Reruns = Sequence[tuple[Action, Change]]


@dataclass(slots=True, eq=False)
class Failure:
    step: Step
    goals: list[Action]
    """What must pass for the failure to be mended."""
    at: float | None
    """By the clock of files, to notice edits that no hook reported."""
    tries: int = 0
    """How many more commands have failed since the error first showed."""
    since: list[Action] = field(default_factory=list)
    edited: set[str] = field(default_factory=set)
    age: int = 0


@dataclass(frozen=True, slots=True)
class Lesson:
    error: str
    fix: Fix
    summary: str
    is_explained: bool
    """The error accounts for the way. Otherwise it may be chance, until it works again."""


def lesson_of(failure: Failure, reruns: Reruns, call: Sequence[Action], root: str) -> Lesson | None:
    """Return what mended the failure, or None if nothing can be told or it only did less."""
    step, goal = failure.step, failure.goals[-1]
    before = {_mark(action) for action in step.script.actions}
    new = {_mark(action): action for action in failure.since if _mark(action) not in before}
    cures, fits = steps_that_mattered(list(new.values()), goal, step)
    changes = [change for _, change in reruns if change.kind == "changed"]
    verdicts = {
        judge_variable(name, value, job_of(goal.command), step)
        for action in new.values()
        for name, value in _exported(action).items()
    }
    supports: set[Support] = {change.support for change in changes}
    if "explained" in supports and not fits:
        cures = []
    if "less" in verdicts or any("hooks" in action.text.lower() for action in new.values()):
        return None
    if cures and any(change.is_other_tool and change.support != "explained" for change in changes):
        return None
    if not (cures or changes) or len(cures) > _MAX_SETUPS:
        return None
    if _was_edited(failure, cures, changes):
        return None
    is_doubtful = "doubtful" in verdicts or ("doubtful" in supports and not (cures and fits))
    is_explained = not is_doubtful and ("explained" in supports or (bool(cures) and fits))
    way = {mark for action in cures for mark in _marks(action)}
    way |= {mark for c in changes if c.support == "explained" or not cures for mark in c.way}
    # What prepared the shell in the same call belongs to the command, even if it is not new.
    steps = [
        a
        for a in call
        if sets_state(a) and a not in cures and call.index(a) < call.index(reruns[0][0])
    ]
    passed = [*steps, *(rerun for rerun, _ in reruns)]
    failed, worked = _text(failure.goals, goal.folder), _text([*cures, *passed], goal.folder)
    if len(worked) > EXCERPT_CHARS or any(action.command.stdin for action in cures):
        return None
    # The folders are ignored in matching, and would put a user's name into a shared card.
    error = excerpt(_OUTER_FOLDERS.sub("/...", step.error))
    # A secret is recognised by its surroundings, which single words lose.
    masked = mask_eagerly(worked)
    added = [
        w for a in passed for w in (*a.command.env, *a.command.words) if w not in failed.split()
    ]
    fix = Fix(
        failed=excerpt(failed),
        signature=f"{signature(error)} {missing_file(error)}".strip(),
        worked=masked,
        setup=[mask_eagerly(_text([action], goal.folder)) for action in cures],
        added=[word for word in added if word in masked] if changes else [],
        held_because=_risk(cures, passed, failure, root) or (_DOUBT if is_doubtful else ""),
        way=sorted(way if masked == worked else {_without_secrets(m, masked) for m in way}),
        fails_as=mask_eagerly(launcher_of(goal, step.script.actions, root)),
        works_as=mask_eagerly(launcher_of(reruns[-1][0], call, root)),
        failed_tries=failure.tries,
    )
    summary = _summary(fix, passed, cures, goal.folder, is_changed=bool(changes))
    # A scratch file will be gone by the next session.
    is_lasting = not any(w.startswith("/tmp/") and not is_inside(w, root) for w in fix.added)
    return Lesson(error, fix, summary, is_explained and is_lasting)


def marks_of(since: Sequence[Action], reruns: Reruns) -> set[str]:
    """Return a name for each step and each change, as `Fix.way` has them."""
    marks = {mark for action in since for mark in _marks(action)}
    return marks.union(*(change.marks for _, change in reruns))


def _marks(action: Action) -> list[str]:
    return [variable_mark(*pair) for pair in _exported(action).items()] or [_mark(action)]


def _mark(action: Action) -> str:
    """Return the same for `pip install -q x` and `python -m pip install x`."""
    parts = parts_of(action.command)
    job = parts.job
    task = ("install",) if job.purpose == "install" else job.task
    # An option may be all that tells a formatter from its linter.
    switch = {"format": ["--fix"], "lint": ["--check"]}.get(job.purpose, [])[: len(parts.options)]
    values = (*parts.options.values(), *map("=".join, parts.variables.items()))
    names = sorted(os.path.basename(word) for word in (*parts.targets, *values) if word)
    words = ("source" if job.tool == "." else job.tool, *task, *switch)
    shown = [] if job.purpose == "format" else names
    return " ".join(["run", *(word for word in words if word != "run"), *shown])


def _exported(action: Action) -> dict[str, str]:
    is_export = action.command.program in ("export", "")
    return parts_of(action.command).variables if is_export else {}


def _without_secrets(mark: str, masked: str) -> str:
    """Return the mark up to its first word that masking took out of the command."""
    kind, *words = re.split(r"(?=[ =])", mark)
    shown = re.sub(r"[-_]", "", masked.lower())
    while words and not all(re.sub(r"[-_]", "", word[1:].lower()) in shown for word in words):
        words.pop()
    return "".join([kind, *words])


def _was_edited(failure: Failure, cures: list[Action], changes: list[Change]) -> bool:
    """Return True if a change to the code could be what made the job pass."""
    step, goal = failure.step, job_of(failure.goals[-1].command)
    # No edit brings back a missing program, or a package that was then installed by name.
    is_launched = any(change.support == "explained" for change in changes)
    is_brought = any(job_of(action.command).purpose == "install" for action in cures)
    if step.blames(goal) and (is_launched or (is_brought and not failure.edited)):
        return False
    formatted = any(job_of(action.command).purpose == "format" for action in failure.since)
    if formatted and not any(job_of(action.command).purpose == "format" for action in cures):
        return True
    if not failure.edited:
        return False
    names = {os.path.basename(path) for path in failure.edited}
    is_installed = any(job_of(a.command).purpose == "install" and is_named(a, step) for a in cures)
    is_beside = "*" not in names and not any(map(step.mentions, names))
    return not (step.cause == "absent" and is_installed and is_beside)


def _risk(cures: list[Action], passed: list[Action], failure: Failure, root: str) -> str:
    folder = failure.goals[-1].folder
    worked, failed = (
        script_text([(action.folder, action.text) for action in actions], folder)
        for actions in ([*cures, *passed], failure.goals)
    )
    return risk_of(worked, failed, folder, root)


def _summary(
    fix: Fix, passed: list[Action], cures: list[Action], folder: str, *, is_changed: bool
) -> str:
    """Word the fix with the agent's own commands. Output may be hostile, so none is quoted."""
    if fix.is_quoting:
        return f"Quote the pattern, or the shell refuses it: `{fix.worked}` passed."
    if is_changed or any(action.folder != folder or sets_state(action) for action in cures):
        return f"`{fix.worked}` passed where `{fix.failed}` had failed."
    setup = mask_eagerly(_text(cures, folder))
    return f"`{setup}` made `{mask_eagerly(_text(passed, folder))}` pass after it had failed."


def _text(actions: Sequence[Action], folder: str) -> str:
    return script_text([(action.folder, shortened(action)) for action in actions], folder)
