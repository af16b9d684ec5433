"""Judges one finished shell command: did it fail, and with what error, or did it pass?"""

import os
import re
from dataclasses import replace
from itertools import pairwise

from cuecard.schema.events import Event, Judgement, ToolCall
from cuecard.shell.actions import Script, script_of
from cuecard.shell.commands import displays, read
from cuecard.shell.jobs import job_of
from cuecard.shell.signatures import (
    COMPLAINT,
    MAX_LINE,
    cause_lines,
    error_lines,
    is_generic,
    is_harmless,
    plain,
    signature,
)

_END_CHARS = 3000
# A longer line with such a word is mostly data or help text that the command was asked to show.
_COMPLAINT_CHARS = 120
# More than this, from a command that shows a log or a record, is what it was asked to show.
_MESSAGE_LINES = 6
_FAILED = re.compile(
    r"(?im)\b[1-9]\d* (?:failed|failing|failures?|fail$|errors?)\b|^\W*fail [1-9]|^not ok\b"
    r"|^failed\b|^(?:--- |\()?(?-i:FAIL\b|fail\))|^node\.js v\d"
    r"|\b(?:exit(?:ed)?|rc|status)(?: code| status)?[ :=]+[1-9]\d*\s*$"
)
_UNITS = "(?:tests?|examples?|specs?|pass|passed|passing|runs)"
_RAN_SOME = re.compile(rf"(?im)\b[1-9]\d* {_UNITS}\b|\b(?:pass|passed|run):? +[1-9]|^ok\b.*\ds$")
_RAN_NONE = re.compile(
    rf"(?im)\bno {_UNITS}\b|\b0 {_UNITS}\b|\b(?:tests|pass|run):? +0\b"
    r"|^\W*\d+ (?:skipped|deselected)(?:, \d+ (?:skipped|deselected|warnings?))* in "
)
# A verdict on a test, which a runner gives only after it has run one.
_TEST_FAILED = re.compile(
    r"(?m)\b[1-9]\d* (?:failed|failing)\b|^\W*(?:--- FAIL|\(fail\)|not ok )|^FAILED \S+::"
)
_FAILURES_AFTER_LABEL = re.compile(r"(?i)\b(?:failures|errors|failed)[:=] *[1-9]")
_STILL_RUNNING = re.compile(r"(?i)running in (?:the )?background|process running with session")
_SUCCEEDED = re.compile(
    r"(?i)\b(?:pass|passed|passing|success\w*|finished|ok|done|fail 0|0 fail\w*|up to date)\b"
)
_STOPPED = re.compile(r"(?m)^\W*(?:\^C|KeyboardInterrupt|Terminated)|\] (?:Interrupt|Terminated)")
_OBJECTION = re.compile(
    r"(?i)\b(?:mismatch|conflict|unknown|unexpected|no such|not|please|first)\b"
)
_ALL_PASSED = re.compile(
    r"(?m)^[= ]*\d+ passed\b.* in \d|^test result: ok|^OK\b|^\W*(?:fail 0|0 fail)$|^PASS$"
    r"|\b0 failures\b|^\W*Tests:? +\d+ passed"
)
_ASIDE = re.compile(r"(?i)^\W*(?:npm |make\b|warn|note|hint|help|at |file \"|node\.js v|usage|\$ )")
_VAGUE_END = re.compile(r"(?i)(?:error|exception|failed)\W*$")
_PLACE = re.compile(r"\w\.\w+(?::| at line )\d")
_LABELLED = re.compile(r"[^\s:：]+(?: [^\s:：]+)? ?(?:: |：)\S")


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
    loses_status = script.loses_status or _hides_a_check(call.command)
    if call.outcome == "passed" and not loses_status:
        return _without_error(script, ending)
    if _STOPPED.search(ending[-400:]):
        return Judgement()
    errors = error_lines(output)
    if call.outcome == "failed" and not script.loses_status:
        found = _failure(errors, errors, ending)
        is_lint = any(job_of(action.command).purpose == "lint" for action in script.actions[-1:])
        return replace(found, error=_finding(output)) if is_lint and not found.error else found
    if call.outcome != "failed" and _is_quotation(script, output):
        return Judgement(call.outcome)
    errors = [line for line in errors if _is_from_the_work(line, call.command)]
    unexplained = _not_followed_by_a_pass(errors, ending)
    if unexplained or (loses_status and _ends_badly(ending, call.command)):
        return _failure(errors, unexplained, ending)
    is_blind = call.outcome == "unknown" and not (script.loses_status and ending.strip())
    if is_blind or call.outcome == "failed":
        return Judgement(ending=ending)
    return _without_error(script, ending)


def reports_success(ending: str) -> bool:
    """Return True if the text has a word such as "passed" or "done"."""
    return _SUCCEEDED.search(ending) is not None


def counts_tests(ending: str) -> bool:
    """Return True if the text says that one or more tests ran."""
    return _RAN_SOME.search(ending) is not None


def counts_failures(ending: str) -> bool:
    """Return True if the text sums up failed tests or checks."""
    return _FAILED.search(ending) is not None


def fails_tests(ending: str) -> bool:
    """Return True if the text says that tests ran, and that one of them failed."""
    is_counted = counts_failures(ending) or _FAILURES_AFTER_LABEL.search(ending)
    return bool(_TEST_FAILED.search(ending) or (is_counted and counts_tests(ending)))


def _without_error(script: Script, ending: str) -> Judgement:
    """Return a pass, unless the command is still running or was to run tests and ran none."""
    tests = any(job_of(action.command).purpose == "test" for action in script.actions)
    ran_none = tests and _RAN_NONE.search(ending) and not counts_tests(ending)
    is_open = ran_none or _STILL_RUNNING.search(ending[-400:])
    return Judgement("unknown" if is_open else "passed", ending=ending)


def _hides_a_check(command: str) -> bool:
    """Return True if the status of a test or a linter is lost to a later part of the command."""
    checked = False
    for each in read(command):
        if checked and each.joined_by in ("|", ";"):
            return True
        checked = checked or (not displays(each) and job_of(each).is_check)
    return False


def _is_quotation(script: Script, output: str) -> bool:
    """Return True for a log or a record that was fetched, whose errors are somebody else's."""
    only_looks = all(job_of(action.command).purpose == "look" for action in script.actions)
    return only_looks and output.strip().count("\n") >= _MESSAGE_LINES


def _is_from_the_work(line: str, command: str) -> bool:
    """Return False for what `echo` printed, and for the trouble of an `ls` beside the work."""
    speaker = line.partition(": ")[0]
    return not any(
        displays(each) and (each.program == speaker or line in each.words) for each in read(command)
    )


def _failure(errors: list[str], unexplained: list[str], ending: str) -> Judgement:
    return Judgement("failed", _cause(errors, ending), "\n".join(unexplained), ending)


def _not_followed_by_a_pass(errors: list[str], ending: str) -> list[str]:
    """Return the errors, less those that passing tests logged on purpose."""
    summary = _ALL_PASSED.search(ending, max(0, len(ending) - 200))
    if summary and not _FAILED.search(ending):
        return error_lines(ending[summary.end() :])
    return errors


def _ends_badly(ending: str, command: str) -> bool:
    """Return True if the output ends with a count of failures, an exit status or a complaint."""
    lines = ending.strip().splitlines()
    last_lines = lines[-4:] if len(lines) <= 2 * _MESSAGE_LINES else lines[-1:]
    complains = any(_complains(line) and _is_from_the_work(line, command) for line in last_lines)
    return (complains and not reports_success(ending[-200:])) or counts_failures(ending[-600:])


def _complains(line: str) -> bool:
    if len(line) > _COMPLAINT_CHARS or is_harmless(line.strip()):
        return False
    return bool(COMPLAINT.search(line)) and not _ASIDE.match(line) and "0 failed" not in line


def _cause(errors: list[str], ending: str) -> str:
    """Return the line that says why the command failed, or nothing if none is distinct."""
    for line in cause_lines(errors):
        if _is_distinct(line) and not _VAGUE_END.search(line):
            return line
    if not errors and counts_failures(ending) and counts_tests(ending):
        # What else the tests printed is their own logging.
        return ""
    lines = [line.strip()[:MAX_LINE] for line in ending.splitlines()[-30:]]
    is_short = len(lines) <= 2 * _MESSAGE_LINES
    lines = [
        line
        for line in lines
        if not (_ASIDE.match(line) or _FAILED.search(line) or is_harmless(line))
    ]
    complaints = (line for line in lines if COMPLAINT.search(line) or _OBJECTION.search(line))
    # A program that prints a line or two and fails has most likely printed the reason.
    last = reversed(lines) if len(ending.splitlines()) <= 3 else ()
    # In any language, a short message tends to begin with `label: reason`.
    reasons = [*complaints, *filter(_LABELLED.match, lines[:1] if is_short else []), *last]
    reasons = [line for line in reasons if COMPLAINT.search(line) or not _is_progress(line)]
    return next((line for line in reasons if _is_distinct(line) and not is_generic(line)), "")


def _finding(output: str) -> str:
    """Return the first thing that a linter says of a place in a file."""
    lines = [line.strip()[:MAX_LINE] for line in output[:_END_CHARS].splitlines()]
    for line, following in pairwise([*lines, ""]):
        is_placed = _PLACE.search(line) or (following.startswith("-->") and line)
        if is_placed and _is_distinct(line) and not (is_harmless(line) or _ASIDE.match(line)):
            return line
    return ""


def _is_progress(line: str) -> bool:
    return reports_success(line) and not _OBJECTION.search(line)


def _is_distinct(line: str) -> bool:
    return len(signature(line).split()) >= 2
