"""Splits a call among the checkouts that it concerns, so that each is matched from its own root."""

import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from cuecard.files import is_inside
from cuecard.schema.cards import USER_SHELF, project_shelf
from cuecard.schema.projects import Workspace
from cuecard.shell import commands as shell


@dataclass(frozen=True, slots=True)
class Part:
    """The part of a call that one checkout's cards are matched against."""

    shelves: tuple[str, str]
    root: str
    command: str


def shelves_of(workspace: Workspace) -> tuple[str, ...]:
    """Return the shelves of a workspace, its superprojects, what its call touches, and the user."""
    checkouts = (workspace, *workspace.above, *workspace.touched)
    return (*dict.fromkeys(project_shelf(each.project) for each in checkouts), USER_SHELF)


def parts_of(workspace: Workspace, command: str) -> Iterator[Part]:
    """Yield the whole call for the session's own projects, and for others what concerns them."""
    for own in (workspace, *workspace.above):
        yield Part((project_shelf(own.project), USER_SHELF), own.root, command)
    for other in workspace.touched:
        shelves = project_shelf(other.project), USER_SHELF
        yield Part(shelves, other.root, _commands_in(other.root, command, workspace.cwd))


def _commands_in(root: str, text: str, cwd: str) -> str:
    """Return shell text with only the commands that run in the checkout or name a path in it."""
    kept, is_whole = [], True
    for command, folder in shell.with_folders(text, cwd, to_the_end=True):
        if command.changes_folder:
            continue
        paths = [shell.working_folder(command, folder), *shell.paths_of(command, folder)]
        if any(is_inside(os.path.realpath(path), root) for path in paths):
            words = [shlex.join(("env", *command.env, *next(iter(command.layers), ())))]
            writes = [f"> {shlex.quote(path)}" for path in command.writes]
            kept.append(" ".join([f"cd {shlex.quote(folder)};", *words, *writes]))
        else:
            is_whole = False
    return text if is_whole else "\n".join(kept)
