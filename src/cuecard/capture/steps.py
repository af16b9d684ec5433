"""Judges one finished shell command: did it fail, and with what error, or did it pass?"""

import re
from dataclasses import dataclass

from cuecard.capture.actions import Script, script_of
from cuecard.cards.signatures import (
    MAX_LINE,
    error_lines,
    is_generic,
    plain,
    signature,
    telling_lines,
)
from cuecard.schema.events import Outcome, ToolCall

_END_CHARS = 3000
_FAILED = re.compile(
    r"(?im)\b[1-9]\d* (?:failed|failing|errors?)\b|^\W*fail [1-9]|^not ok\b|^failed\b"
    r"|^node\.js v\d"
    r"|\b(?:exit(?:ed)?|rc|status)(?: code| status)?[ :=]+[1-9]\d*\s*$"
)
_DID_NOTHING = re.compile(
    r"(?im)no tests (?:ran|found|to run)|^ran 0 tests|^\W*(?:tests|pass) 0$"
    r"|^\W*\d+ (?:skipped|deselected)(?:, \d+ (?:skipped|deselected|warnings?))* in "
    r"|running in (?:the )?background|process running with session"
)
_SUCCEEDED = re.compile(r"(?i)\b(?:passed|passing|success\w*|finished|ok|done|fail 0|up to date)\b")
_STOPPED = re.compile(r"(?m)^\W*(?:\^C|KeyboardInterrupt|Terminated)|\] (?:Interrupt|Terminated)")
_COMPLAINT = re.compile(
    r"(?i)\b(?:not (?:set|found|installed|running|defined|supported|available|exist)|must be"
    r"|is required|requires|missing|denied|refused|unsupported|no response|out of date|stale"
    r"|cannot|can't|could not|unable to|invalid|failed|needs)\b"
)
_OBJECTION = re.compile(
    r"(?i)\b(?:mismatch|conflict|unknown|unexpected|no such|not|please|first)\b"
)
_ALL_PASSED = re.compile(r"(?m)^[= ]*\d+ passed\b.* in \d|^test result: ok|^OK\b|^\W*fail 0$")
_ASIDE = re.compile(r"(?i)^\W*(?:npm |make\b|warn|note|hint|help|at |file \"|node\.js v|usage)")
_FILE_NAME = re.compile(r"[\w-]{1,80}\.[a-z]{1,4}\b")
_VAGUE_END = re.compile(r"(?i)(?:error|exception|failed)\W*$")


@dataclass(frozen=True, slots=True)
class Step:
    script: Script
    outcome: Outcome
    error: str = ""
    """The line that says why it failed."""
    other_errors: str = ""
    ending: str = ""
    """The end of the output. It is kept in memory only."""

    @property
    def reports_success(self) -> bool:
        return _SUCCEEDED.search(self.ending[-400:]) is not None

    @property
    def named_files(self) -> set[str]:
        return set(_FILE_NAME.findall(f"{self.other_errors}\n{self.ending}"))


def step_of(call: ToolCall, cwd: str) -> Step:
    script = script_of(call.command, cwd)
    if not script.actions or call.interrupted:
        return Step(script, "unknown")
    output = plain(call.output)
    ending = output[-_END_CHARS:]
    if call.outcome == "passed" and not script.loses_status:
        return Step(
            script, "unknown" if _DID_NOTHING.search(ending[-400:]) else "passed", "", "", ending
        )
    if _STOPPED.search(ending[-400:]) or (call.outcome == "unknown" and not script.loses_status):
        return Step(script, "unknown")
    errors = error_lines(output)
    # Tests that pass may log errors on purpose.
    summary = _ALL_PASSED.search(ending, max(0, len(ending) - 200))
    if summary and script.loses_status and not _FAILED.search(ending):
        errors = error_lines(ending[summary.end() :])
    last_lines = ending.strip().splitlines()[-4:]
    complains = any(map(_complains, last_lines)) and not _SUCCEEDED.search(ending[-200:])
    if errors or complains or not script.loses_status or _FAILED.search(ending[-600:]):
        return Step(script, "failed", _cause(output, ending), "\n".join(errors), ending)
    is_blind = call.outcome != "passed" and not ending.strip()
    is_unclear = is_blind or call.outcome == "failed" or _DID_NOTHING.search(ending[-400:])
    return Step(script, "unknown" if is_unclear else "passed", ending=ending)


def _complains(line: str) -> bool:
    return bool(_COMPLAINT.search(line)) and not _ASIDE.match(line) and "0 failed" not in line


def _cause(output: str, ending: str) -> str:
    """Empty when no line tells this failure from others."""
    for line in telling_lines(output):
        if _is_distinct(line) and not _VAGUE_END.search(line):
            return line
    lines = [line.strip()[:MAX_LINE] for line in ending.splitlines()[-30:]]
    lines = [line for line in lines if not (_ASIDE.match(line) or _FAILED.search(line))]
    complaints = (line for line in lines if _COMPLAINT.search(line) or _OBJECTION.search(line))
    # A program that prints a line or two and fails has most likely printed the reason.
    reasons = [*complaints, *(reversed(lines) if len(ending.splitlines()) <= 3 else ())]
    return next((line for line in reasons if _is_distinct(line) and not is_generic(line)), "")


def _is_distinct(line: str) -> bool:
    return len(signature(line).split()) >= 2
