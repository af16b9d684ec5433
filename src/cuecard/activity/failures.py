"""Keeps a failed command for a trail, and tells when a later command has solved it."""

import re

from cuecard.masking import excerpt
from cuecard.schema.base import Record
from cuecard.schema.events import ToolCall
from cuecard.shell.actions import Action
from cuecard.shell.signatures import cause_lines

_MOST_WORDS = 12
_CHECK = re.compile(r"test|spec|lint|check|build|compile|^(?:tsc|vet|mypy|ruff|clippy|make|tox)$")
_MISSING = re.compile(r"([^\s:']+)'?:? (?:command not found|not found|is not recognized)")


class Job(Record):
    """What a command does, without its options and the plumbing of its output."""

    folder: str
    program: str
    operands: list[str]

    @classmethod
    def of(cls, action: Action) -> "Job":
        words = [excerpt(word, 80) for word in action.command.operands[:_MOST_WORDS]]
        program = excerpt(action.command.program, 80)
        return cls(folder=excerpt(action.folder, 300), program=program, operands=words)

    @property
    def is_check(self) -> bool:
        """Return True for a test, a linter or a build."""
        return self.program != "git" and any(map(_CHECK.search, [self.program, *self.operands[:2]]))

    def covers(self, other: "Job") -> bool:
        """Return True if it does all that the other does, as `pytest` does `pytest a.py`."""
        if (self.folder, self.program) != (other.folder, other.program):
            return False
        theirs = [word.lstrip("./") for word in other.operands]
        starts = [word.strip("./") for word in self.operands]
        return all(any(word.startswith(start) for word in theirs) for start in starts if start)


class Failure(Record):
    command: str
    error: str
    jobs: list[Job]
    """Those of the command's jobs that have not passed since."""
    follows_edits: bool = True
    """Nothing has been edited since."""

    @classmethod
    def of(cls, tool: ToolCall, jobs: list[Job]) -> "Failure":
        # `judgement.error` passes over lines that are clear but too vague to match on.
        causes = cause_lines(tool.judgement.other_errors.splitlines())
        error = excerpt(causes[0] if causes else tool.judgement.error, 200)
        checks = [job for job in jobs if job.is_check]
        return cls(command=excerpt(tool.command, 300), error=error, jobs=(checks or jobs)[-4:])

    @property
    def is_check(self) -> bool:
        return any(job.is_check for job in self.jobs) and not _MISSING.search(self.error)

    def after(self, passed: list[Job]) -> "Failure | None":
        """Return what is left of the failure once these jobs have passed.

        A check has to pass itself. Anything else was a step on the way, and is behind the agent
        once the same program or a check has worked.
        """
        if not self.is_check:
            programs = {job.program for job in self.jobs}
            return None if any(j.is_check or j.program in programs for j in passed) else self
        left = [job for job in self.jobs if not any(done.covers(job) for done in passed)]
        return self.model_copy(update={"jobs": left}) if left else None
