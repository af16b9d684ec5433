"""Asks git what has changed in a worktree and is not committed."""

import os
from collections.abc import Iterable

from cuecard.projects.git import find_checkout
from cuecard.projects.programs import output_of
from cuecard.schema.projects import Workspace

_TIMEOUT_S = 1.0
_MOST_FILES = 5000
_MOST_CHECKOUTS = 2
_STATUS = ["git", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]


class Changes:
    """The uncommitted files around one worktree. Git is asked once for each checkout."""

    def __init__(self, workspace: Workspace) -> None:
        self._root = workspace.root
        self._is_checkout = bool(workspace.git_dir)
        self._known: dict[str, dict[str, float] | None] = {}

    def around(self, edited: Iterable[str]) -> dict[str, float] | None:
        """Return each changed file's path and time of change, or None if git cannot say.

        Besides the worktree, it looks in the other checkouts that hold the last `edited` files,
        such as a submodule. All paths are relative to the worktree.
        """
        folders = {os.path.dirname(os.path.join(self._root, file)): None for file in edited}
        found = [find_checkout(os.path.normpath(folder), self._root) for folder in folders]
        others = {each.root: None for each in found if each and each.root != self._root}
        if not (self._is_checkout or (found and all(found))):
            return None
        changed: dict[str, float] = {}
        for root in [self._root] * self._is_checkout + list(others)[-_MOST_CHECKOUTS:]:
            if root not in self._known:
                self._known[root] = _uncommitted(root)
            if (files := self._known[root]) is None:
                return None
            base = os.path.relpath(root, self._root)
            changed |= {os.path.normpath(os.path.join(base, f)): at for f, at in files.items()}
        return changed


def _uncommitted(root: str) -> dict[str, float] | None:
    output = output_of([*_STATUS, "--ignore-submodules=dirty"], root, _TIMEOUT_S)
    if output is None or output.count("\0") > _MOST_FILES:
        return None
    # Only a checkout within this one is listed as a folder.
    paths = [entry[3:] for entry in output.split("\0") if entry and not entry.endswith("/")]
    return {path: _changed_at(root, os.path.normpath(path)) for path in paths}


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
