"""Picks the set-up commands that explain why an error went away."""

import os
import re
from collections.abc import Sequence

from cuecard.capture.causes import Cause
from cuecard.capture.changes import targets_of
from cuecard.capture.jobs import Job, job_of
from cuecard.capture.risks import downloads
from cuecard.capture.setups import FILE_TOOLS, Kind, kind_of
from cuecard.shell.actions import Action
from cuecard.wordlists import word_set

_COMMON = word_set(
    "error install run npm pip python make node file directory such not found the named module git"
    " cannot find could for and with bin usr lib tmp home dev src test tests add export cargo psql"
    " failed from set scripts exist does create command server package config json main app"
)
_KINDS_THAT_FIX: dict[Cause, tuple[Kind, ...]] = {
    "a missing task": ("install", "generate"),
    "a missing dependency": ("install", "setting", "generate", "build"),
    "a refused connection": ("service", "setting"),
    "a missing database object": ("schema", "setting", "generate"),
    "a missing setting": ("setting",),
    "a lock or a permission": ("service",),
    "a missing file": ("generate", "build", "install", "schema", "setting"),
    "a failed assertion": ("generate", "schema", "setting"),
    "an error in the code": ("generate",),
    "an error": ("install", "service", "schema", "generate", "build", "setting"),
}
_SCRIPTS_MAY_FIX = ("a missing file", "a missing dependency", "a missing database object")
_ECOSYSTEM_ERRORS = {
    "python": r"no module named|importerror",
    "node": r"cannot find (?:module|package)",
}


def commands_that_fixed(
    setups: Sequence[Action], failed: Action, error: str, cause: Cause
) -> list[Action]:
    """Return the set-up commands that explain why the error went away.

    A download that one of them uses comes with it, or the fix would hide where it is from.
    """
    cures = _likeliest(setups, failed, error, cause)
    used = {name for cure in cures for name in _files(cure)}
    return [a for a in setups if a in cures or (downloads(a.command) and used & _files(a))]


def _files(action: Action) -> set[str]:
    command = action.command
    paths = (*command.words[:1], *command.operands, *command.writes)
    return {os.path.basename(path.rstrip("/")).removesuffix(".git") for path in paths}


def _likeliest(setups: Sequence[Action], failed: Action, error: str, cause: Cause) -> list[Action]:
    """Those that the error names, or else those of a kind that mends such an error."""
    if cause == "a passing fault":
        return []
    job = job_of(failed.command)
    kinds = [(action, kind_of(action)) for action in setups]
    if job.tool == "git":
        wanted = ("git", "files", "setting")
        return [a for a, kind in kinds if kind == "git" or (kind in wanted and is_named(a, error))]
    kinds = [
        (a, kind) for a, kind in kinds if kind != "none" and _is_same_ecosystem(a, kind, error)
    ]
    fitting = [a for a, kind in kinds if kind in _KINDS_THAT_FIX[cause]]
    if cause == "an error":
        fitting = [action for action in fitting if _belongs_with(action, job)]
    named = [a for a, _ in kinds if is_named(a, error)]
    if named:
        return [a for a, _ in kinds if a in named or (a in fitting and _is_prerequisite(a))]
    if not fitting and cause in _SCRIPTS_MAY_FIX:
        return [a for a, kind in kinds if kind == "script"][-1:]
    return fitting


def is_named(action: Action, error: str) -> bool:
    """Whether the command and the error name the same thing, as `pyyaml` and `yaml` do."""
    paths = action.command.operands if action.command.program in FILE_TOOLS else []
    if any(re.search(rf"(?<![\w-]){re.escape(path.strip('./'))}[/'\":]", error) for path in paths):
        return True
    said = _names(" ".join(re.sub(r"^\W*/\S*/(?=\S+/\S)", "", word) for word in error.split()))
    words = (*action.command.env, *action.command.words, *action.command.writes)
    own = _names(" ".join(re.sub(r"/\S*/(?=\S)", " ", word) for word in words))
    return any(a == b or (len(a) > 3 and a in b and len(b) < 3 * len(a)) for a in said for b in own)


def _names(text: str) -> set[str]:
    return set(re.findall(r"[a-z][a-z\d]{2,}", text.lower())) - _COMMON


def _belongs_with(action: Action, failed: Job) -> bool:
    """An error of unknown cause may have gone by itself, so any install will not do as its cure."""
    job, kind = job_of(action.command), kind_of(action)
    if kind == "install":
        names_a_package = job.purpose == "install" and any(t != "." for t in targets_of(job))
        return not names_a_package and len({job.ecosystem, failed.ecosystem} - {""}) < 2
    return kind != "build" or failed.purpose != "test" or job.tool == failed.tool


def _is_prerequisite(action: Action) -> bool:
    """Return True for what other set-up may need: an environment, or a running service."""
    return "venv" in action.text or kind_of(action) == "service"


def _is_same_ecosystem(action: Action, kind: Kind, error: str) -> bool:
    """Return False for an install in another ecosystem than the error's.

    An example is npm for a Python import.
    """
    ecosystem = job_of(action.command).ecosystem
    named = [name for name, rule in _ECOSYSTEM_ERRORS.items() if re.search(rule, error, re.I)]
    return kind != "install" or not (named and ecosystem) or ecosystem in named
