"""Follows one session from a failure to what mended it. Nothing here is stored."""

import os
import re
import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from cuecard.capture import setups
from cuecard.capture.causes import Cause, cause_of
from cuecard.capture.changes import Change, compare, words_of
from cuecard.capture.edits import changed_on_disk, edited_by, is_code
from cuecard.capture.fix_commands import commands_that_fixed, is_named
from cuecard.capture.jobs import job_of
from cuecard.capture.relevance import explains, flips_a_switch
from cuecard.capture.risks import risk_of
from cuecard.capture.steps import Step
from cuecard.capture.weakening_options import switches_off
from cuecard.cards.error_patterns import ErrorPattern, Output
from cuecard.masking import EXCERPT_CHARS, excerpt, mask
from cuecard.schema.fixes import Fix
from cuecard.shell.actions import Action
from cuecard.shell.signatures import missing_file, signature

_MAX_OPEN = 6
_MAX_STEPS = 30
_MAX_ACTIONS = 12
_MAX_WORDS = 200
_MAX_SETUPS = 4
# The shell never got as far as running the job.
_SLIP = re.compile(r"cd: |.*(?:syntax error near|unexpected EOF while|Unterminated quoted)")


@dataclass(slots=True, eq=False)
class Failure:
    step: Step
    cause: Cause
    goals: list[Action]
    """What must pass for the failure to be mended."""
    since: list[Action] = field(default_factory=list)
    edited: set[str] = field(default_factory=set)
    at: float = field(default_factory=time.time)
    """By the clock of files, to notice edits that no hook reported."""
    age: int = 0
    moved_on: bool = False
    """The same command now fails with another error, so later set-up is for that one."""
    known: dict[str, Fix] = field(default_factory=dict)
    """The fixes that were already stored for this error, by card."""

    def shows_in(self, step: Step) -> bool:
        output = Output(f"{step.error}\n{step.other_errors}\n{step.ending}")
        return ErrorPattern.of(self.step.error, exact=True).matches(output)


@dataclass(frozen=True, slots=True)
class Lesson:
    error: str
    cause: Cause
    fix: Fix
    passed: str
    is_changed: bool


@dataclass(frozen=True, slots=True)
class Attempt:
    """The failed job was run again."""

    failure: Failure
    done: list[Action]
    """Everything since the failure, ending with the job itself."""
    mended: bool
    lesson: Lesson | None = None


class Episodes:
    def __init__(self, root: str) -> None:
        self.root = root
        self.open: list[Failure] = []

    def edit(self, paths: Sequence[str]) -> None:
        changed = {path for path in paths if is_code(path, self.root)} if paths else {"*"}
        for failure in self.open:
            failure.edited |= changed

    def run(self, step: Step) -> list[Attempt]:
        actions = step.script.actions
        if len(actions) > _MAX_ACTIONS or any(len(a.command.words) > _MAX_WORDS for a in actions):
            # Too much happened to tell what mended anything.
            self.open.clear()
            return []
        if not actions:
            return []
        attempts = [attempt for f in list(self.open) if (attempt := self._follow(f, step))]
        self.open = [failure for failure in self.open if failure.age < _MAX_STEPS]
        if step.outcome == "failed" and step.error and not _SLIP.match(step.error):
            failure = Failure(step, cause_of(step.error), _goals(step))
            # Even `ruff --version` teaches, if ruff is not there.
            if (
                setups.is_worth_a_lesson(failure.goals[-1])
                or failure.cause == "a missing dependency"
            ):
                self.open = [*self.open[1 - _MAX_OPEN :], failure]
        return attempts

    def _follow(self, failure: Failure, step: Step) -> Attempt | None:
        failure.age += 1
        reruns = _reruns(failure, step)
        others = [a for a in step.script.actions if all(a is not rerun for rerun, _ in reruns)]
        for action in others:
            job = job_of(failure.goals[-1].command)
            failure.edited.update(edited_by(action, self.root, job))
        if not failure.moved_on and (reruns or _may_have_worked(step)):
            failure.since += others
        if not reruns or step.outcome == "unknown":
            return None
        done = [*failure.since, *(rerun for rerun, _ in reruns)]
        kinds = {change.kind for _, change in reruns}
        if failure.shows_in(step):
            if step.outcome == "passed":
                return None
            # What was tried did not help, so the search starts again from this failure.
            if "less" not in kinds:
                self.open.remove(failure)
            return Attempt(failure, done, mended=False)
        if step.outcome == "failed":
            failure.moved_on = failure.moved_on or kinds == {"same"}
            return None
        if "less" in kinds or not _is_convincing(failure.step, step):
            return None
        self.open.remove(failure)
        if "typo" in kinds:
            return None
        # A generator is meant to rewrite files, and so is git when it is git that failed.
        if not any(setups.kind_of(action) in ("generate", "git") for action in failure.since):
            folder = failure.goals[-1].folder
            failure.edited |= changed_on_disk(failure.step.ending, folder, self.root, failure.at)
        return Attempt(failure, done, True, self._lesson(failure, reruns))

    def _lesson(self, failure: Failure, reruns: list[tuple[Action, Change]]) -> Lesson | None:
        error, goal = failure.step.error, failure.goals[-1]
        before = [words_of(action) for action in failure.step.script.actions]
        new = {a.text: a for a in failure.since if words_of(a) not in before}
        cures = commands_that_fixed(list(new.values()), goal, error, failure.cause)[-_MAX_SETUPS:]
        words = [word for a in new.values() for word in (*a.command.env, *a.command.words)]
        if switches_off(words) or flips_a_switch(words, failure.step, failure.cause):
            return None
        added = [word for _, change in reruns for word in change.added]
        is_changed = any(change.kind == "changed" for _, change in reruns)
        if is_changed and not explains(added, failure.step, failure.cause):
            return None
        if failure.moved_on and cures:
            reruns, is_changed = [(action, Change("same")) for action in failure.goals], False
        if not (cures or is_changed):
            return None
        if failure.edited and not _edits_are_beside_the_point(failure, cures):
            return None
        failed = _script(failure.goals, goal.folder)
        passed = _script([rerun for rerun, _ in reruns], goal.folder)
        worked = _script([*cures, *(rerun for rerun, _ in reruns)], goal.folder)
        if len(worked) > EXCERPT_CHARS or "\n" in worked or any(a.command.stdin for a in cures):
            return None
        # A secret is recognised by its surroundings, which words and signatures lose.
        error, masked = mask(error), mask(worked)
        added = [word for word in added if masked == worked or word in masked]
        fix = Fix(
            failed=excerpt(failed),
            signature=f"{signature(error)} {missing_file(error)}".strip(),
            worked=worked,
            setup=[_script([action], goal.folder) for action in cures],
            added=added if is_changed else [],
            held_because=risk_of(worked, failed, goal.folder, self.root),
        )
        return Lesson(error, failure.cause, fix, passed, is_changed)


def _goals(step: Step) -> list[Action]:
    """In `make generate && pytest` the job is the last part, unless the error names another."""
    actions = step.script.actions
    actions = [action for action in actions if setups.is_worth_a_lesson(action)] or actions
    for action in actions[:-1]:
        program = action.command.program
        if program and program != actions[-1].command.program and f"{program}:" in step.error:
            return [action]
    jobs = [a for a in actions[:-1] if setups.kind_of(a) in ("none", "build", "script")]
    return [*jobs, actions[-1]]


def _reruns(failure: Failure, step: Step) -> list[tuple[Action, Change]]:
    """For each goal, the action that does it again. Empty unless all are there."""
    found = []
    for goal in failure.goals:
        changes = (
            (a, compare(goal, a, failure.cause, failure.step.error))
            for a in reversed(step.script.actions)
        )
        if not (rerun := next((pair for pair in changes if pair[1].kind != "unrelated"), None)):
            return []
        found.append(rerun)
    return found


def _may_have_worked(step: Step) -> bool:
    if step.outcome == "passed" or any(action.in_background for action in step.script.actions):
        return True
    # An installer may print an error about something else, and succeed.
    return step.outcome == "failed" and step.script.loses_status and step.reports_success


def _is_convincing(failed: Step, passed: Step) -> bool:
    """An error that is gone from the output may only have been filtered out of it."""
    before, after = failed.script, passed.script
    if not after.loses_status:
        return True
    if after.hides_failure:
        return False
    if [c.words for c in before.filters] == [c.words for c in after.filters]:
        return True
    keeps_the_end = all(c.program in ("tail", "tee", "cat") for c in after.filters)
    widest = min((_lines(c.words) for c in after.filters if c.program != "tee"), default=1000)
    shows_all = all(c.program in ("tail", "head", "tee", "cat") for c in after.filters) and (
        len(passed.ending.splitlines()) < widest
    )
    return shows_all or (keeps_the_end and (widest >= 5 or passed.reports_success))


def _lines(words: tuple[str, ...]) -> int:
    counts = [word.lstrip("-n") for word in words[1:]]
    return next((int(count) for count in counts if count.isdecimal() and len(count) < 9), 10)


def _edits_are_beside_the_point(failure: Failure, cures: list[Action]) -> bool:
    """The very thing that was missing was installed, and no file in the error was edited."""
    names = {os.path.basename(path) for path in failure.edited}
    return (
        failure.cause == "a missing dependency"
        and names.isdisjoint({"*", *failure.step.named_files})
        and any(
            setups.kind_of(action) == "install" and is_named(action, failure.step.error)
            for action in cures
        )
    )


def _script(actions: Sequence[Action], folder: str) -> str:
    parts = []
    for action in actions:
        if action.folder != folder:
            parts.append(f"cd {shlex.quote(os.path.relpath(action.folder, folder))}")
        parts.append(action.text)
        folder = action.folder
    return " && ".join(parts).replace(" & && ", " & ")
