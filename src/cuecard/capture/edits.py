"""Notices changes to the code, after which a passing command proves nothing."""

import os
import re

from cuecard.capture.setups import FILE_TOOLS, WRITERS, copies_a_sample
from cuecard.cards.worktree import SKIPPED_FOLDERS
from cuecard.files import is_inside
from cuecard.shell import commands as shell
from cuecard.shell.actions import Action, is_log
from cuecard.shell.jobs import Job, job_of
from cuecard.wordlists import word_set

_GIT_EDITS = word_set(
    "apply am checkout switch restore reset revert stash pull merge rebase cherry-pick mv rm"
)
_WRITES = re.compile(r"write|\.save|\.dump|unlink|rename|open\(.*,\s*.[wa]")
_SOURCE = re.compile(r".*\.(?:py|[cm]?[jt]sx?|c|h|cc|cpp|rs|go|java|rb|sh|sql)$|.*Makefile$")
_PLACE = re.compile(r'File "([^"\n]+)", line|(?<![\w./-])([\w./-]+\.\w+):\d')
_MAX_PLACES = 30
_PROSE = re.compile(r"(?i).*\.(?:md|rst|adoc)$|(?:.*/)?(?:notes?|todo|readme|changelog)[\w.]*$")


def edited_by(action: Action, root: str, failed: Job) -> list[str]:
    """Return the project's files that it changes, or `*` when they cannot be told."""
    command, job = action.command, job_of(action.command)
    if job.tool == "git":
        is_new_branch = {"-b", "-c", "list"} & set(job.arguments)
        is_edit = _GIT_EDITS.intersection(job.task) and failed.tool != "git" and not is_new_branch
        return ["*"] if is_edit else []
    script = (command.stdin + " ".join(job.arguments))[:20_000] if not job.task else ""
    is_editor = job.tool in ("patch", "ed") or (job.task == ("pkg",) and "set" in job.arguments)
    if is_editor or (job.tool in ("python", "node") and _WRITES.search(script)):
        return ["*"]
    if copies_a_sample(command):
        return []
    paths = [shell.absolute(path, action.folder) for path in shell.written_by(command)]
    if command.program in FILE_TOOLS or command.program not in WRITERS:
        # Moving data about is set-up, and so is a generator's output.
        is_editor = command.program in (*FILE_TOOLS, "sed", "perl", "apply_patch")
        paths = [
            p
            for p in paths
            if is_editor and (_SOURCE.match(p) or command.program not in FILE_TOOLS)
        ]
    return [path for path in paths if is_code(path, root)]


def changed_on_disk(output: str, folder: str, root: str, since: float) -> set[str]:
    """The source files that `output` points into and that changed later, by whatever means."""
    places = [shell.absolute(a or b, folder) for a, b in _PLACE.findall(output)[-_MAX_PLACES:]]
    return {
        path
        for path in places
        if is_inside(path, root) and _SOURCE.match(path)
        if SKIPPED_FOLDERS.isdisjoint(path.removeprefix(root).split(os.sep))
        if _modified_at(path) > since
    }


def _modified_at(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except (OSError, ValueError):
        return 0


def is_code(path: str, root: str) -> bool:
    """Whether a change to this file could have turned a command green."""
    inside = is_inside(path, root) or not path.startswith("/tmp/")
    name = os.path.basename(path)
    return inside and not _PROSE.match(path) and (bool(_SOURCE.match(path)) or not is_log(name))
