"""Compares a command that failed with a later one: the same, a changed form, or something else."""

import os
import re
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Literal

from cuecard.capture.causes import Cause
from cuecard.capture.jobs import Job, job_of, name_words, only_looks
from cuecard.capture.weakening_options import does_less, is_cosmetic, is_typo
from cuecard.shell.actions import Action
from cuecard.shell.wrappers import program_name
from cuecard.wordlists import word_set

_NEUTRAL_WRAPPERS = word_set(
    "time timeout nice nohup stdbuf command exec env rtk snip chronic unbuffer"
)
_SWITCHES = word_set("-v -vv -q -qq -x -s -- -U -y -e --verbose --quiet --release --test --upgrade")
_PLAIN_TOOLS = word_set("rm rmdir mkdir cp mv ln chmod touch kill curl wget ping nc unzip")
_SETTINGS = re.compile(r"-[cCopWnjIL]$|--(?:.*(?:config|dir|path|root|file|features|prefix|mode))")
_TAKES_A_PROGRAM = re.compile(r"-\w{0,3}[ce]|-[fm]|--command|--eval|--file")
_OF_PLACE: tuple[Cause, ...] = ("a missing task", "a missing file", "a missing dependency")
_OF_CODE: tuple[Cause, ...] = ("a failed assertion", "an error in the code")


@dataclass(frozen=True, slots=True)
class Change:
    kind: Literal["same", "changed", "typo", "less", "unrelated"]
    added: tuple[str, ...] = ()


def compare(failed: Action, later: Action, cause: Cause, error: str) -> Change:
    old, new = job_of(failed.command), job_of(later.command)
    before, after = words_of(failed), words_of(later)
    added = [word for word in after if word not in before]
    removed = [word for word in before if word not in after]
    moved = failed.folder != later.folder
    if failed.command.stdin != later.command.stdin or (moved and cause not in _OF_PLACE):
        return Change("unrelated")
    if before == after or (moved and _names(before) == _names(after)):
        return Change("changed" if moved else "same")
    is_other_tool = old.tool == new.tool and failed.command.program != later.command.program
    is_same_job = _is_same_job(old, new, cause) and not (is_other_tool and only_looks(old))
    is_close = is_same_job or len(added) == len(removed) == 1
    # `npm test` after `jest` mends no typo: a program is only mistyped for another program.
    programs = failed.command.words[:1] + later.command.words[:1]
    if is_close and not is_other_tool and _mends_a_typo(added, removed, programs):
        return Change("typo")
    if not is_same_job:
        return Change("unrelated")
    if does_less(new, added, removed) or _narrows(old, new):
        return Change("less")
    if not _keeps_its_targets(old, new) or _asks_for_another(old, new, cause, error):
        return Change("unrelated")
    if not moved and _is_no_change(failed, later, cause, added, removed):
        return Change("same")
    # Only dropping an option or a variable gives up what it asked for.
    if not (added or moved):
        return Change("less")
    return Change("changed", tuple(added))


def words_of(action: Action) -> list[str]:
    """The words that matter to what it does."""
    command = action.command
    layers = [
        layer
        for layer in command.layers
        if program_name(layer[0]) not in _NEUTRAL_WRAPPERS or layer[:2] == ("env", "-u")
    ]
    outermost = layers[0] if layers else ()
    words = [*command.env, *(word for word in outermost if word not in command.env)]
    if layers and layers[-1][-1] != outermost[-1]:
        words += layers[-1]
    values = {b for a, b in pairwise(words) if a in ("--tb", "--color")}
    return [word for word in words if not is_cosmetic(word) and word not in values]


def targets_of(job: Job) -> list[str]:
    """Arguments that name what is worked on, and are not an option's value."""
    found = []
    for before, word in zip(("--", *job.arguments), job.arguments, strict=False):
        is_value = before.startswith("-") and before not in _SWITCHES and "=" not in before
        is_cluster = re.fullmatch(r"-[a-zA-Z]{2,}", before)
        if is_cluster or job.tool in _PLAIN_TOOLS:
            is_value = False
        if job.purpose == "test" and not _SETTINGS.match(before):
            is_value = is_value and not re.search(r"test|spec|::", word)
        if job.tool == "cc":
            is_value = before in ("-o", "-I", "-L", "-l", "-D", "-include", "-isystem", "-x")
        is_setting = re.match(r"[-+]|\w+=(?!=)|\$\(|`", word)
        if not (is_value or is_setting):
            found.append(os.path.normpath(word))
    return found


def _names(words: list[str]) -> list[str]:
    return [os.path.basename(word) for word in words]


def _is_no_change(
    failed: Action, later: Action, cause: Cause, added: list[str], removed: list[str]
) -> bool:
    old, new = job_of(failed.command), job_of(later.command)
    if old.purpose != "test" or (old.tool, old.task) != (new.tool, new.task):
        return False
    # How a test is launched does not change what it asserts, and nor does running more tests.
    own = {*old.arguments, *new.arguments, *failed.command.env, *later.command.env}
    changed = [w for w in (*added, *removed) if w in own or cause != "a failed assertion"]
    targets = {*targets_of(old), *targets_of(new)}
    is_wider = not added and does_less(old, removed, [])
    return is_wider or all(os.path.normpath(word) in targets for word in changed)


def _mends_a_typo(added: list[str], removed: list[str], programs: tuple[str, ...]) -> bool:
    pairs = product(removed[:8], added[:8])
    return any(is_typo(a, b) for a, b in pairs if (a in programs) == (b in programs))


def _asks_for_another(old: Job, new: Job, cause: Cause, error: str) -> bool:
    """An option got another value, and nothing shows that the old one was at fault."""
    if old.tool != new.tool:
        return False
    values = [
        word
        for option, word in pairwise(old.arguments)
        if option.startswith("-") and not word.startswith("-") and word not in new.arguments
        if option not in ("-m", "-j", "-n", "--tb", "--color")
    ]
    if old.purpose in ("install", "test"):
        values = [word for word in values if os.path.normpath(word) not in targets_of(old)]
    # Another branch or another input file is other work.
    is_other_work = old.tool == "git" or cause == "a missing file"
    return any(is_other_work or word.lower() not in error.lower() for word in values)


def _is_same_job(old: Job, new: Job, cause: Cause) -> bool:
    if old.tool == new.tool and _module(old.task) == _module(new.task):
        return True
    # `python app/main.py` and `python -m app.main`, or `python run.py` and `./run.py`.
    scripts = {_module(job.task or job.tool).rpartition(".")[2] for job in (old, new)}
    if len(scripts) == 1 and old.tool != new.tool and not (old.task and new.task):
        return True
    if cause in _OF_CODE or not old.purpose or old.purpose != new.purpose:
        return False
    if old.tool == new.tool and old.purpose != "install":
        return cause == "a missing task"
    selects = old.tool != new.tool and {"unit", "fast", "quick", "smoke"} & set(
        name_words(new.task)
    )
    if selects and cause != "a missing task":
        return False
    if not old.ecosystem and (cause, old.purpose) == ("a missing dependency", "test"):
        return True
    return cause == "a missing task" or old.ecosystem == new.ecosystem or not new.ecosystem


def _module(script: str) -> str:
    return os.path.normpath(script).removesuffix(".py").replace("/", ".")


def _narrows(old: Job, new: Job) -> bool:
    if new.purpose not in ("test", "lint"):
        return False
    before, after = (set(targets_of(job)) - {".", "discover", "run"} for job in (old, new))
    if old.tool == new.tool == "python":
        before, after = before - {"test"}, after - {"test"}
    if old.tool != new.tool and not before:
        return any("::" in target or "." in os.path.basename(target) for target in after)
    covered = all(any(f"{b}/".startswith((f"{a}/", f"{a}::")) for a in after) for b in before)
    return bool(after) and not (before and covered)


def _keeps_its_targets(old: Job, new: Job) -> bool:
    if new.purpose in ("test", "lint") or (old.tool != new.tool and new.purpose == "build"):
        return True
    before, given = targets_of(old), {os.path.normpath(word) for word in new.arguments}
    if new.purpose == "install":
        # In `pip install --user x`, the package only looks like the new option's value.
        after = {*targets_of(new), *given.intersection(before)}
        names = [re.split(r"(?<=.)[=<>@~\[]", target.lower())[0] for target in before]
        kept = all(any(name in target.lower() for target in after) for name in names)
        has_extras = ["[" in " ".join(job.arguments) for job in (old, new)]
        return kept and bool(before) == bool(after) and has_extras != [True, False]
    if old.tool == new.tool and not _programs(old) <= _programs(new):
        return False
    if old.tool in ("psql", "mysql") and _programs(old):
        return True
    return given.issuperset(before)


def _programs(job: Job) -> set[str]:
    """The query or script that it is given."""
    if job.tool == "cc":
        return set()
    return {
        value
        for option, value in pairwise(job.arguments)
        if _TAKES_A_PROGRAM.fullmatch(option) and (job.tool, option) != ("git", "-m")
    }
