"""One finished shell command as capture sees it: its actions, and how it was judged."""

import re
from dataclasses import dataclass

from cuecard.schema.events import Outcome, ToolCall
from cuecard.shell.actions import Script, script_of
from cuecard.shell.judge import reports_success

_FILE_NAME = re.compile(r"[\w-]{1,80}\.[a-z]{1,4}\b")


@dataclass(frozen=True, slots=True)
class Step:
    """A command's actions, with the fields of its `Judgement`."""

    script: Script
    outcome: Outcome
    error: str
    other_errors: str
    ending: str

    @property
    def reports_success(self) -> bool:
        return reports_success(self.ending[-400:])

    @property
    def named_files(self) -> set[str]:
        return set(_FILE_NAME.findall(f"{self.other_errors}\n{self.ending}"))


def step_of(call: ToolCall, cwd: str) -> Step:
    """Return the step for a call that has been judged."""
    script, judged = script_of(call.command, cwd), call.judgement
    return Step(script, judged.outcome, judged.error, judged.other_errors, judged.ending)
