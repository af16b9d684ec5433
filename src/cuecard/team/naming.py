"""How clones of one repository find the same shelf on the server."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from cuecard.errors import InvalidError
from cuecard.projects.programs import output_of
from cuecard.schema.projects import Workspace

_GIT_TIMEOUT_S = 10
_PROJECT = "project:"
_BY_COMMIT = f"{_PROJECT}commit "


@dataclass(frozen=True, slots=True)
class SharedShelf:
    name: str
    first_commit: str | None = None


def shown(name: str) -> str:
    return name.partition(":")[2]


def named(project: str) -> SharedShelf:
    return SharedShelf(_PROJECT + project)


def of_repository(workspace: Workspace, origin: str | None) -> SharedShelf:
    """Named by its normalised origin; without one, by its first commit."""
    commit = first_commit(workspace)
    if origin:
        return SharedShelf(_PROJECT + origin, commit)
    if commit:
        return SharedShelf(_BY_COMMIT + commit, commit)
    raise InvalidError(
        "This project has no origin and no commit, so teammates could not find it."
        " Give it a name with --project NAME."
    )


def find(ours: SharedShelf, shelves: Sequence[SharedShelf]) -> SharedShelf | None:
    """Forks and copies of a template share a first commit, so two hosted origins never match."""
    if same := next((shelf for shelf in shelves if shelf.name == ours.name), None):
        return same
    relatives = [
        shelf
        for shelf in shelves
        if ours.first_commit
        and shelf.first_commit == ours.first_commit
        and not (_is_hosted(shelf) and _is_hosted(ours))
    ]
    return relatives[0] if len(relatives) == 1 else None


def _is_hosted(shelf: SharedShelf) -> bool:
    return not (shelf.name.startswith(_BY_COMMIT) or os.path.isabs(shown(shelf.name)))


def first_commit(workspace: Workspace) -> str | None:
    # The oldest commit of a shallow clone is not the repository's first.
    if not workspace.git_dir or os.path.exists(os.path.join(workspace.common_dir, "shallow")):
        return None
    command = ["git", "rev-list", "--max-parents=0", "--first-parent", "HEAD"]
    return (output_of(command, workspace.root, _GIT_TIMEOUT_S) or "").strip() or None
