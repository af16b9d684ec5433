"""Picks the set-up commands that explain why an error went away."""

import os
import re
from collections.abc import Sequence

from cuecard.capture.actions import Action
from cuecard.capture.causes import Cause
from cuecard.capture.changes import targets_of
from cuecard.capture.jobs import Job, job_of
from cuecard.capture.risks import downloads
from cuecard.capture.setups import FILE_TOOLS, Kind, kind_of
from cuecard.wordlists import word_set

_COMMON = word_set(
    "error install run npm pip python make node file directory such not found the named module git"
    " cannot find could for and with bin usr lib tmp home dev src test tests add export cargo psql"
    " failed from set scripts exist does create command server package config json main app"
)
_CURES: dict[Cause, tuple[Kind, ...]] = {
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
_SCRIPTS_MAY_CURE = ("a missing file", "a missing dependency", "a missing database object")
_SPEAKS = {"python": r"no module named|importerror", "node": r"cannot find (?:module|package)"}


def cures_among(setups: Sequence[Action], failed: Action, error: str, cause: Cause) -> list[Action]:
    """With each cure comes the download that it uses, or the fix would hide where it is from."""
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
    kinds = [(a, kind) for a, kind in kinds if kind != "none" and _speaks(a, kind, error)]
    fitting = [a for a, kind in kinds if kind in _CURES[cause]]
    if cause == "an error":
        fitting = [action for action in fitting if _belongs_with(action, job)]
    named = [a for a, _ in kinds if is_named(a, error)]
    if named:
        return [a for a, _ in kinds if a in named or (a in fitting and _rests_on(a))]
    if not fitting and cause in _SCRIPTS_MAY_CURE:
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


def _rests_on(action: Action) -> bool:
    """Other set-up may need it: a new or activated environment, or a running service."""
    return "venv" in action.text or kind_of(action) == "service"


def _speaks(action: Action, kind: Kind, error: str) -> bool:
    """A Python module does not come from npm."""
    ecosystem = job_of(action.command).ecosystem
    spoken = [name for name, rule in _SPEAKS.items() if re.search(rule, error, re.I)]
    return kind != "install" or not (spoken and ecosystem) or ecosystem in spoken
