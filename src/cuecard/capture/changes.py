"""Compares a command that failed with a later one: is it the same job, and what was changed?"""

import os
import re
from dataclasses import dataclass, replace
from itertools import product
from string import digits
from typing import Literal

from cuecard.capture.forms import Parts, is_configuration, parts_of
from cuecard.capture.options import is_typo, weakens
from cuecard.capture.setups import is_chore, language_of, shared_names
from cuecard.capture.steps import Step, has_word
from cuecard.files import is_inside
from cuecard.shell.actions import Action
from cuecard.shell.commands import Command
from cuecard.shell.jobs import Job, job_of
from cuecard.shell.signatures import missing_file
from cuecard.shell.wrappers import program_name

Support = Literal["explained", "unexplained", "doubtful"]
"""Whether the error accounts for a change. A doubtful one may also do less than was asked."""

_REJECTS_AN_OPTION = re.compile(r"(?i)unknown|unrecognized|unexpected|invalid|illegal|no such")
_FILE_NAME = re.compile(r"\S*[\w-]\.[a-z]\w{0,4}")


@dataclass(frozen=True, slots=True)
class Change:
    kind: Literal["same", "changed", "typo", "less", "unrelated"]
    marks: tuple[str, ...] = ()
    """Each difference by a name that recurs, such as `set TZ=utc` or `with uv run`."""
    way: tuple[str, ...] = ()
    """The marks that mattered."""
    support: Support = "explained"
    is_other_tool: bool = False


def compare(failed: Action, later: Action, step: Step) -> Change:
    """Return how `later` differs from `failed`, whose error is that of `step`."""
    old, new = _aligned(failed.command, later.command)
    is_opaque = failed.command.stdin != later.command.stdin or later.command.effect == "remote"
    if is_opaque and failed.command != later.command:
        return Change("unrelated")
    if new.job.purpose != old.job.purpose and new.job.purpose in ("look", "format"):
        return Change("unrelated")
    is_other_tool = _identity(old.job) != _identity(new.job)
    if _mends_a_typo(failed.command, later.command, is_other_tool):
        return Change("typo")
    if is_other_tool and not _does_the_same(old.job, new.job, step):
        return Change("unrelated")
    scope = _scope(old, new, step, is_other_tool)
    if scope in ("less", "unrelated"):
        return Change(scope)
    found = _differences(old, new, step, is_other_tool)
    if failed.folder != later.folder:
        found.insert(0, _move(failed.folder, later.folder, step))
    if not found and _is_requoted(failed, later, step):
        found = [("quoted", "explained")]
    found = found or _missing_limits(failed.command, later.command, step)
    verdicts = [verdict for _, verdict in found]
    if "unrelated" in verdicts or "less" in verdicts:
        return Change("unrelated" if "unrelated" in verdicts else "less")
    marks = tuple(mark for mark, verdict in found if verdict != "same")
    if not marks:
        return Change("same")
    if way := tuple(mark for mark, verdict in found if verdict == "explained"):
        # Options that come with another launcher or a variable are the agent's taste.
        way = tuple(mark for mark in way if not mark.startswith("option ")) or way
        return Change("changed", marks, way, scope, is_other_tool)
    support: Support = "doubtful" if "doubtful" in verdicts else "unexplained"
    return Change("changed", marks, marks, support, is_other_tool)


def variable_mark(name: str, value: str) -> str:
    """Return one mark for `LANG=C.UTF-8` and `LANG=c.utf8`, and for a path in any worktree."""
    value = os.path.basename(value.split(":")[0].rstrip("/")) if "/" in value else value
    return f"set {name}={re.sub(r'[-_]', '', value.lower())}"


def _aligned(failed: Command, later: Command) -> tuple[Parts, Parts]:
    """Take both apart. A program that stands before the other's whole job is a wrapper."""
    if failed.program != later.program:
        for outer, inner in ((failed, later), (later, failed)):
            names = [program_name(word) for word in outer.words[:8]]
            if inner.program not in names[1:]:
                continue
            at = names.index(inner.program, 1)
            seen_through = replace(outer, layers=(*outer.layers, outer.words[at:]))
            # `pip install pytest` does not run pytest.
            wrapper, job = replace(outer, layers=(outer.words[:at],)), job_of(inner)
            is_work = job_of(wrapper).purpose not in ("", "test", "lint") or is_chore(wrapper)
            if not is_work and job_of(seen_through).task == job.task and (job.task or job.purpose):
                pair = (seen_through, later) if outer is failed else (failed, seen_through)
                return parts_of(pair[0]), parts_of(pair[1])
    return parts_of(failed), parts_of(later)


def _identity(job: Job) -> tuple[str, ...]:
    """Return the same for `python a/b.py`, `python -m a.b` and `./b.py`."""
    task = job.task[1:] if job.task[:1] == ("run",) and job.task[1:] else job.task
    words = [job.tool, *task]
    if job.task and re.search(r"\.\w+$|/", job.task[0]) and job.purpose != "install":
        words = words[1:]
    name = re.sub(r"\.(?:py|[cm]?[jt]s|rb|sh)$", "", os.path.basename(words[0]))
    return name.rpartition(".")[2], *words[1:]


def _does_the_same(old: Job, new: Job, step: Step) -> bool:
    """Return True if another tool or task may stand in for the one that failed."""
    if old.purpose != new.purpose or old.purpose == "look":
        return False
    if old.purpose in ("", "prepare"):
        # As in `docker compose up`, where there is no `docker-compose`.
        is_same_task = bool(old.task) and old.task[-1:] == new.task[-1:]
        return is_same_task and old.tool != new.tool and step.lacks(old.tool)
    if len({language_of(old), language_of(new)} - {""}) > 1 or step.failed_tests:
        return False
    is_other_task = old.tool == new.tool and all(
        word.isascii() and "." not in word for word in old.task
    )
    return step.blames(old) or old.purpose == "install" or not (is_other_task and old.task)


def _scope(
    old: Parts, new: Parts, step: Step, is_other_tool: bool
) -> Literal["explained", "unexplained", "less", "unrelated"]:
    """Return whether the later command works on what the failed one did."""
    before, after = set(old.targets) - {"."}, set(new.targets) - {"."}
    if old.job.is_check:
        if before <= after and (before or not after):
            return "explained"
        if is_other_tool:
            # Runners name one test differently: `tests/a/test_b.py` is `a.test_b`.
            is_same_test = bool(shared_names(" ".join(before), " ".join(after)))
            if is_same_test or not after or (not before and step.blames(old.job)):
                return "explained"
            return "unexplained" if step.blames(old.job) else "less"
        # Any test shows that a runner which was not there at all now is.
        if step.blames(old.job):
            return "explained"
        covered = all(any(_covers(wide, target) for wide in after) for target in before)
        return "explained" if not after or (before and covered) else "less"
    given = " ".join(new.job.arguments).lower()
    if old.job.purpose == "install":
        names = (re.split(r"(?<=.)[=<>@~]", target.lower())[0] for target in before)
        is_kept = all(name in given for name in names) and (bool(before) or not after)
        return "explained" if is_kept else "unrelated"
    if old.job.purpose == "build" and after and not before:
        return "less"
    is_kept = all(has_word(given, os.path.basename(target).lower()) for target in before)
    return "explained" if is_kept and (before <= after or step.cause == "absent") else "unrelated"


def _covers(wide: str, target: str) -> bool:
    wide = wide.removesuffix("...").rstrip("/")
    is_moved = f"/{wide}".endswith(f"/{target}") or f"/{target}".endswith(f"/{wide}")
    return not wide or is_moved or target.startswith((f"{wide}/", f"{wide}::", f"{wide}."))


Verdict = Support | Literal["same", "less", "unrelated"]


def _differences(
    old: Parts, new: Parts, step: Step, is_other_tool: bool
) -> list[tuple[str, Verdict]]:
    found: list[tuple[str, Verdict]] = []
    # How a test is launched does not change what it asserts.
    launch: Verdict = "same" if step.cause in ("assertion", "transient") else "explained"
    if is_other_tool:
        is_plain = step.cause == "absent" or step.blames(old.job) or old.job.purpose == "install"
        name = " ".join(_identity(new.job))
        found.append((f"as {name}", launch if is_plain or step.cause else "unexplained"))
    elif old.job.wrappers != new.job.wrappers:
        mark = "with {}" if new.job.wrappers else "without {}"
        found.append((mark.format(" ".join((new.job.wrappers or old.job.wrappers)[:3])), launch))
        found += [
            ("", "less")
            for word in _added(old.job.wrappers, new.job.wrappers)
            if word[0] == "-" and weakens(word, "", replace(new.job, purpose=""))
        ]
    elif old.job.head[0] != new.job.head[0]:
        path = "/".join(new.job.head[0].split("/")[-3:])
        found.append(
            (f"by {path}", launch if step.cause or step.blames(old.job) else "unexplained")
        )
    for name, value in new.variables.items() - old.variables.items():
        found.append((variable_mark(name, value), judge_variable(name, value, new.job, step)))
    for name in old.variables.keys() - new.variables.keys():
        found.append((f"unset {name}", "less" if not is_other_tool else "same"))
    for name, value in new.options.items() - old.options.items():
        found.append((f"option {name} {value}".strip(), _judge_option(name, old, new, step)))
    for name in () if is_other_tool else old.options.keys() - new.options.keys():
        found.append((f"without {name}", _judge_removal(name, old, bool(found), step)))
    if not (found or old.job.is_check) and set(old.targets) != set(new.targets):
        added = " ".join(sorted(_added(old.targets, new.targets)))
        is_plain = step.cause == "absent" or old.job.purpose == "install" or step.mentions(added)
        is_moved = {*map(os.path.basename, old.targets)} == {*map(os.path.basename, new.targets)}
        found += [] if is_moved else [(f"on {added}", "explained" if is_plain else "unrelated")]
    return sorted(found)


def judge_variable(name: str, value: str, job: Job, step: Step) -> Verdict:
    """Return what setting a variable does for the error of `step`."""
    if not value or weakens(name, value, job):
        return "less"
    if has_word(step.error, name):
        return "explained"
    # A switch such as `FAST=1` may only skip the test.
    is_switch = value.lower() in ("1", "true", "on", "yes") and "SEED" not in name
    if is_switch and step.cause == "assertion":
        return "doubtful"
    return (
        "unexplained" if step.cause == "transient" and "PROXY" not in name.upper() else "explained"
    )


def _judge_option(name: str, old: Parts, new: Parts, step: Step) -> Verdict:
    """Trust a new option only if the output points to it, or it supplies what was absent."""
    value, was = new.options[name], old.options.get(name)
    if was and not new.job.is_check:
        # Another query, branch or input file is other work.
        is_other_work = " " in was or _FILE_NAME.fullmatch(was) or new.job.tool == "git"
        is_rejected = step.mentions(was) or step.mentions(name)
        if is_other_work or not is_rejected:
            return "unrelated"
        # The new value may be another target, which only a second session can rule out.
        is_replaced = step.mentions(name) or step.mentions(value) or step.cause == "absent"
        return "explained" if is_replaced or was.isdecimal() else "unexplained"
    # `-k test_sum` says to one runner what `::test_sum` said to another.
    if value and any(target.endswith(f"::{value}") for target in old.targets):
        return "same"
    if weakens(name, value, new.job) or (name[0] == "+" and new.job.tool == "git"):
        return "less"
    if len(name) == 2 and (not value or value in old.targets):
        return "doubtful"
    is_named = (len(name) > 2 and step.mentions(name)) or (
        not step.failed_tests
        and (step.mentions(value) or shared_names(name.removeprefix("-D"), step.error, least=2))
    )
    is_setting = is_configuration(value) or is_configuration(name)
    is_safe = not new.job.is_check or step.blames(old.job) or is_setting
    supplies = step.cause == "absent" and is_safe and (value or name.startswith("-D"))
    supplies = supplies or (
        is_configuration(value) and not step.failed_tests and step.cause != "transient"
    )
    return "explained" if is_named or supplies else "doubtful"


def _judge_removal(name: str, old: Parts, has_other_changes: bool, step: Step) -> Verdict:
    """Dropping an option gives up what it asked for, unless the tool does not know it."""
    if _REJECTS_AN_OPTION.search(step.error) and has_word(step.error, name):
        return "explained"
    if weakens(name, old.options[name], old.job) or is_configuration(old.options[name]):
        return "same"
    # Its value may have been the very thing to work on, such as a query or a folder.
    if old.options[name].strip(digits) and not old.job.is_check:
        return "unrelated"
    return "less" if step.mentions(name) or not has_other_changes else "doubtful"


def _move(start: str, end: str, step: Step) -> tuple[str, Verdict]:
    """Another folder mends a project file that was not found. Otherwise it is other work."""
    is_lost = step.cause == "absent" and not step.failed_tests
    is_related = is_inside(end, start) or is_inside(start, end)
    names_a_file = missing_file(step.error) or re.search(r"(?i)file|directory|script", step.error)
    mark = f"in {os.path.basename(end) if is_inside(end, start) else '..'}"
    if not (is_lost and is_related):
        return mark, "unrelated"
    return mark, "explained" if names_a_file else "doubtful"


def _missing_limits(failed: Command, later: Command, step: Step) -> list[tuple[str, Verdict]]:
    """Dropping `timeout` or `nice` changes nothing, unless it is what the machine lacks."""
    dropped = {layer[0] for layer in failed.layers} - {layer[0] for layer in later.layers}
    return [(f"without {name}", "explained") for name in dropped if step.lacks(name)]


def _is_requoted(failed: Action, later: Action, step: Step) -> bool:
    """Return True if a word that the error names is now quoted, and so reaches the program."""
    if "(" in step.refused_word:
        return step.refused_word in later.command.words
    return any(
        re.search(r"[][*?(){}!]", word) and word in step.error and word in failed.text.split()
        for word in later.command.words
        if word not in later.text.split()
    )


def _mends_a_typo(failed: Command, later: Command, is_other_tool: bool) -> bool:
    before, after = (*failed.env, *failed.words), (*later.env, *later.words)
    added, removed = _added(before, after), _added(after, before)
    if is_other_tool and not len(added) == len(removed) == 1:
        return False
    # `npm` after `pnpm`, or `g++` after `gcc`, is another tool for the job.
    purposes = job_of(failed).purpose, job_of(later).purpose
    if (
        failed.program != later.program
        and purposes[0] == purposes[1] != ""
        and len(failed.words) > 1
    ):
        return sorted(failed.program) == sorted(later.program)
    return any(is_typo(typed, meant) for typed, meant in product(removed[:8], added[:8]))


def _added(before: tuple[str, ...], after: tuple[str, ...]) -> list[str]:
    return [word for word in after if word not in before]
