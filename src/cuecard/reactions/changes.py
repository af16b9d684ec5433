"""Works out which pieces of text an edit added to a file, and which it took away."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from cuecard.cards import shell
from cuecard.projects.git import is_within
from cuecard.projects.programs import output_of
from cuecard.reactions.files import stamp_of, text_of
from cuecard.reactions.pieces import pieces_of
from cuecard.reactions.subjects import Subject, digest
from cuecard.schema.events import Edit, ToolCall
from cuecard.schema.projects import Workspace
from cuecard.schema.reactions import Trigger

_GIT_TIMEOUT_S = 5
_MOVES = ("mv", "cp", "ln", "install", "rsync")


@dataclass(frozen=True, slots=True)
class Written:
    """A file as a hook saw it. Without `edits`, a shell command wrote it."""

    path: str
    place: str
    edits: tuple[Edit, ...]
    before: str | None
    """None if it is unknown, or there was no such file."""
    after: str | None
    stamp: str


@dataclass(frozen=True, slots=True)
class Change:
    added: list[str]
    before: frozenset[str]
    after: Collection[str]
    """These two are digests, and `after` is in the file's order."""
    is_whole: bool
    """They cover the whole file, and not only the edited part."""

    def keeps(self, piece: str) -> bool:
        return piece in self.after or not (self.is_whole or piece in self.before)


def paths_written_by(tool: ToolCall, cwd: str) -> Sequence[str]:
    """Without files that a command only moves or copies, whose text is not new."""
    if tool.kind == "edit":
        return tool.paths
    if not tool.command or any(c.program in _MOVES for c in shell.read(tool.command)):
        return ()
    return shell.written_paths(tool.command, cwd)


def place_of(path: str, workspace: Workspace) -> str | None:
    """The path from the project's root, or None for a file outside it."""
    real = os.path.realpath(path)
    if not is_within(real, workspace.root):
        return None
    return os.path.relpath(real, workspace.root).replace(os.sep, "/")


def written(path: str, place: str, edits: tuple[Edit, ...], before: str | None) -> Written:
    stamp = stamp_of(path)
    return Written(path, place, edits, before, text_of(path), stamp)


def pieces_now(subject: Subject) -> list[str]:
    """The digests of what the subject's file holds at present, in its order."""
    text = text_of(subject.path) or ""
    return [digest(piece) for piece in pieces_of(subject.trigger, subject.place, text)]


def is_current(subject: Subject) -> bool:
    if not subject.path or stamp_of(subject.path) == subject.stamp:
        return True
    return set(subject.pieces) <= set(pieces_now(subject))


def is_ignored(file: Written, workspace: Workspace) -> bool:
    return _git(workspace, "check-ignore", "-q", "--", file.place) is not None


def change_in(file: Written, trigger: Trigger, workspace: Workspace) -> Change:
    old, new, is_whole = _versions(file, workspace)
    before = frozenset(map(digest, pieces_of(trigger, file.place, old)))
    after = {digest(piece): piece for piece in pieces_of(trigger, file.place, new)}
    added = [piece for key, piece in after.items() if key not in before]
    return Change(added, before, after.keys(), is_whole)


def _versions(file: Written, workspace: Workspace) -> tuple[str, str, bool]:
    """Whole files where possible, because a fragment hides whether people see its words."""
    edits = [Edit(e.path, *(t.replace("\r\n", "\n") for t in (e.old, e.new))) for e in file.edits]
    replaces_all = len(edits) == 1 and not edits[0].old
    if file.after is not None and all(edit.new.strip() in file.after for edit in edits):
        new = file.after
    elif replaces_all:
        new = edits[0].new
    else:
        return "\n\n".join(e.old for e in edits), "\n\n".join(e.new for e in edits), False
    if file.before is not None and file.before != file.after:
        return file.before, new, True
    if edits and all(edit.old and edit.new for edit in edits):
        old = new
        for edit in reversed(edits):
            old = old.replace(edit.new, edit.old)
        return old, new, True
    if not replaces_all and not any(edit.new for edit in edits) and (edits or file.before):
        return new, new, True
    return _git(workspace, "show", f"HEAD:{file.place}") or "", new, True


def _git(workspace: Workspace, *arguments: str) -> str | None:
    if not workspace.git_dir:
        return None
    return output_of(["git", *arguments], workspace.root, _GIT_TIMEOUT_S)
