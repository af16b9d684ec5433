"""Asks git what has changed in a worktree and is not committed."""

import os

from cuecard.projects.programs import output_of
from cuecard.schema.projects import Workspace

_TIMEOUT_S = 1.0
_MOST_FILES = 5000
_STATUS = ["git", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]


def uncommitted_files(workspace: Workspace) -> dict[str, float] | None:
    """Return each changed file's relative path and time of change, or None if git cannot say."""
    command = [*_STATUS, "--ignore-submodules=dirty"]
    output = output_of(command, workspace.root, _TIMEOUT_S) if workspace.git_dir else None
    if output is None or output.count("\0") > _MOST_FILES:
        return None
    paths = [os.path.normpath(entry[3:]) for entry in output.split("\0") if entry]
    return {path: _changed_at(workspace.root, path) for path in paths}


def _changed_at(root: str, path: str) -> float:
    """Return when a file was written or moved. For a deleted one, its folder has to tell."""
    while True:
        try:
            status = os.lstat(os.path.join(root, path))
            return max(status.st_mtime, status.st_ctime)
        except OSError:
            if not path:
                return 0
            path = os.path.dirname(path)
