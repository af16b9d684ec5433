"""Judges one finished shell command: did it fail, and with what error, or did it pass?"""

import os
import re
from dataclasses import replace

from cuecard.schema.events import Event, Judgement, ToolCall
from cuecard.shell.actions import script_of
from cuecard.shell.signatures import (
    COMPLAINT,
    MAX_LINE,
    cause_lines,
    error_lines,
    is_generic,
    plain,
    signature,
)

_END_CHARS = 3000
# A longer line with such a word is mostly data or help text that the command was asked to show.
_COMPLAINT_CHARS = 120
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
_OBJECTION = re.compile(
    r"(?i)\b(?:mismatch|conflict|unknown|unexpected|no such|not|please|first)\b"
)
_ALL_PASSED = re.compile(r"(?m)^[= ]*\d+ passed\b.* in \d|^test result: ok|^OK\b|^\W*fail 0$")
_ASIDE = re.compile(r"(?i)^\W*(?:npm |make\b|warn|note|hint|help|at |file \"|node\.js v|usage)")
_VAGUE_END = re.compile(r"(?i)(?:error|exception|failed)\W*$")


def with_judgement(event: Event) -> Event:
    """Return the event with `tool.judgement` set, if it reports a finished shell command."""
    tool = event.tool
    if event.moment != "after_tool" or tool is None or tool.kind != "shell":
        return event
    return replace(event, tool=replace(tool, judgement=judge(tool)))


def judge(call: ToolCall) -> Judgement:
    """Return whether a finished shell command failed, and with what error.

    The exit status decides where it is that of the work itself. After `| tail` or `; echo done`,
    or where the host reports no status, the output has to tell.
    """
    if call.interrupted:
        return Judgement()
    script = script_of(call.command, os.sep)
    # An error in a file that is only displayed is a quotation.
    if not script.actions and call.outcome != "failed":
        return Judgement(call.outcome)
    output = plain(call.output)
    ending = output[-_END_CHARS:]
    if call.outcome == "passed" and not script.loses_status:
        return _without_error(ending)
    if _STOPPED.search(ending[-400:]):
        return Judgement()
    errors = error_lines(output)
    if call.outcome == "failed" and not script.loses_status:
        return _failure(errors, errors, ending)
    unexplained = _not_followed_by_a_pass(errors, ending)
    if unexplained or (script.loses_status and _ends_badly(ending)):
        return _failure(errors, unexplained, ending)
    is_blind = call.outcome == "unknown" and not (script.loses_status and ending.strip())
    if is_blind or call.outcome == "failed":
        return Judgement(ending=ending)
    return _without_error(ending)


def reports_success(ending: str) -> bool:
    """Return True if the text has a word such as "passed" or "done"."""
    return _SUCCEEDED.search(ending) is not None


def _without_error(ending: str) -> Judgement:
    """Return a pass, unless the command ran no tests or is still running."""
    return Judgement("unknown" if _DID_NOTHING.search(ending[-400:]) else "passed", ending=ending)


def _failure(errors: list[str], unexplained: list[str], ending: str) -> Judgement:
    return Judgement("failed", _cause(errors, ending), "\n".join(unexplained), ending)


def _not_followed_by_a_pass(errors: list[str], ending: str) -> list[str]:
    """Return the errors, less those that passing tests logged on purpose."""
    summary = _ALL_PASSED.search(ending, max(0, len(ending) - 200))
    if summary and not _FAILED.search(ending):
        return error_lines(ending[summary.end() :])
    return errors


def _ends_badly(ending: str) -> bool:
    """Return True if the output ends with a count of failures, an exit status or a complaint."""
    last_lines = ending.strip().splitlines()[-4:]
    complains = any(map(_complains, last_lines)) and not reports_success(ending[-200:])
    return complains or _FAILED.search(ending[-600:]) is not None


def _complains(line: str) -> bool:
    if len(line) > _COMPLAINT_CHARS:
        return False
    return bool(COMPLAINT.search(line)) and not _ASIDE.match(line) and "0 failed" not in line


def _cause(errors: list[str], ending: str) -> str:
    """Return the line that says why the command failed, or nothing if none is distinct."""
    for line in cause_lines(errors):
        if _is_distinct(line) and not _VAGUE_END.search(line):
            return line
    lines = [line.strip()[:MAX_LINE] for line in ending.splitlines()[-30:]]
    lines = [line for line in lines if not (_ASIDE.match(line) or _FAILED.search(line))]
    complaints = (line for line in lines if COMPLAINT.search(line) or _OBJECTION.search(line))
    # A program that prints a line or two and fails has most likely printed the reason.
    reasons = [*complaints, *(reversed(lines) if len(ending.splitlines()) <= 3 else ())]
    return next((line for line in reasons if _is_distinct(line) and not is_generic(line)), "")


def _is_distinct(line: str) -> bool:
    return len(signature(line).split()) >= 2
