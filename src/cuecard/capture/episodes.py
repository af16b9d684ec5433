"""Follows one agent from a failure to what mended it."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from cuecard.capture.changes import Change, compare
from cuecard.capture.edits import changed_on_disk, edited_by, is_code
from cuecard.capture.forms import sets_state
from cuecard.capture.lessons import Failure, Lesson, lesson_of, marks_of
from cuecard.capture.setups import is_chore
from cuecard.capture.steps import Step
from cuecard.cards.error_patterns import ErrorPattern, Output
from cuecard.schema.fixes import UseResult
from cuecard.shell.actions import Action
from cuecard.shell.commands import displays, with_folders
from cuecard.shell.jobs import job_of
from cuecard.shell.judge import counts_tests, reports_success

MAX_STEPS = 30
_MAX_OPEN = 6
_MAX_ACTIONS = 12
_MAX_WORDS = 200
# The shell never got as far as running the job.
_SLIP = re.compile(r".{0,20}\bcd:|.*(?:syntax error near|unexpected EOF while|Unterminated quoted)")


@dataclass(frozen=True, slots=True)
class Attempt:
    """The failed job was run again: what was done, and what that showed."""

    failure: Failure
    marks: set[str]
    """All that was done differently since the failure."""
    result: UseResult
    """`unclear` if it met another error, or the code was edited too."""
    lesson: Lesson | None = None


@dataclass
class Episodes:
    root: str
    open: list[Failure] = field(default_factory=list)

    def edit(self, paths: Sequence[str]) -> None:
        """Note a change to these files, or to unknown ones if there are none."""
        for failure in self.open:
            # The command may have run in another worktree.
            roots = self.root, failure.goals[-1].folder
            changed = {path for path in paths if any(is_code(path, root) for root in roots)}
            failure.edited |= changed if paths else {"*"}

    def run(self, step: Step, now: float | None = None) -> list[Attempt]:
        """Take the next command. `now` is by the clock of files, and None for one in the past."""
        actions = _actions(step, self.open)
        if is_unwieldy(actions):
            # Too much happened to tell what mended anything.
            self.open.clear()
            return []
        if not actions:
            return []
        attempts = [found for f in list(self.open) if (found := self._follow(f, step, actions))]
        self.open = [failure for failure in self.open if failure.age < MAX_STEPS]
        is_failure = step.judged.outcome == "failed" and step.error and not _SLIP.match(step.error)
        if is_failure and (goals := _refused_by_the_shell(step, actions) or goals_of(step)):
            tries = max((a.failure.tries + 1 for a in attempts if a.result == "failed"), default=0)
            self.open = [*self.open[1 - _MAX_OPEN :], Failure(step, goals, now, tries)]
        return attempts

    def _follow(self, failure: Failure, step: Step, actions: list[Action]) -> Attempt | None:
        failure.age += 1
        reruns, outcome = _reruns(failure, actions), step.judged.outcome
        last = actions.index(reruns[-1][0]) if reruns else len(actions)
        others = [a for a in actions[:last] if all(a is not rerun for rerun, _ in reruns)]
        job = job_of(failure.goals[-1].command)
        for action in others:
            failure.edited.update(edited_by(action, self.root, job))
        if reruns or _may_have_worked(step):
            # What `bash -c` sets is gone when that shell ends.
            lost = [a for a in others if sets_state(a) and len(a.command.layers) > 1]
            failure.since += [a for a in others if reruns or a not in lost]
        elif outcome == "failed":
            failure.tries += 1
        if not reruns or outcome == "unknown":
            return None
        kinds = {change.kind for _, change in reruns}
        marks = marks_of(failure.since, reruns)
        if ErrorPattern.of(failure.step.error, exact=True).matches(Output(step.output)):
            if outcome == "passed" or "less" in kinds:
                return None
            # What was tried did not help, so the search starts again from this failure.
            self.open.remove(failure)
            return Attempt(failure, marks, "failed")
        if outcome == "failed":
            failure.tries += 1
            return Attempt(failure, marks, "unclear")
        if "less" in kinds or not _is_convincing(failure.step, step, reruns):
            return None
        if all(change.support == "explained" for _, change in reruns):
            self.open.remove(failure)
        if "typo" in kinds:
            return None
        # A generator or a formatter is meant to rewrite files, and so is git.
        rewrites = {job_of(action.command).purpose for action in failure.since}
        if failure.at and job.tool != "git" and rewrites.isdisjoint(("prepare", "format")):
            folder, ending = failure.goals[-1].folder, failure.step.judged.ending
            failure.edited |= changed_on_disk(ending, folder, self.root, failure.at)
        lesson = lesson_of(failure, reruns, actions, self.root)
        return Attempt(
            failure, marks, "unclear" if failure.edited and not lesson else "worked", lesson
        )


def is_unwieldy(actions: Sequence[Action]) -> bool:
    return len(actions) > _MAX_ACTIONS or any(len(a.command.words) > _MAX_WORDS for a in actions)


def goals_of(step: Step) -> list[Action]:
    """Return the parts of a failed command that must pass for the failure to be mended."""
    actions = [action for action in step.script.actions if not sets_state(action)]
    jobs = [a for a in actions if not is_chore(a.command) and job_of(a.command).purpose != "look"]
    # Even `ruff --version` teaches, if ruff is not there.
    blamed = [action for action in actions if _is_blamed(action, step)]
    if blamed and (not jobs or blamed[0] in jobs):
        return blamed[:1]
    if not jobs:
        return [action for action in actions[-1:] if action.command.operands[:1] == ["add"]]
    # In `make generate && pytest`, the first part only prepares.
    preparing = ("prepare", "install", "format")
    return [*(a for a in jobs[:-1] if job_of(a.command).purpose not in preparing), jobs[-1]]


def _is_blamed(action: Action, step: Step) -> bool:
    job = job_of(action.command)
    if is_chore(action.command):
        return False
    if job.purpose == "look":
        return step.error.startswith(f"{job.tool}: ") and "not found" in step.error[-12:]
    return step.blames(job) or f"{job.tool}:" in step.error


def _refused_by_the_shell(step: Step, actions: list[Action]) -> list[Action]:
    """Return the command, even an `ls`, with a pattern in it that the shell would not pass on."""
    word = step.refused_word
    return [action for action in actions if word and word in action.command.words][:1]


def _actions(step: Step, open_failures: list[Failure]) -> list[Action]:
    """Return the step's actions. What only shows files counts when its quoting is at fault."""
    steps = [step, *(failure.step for failure in open_failures)]
    if step.script.actions or not any(each.refused_word for each in steps):
        return step.script.actions
    placed = with_folders(step.command, step.cwd, may_have_moved=True)
    return [Action(each, folder, each.text) for each, folder in placed if displays(each)]


def _reruns(failure: Failure, actions: list[Action]) -> list[tuple[Action, Change]]:
    """Return, for each goal, the action that does it again. Empty unless all are there."""
    found = []
    for goal in failure.goals:
        changes = (
            (a, compare(goal, a, failure.step)) for a in reversed(actions) if a.command.words
        )
        if not (rerun := next((pair for pair in changes if pair[1].kind != "unrelated"), None)):
            return []
        found.append(rerun)
    return found


def _may_have_worked(step: Step) -> bool:
    outcome = step.judged.outcome
    if outcome == "passed" or any(action.in_background for action in step.script.actions):
        return True
    # An installer may print an error about something else, and succeed.
    hidden = outcome == "failed" and step.script.loses_status
    return hidden and reports_success(step.judged.ending[-400:])


def _is_convincing(failed: Step, passed: Step, reruns: list[tuple[Action, Change]]) -> bool:
    """Return False if the job may not have done its work, or its error may only be hidden."""
    before, after, ending = failed.script, passed.script, passed.judged.ending
    for action, change in reruns:
        job = job_of(action.command)
        if change.is_other_tool and job.purpose == "test":
            is_proof = counts_tests if job.runs_a_test_file else str.strip
            if not is_proof(ending):
                return False
    if not after.loses_status:
        return True
    if after.hides_failure:
        return False
    if [c.words for c in before.filters] == [c.words for c in after.filters]:
        return True
    programs = {os.path.basename(each.program) for each in after.filters}
    # Tests that are seen to run are past an error that kept them from starting.
    has_started = counts_tests(ending) or (programs == {"head"} and reports_success(ending[-200:]))
    if has_started and not failed.failed_tests and job_of(reruns[-1][0].command).purpose == "test":
        return True
    widest = min((_lines(c.words) for c in after.filters if c.program != "tee"), default=1000)
    if programs <= {"tail", "head", "tee", "cat"} and len(ending.splitlines()) < widest:
        return True
    # The end of the output would have shown the error, if it was near the end before.
    was_near_the_end = failed.error in "\n".join(failed.judged.ending.splitlines()[-widest:])
    is_telling = widest >= 5 or was_near_the_end or reports_success(ending[-400:])
    return programs <= {"tail", "tee", "cat"} and is_telling


def _lines(words: tuple[str, ...]) -> int:
    counts = [word.lstrip("-n") for word in words[1:]]
    return next((int(count) for count in counts if count.isdecimal() and len(count) < 9), 10)
