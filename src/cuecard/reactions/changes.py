"""Finds the text that a tool call wrote: pieces of a file, commit messages and pull requests."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from cuecard.files import file_stamp
from cuecard.projects.programs import output_of
from cuecard.reactions.history import Subject, digest
from cuecard.reactions.pieces import pieces_of
from cuecard.schema.events import Edit, ToolCall
from cuecard.schema.projects import Workspace
from cuecard.schema.reactions import Trigger
from cuecard.shell import commands as shell
from cuecard.textfile import decode_part

_LARGEST = 300_000
_GIT_TIMEOUT_S = 5
_MOVES = ("mv", "cp", "ln", "install", "rsync")


def text_of(path: str, *, whole: bool = True) -> str | None:
    """Return a regular text file's text, or None. Without `whole`, a large one gives its start."""
    try:
        if not os.path.isfile(path):
            return None
        with open(path, "rb") as file:
            data = file.read(_LARGEST + 1)
    except (OSError, ValueError):
        return None
    text = decode_part(data)
    if "\0" in text or (whole and len(data) > _LARGEST):
        return None
    return text


def stamp_of(path: str) -> str:
    """Return the file's stamp as text that can be stored. It is empty for a missing file."""
    return ":".join(map(str, file_stamp(path) or ()))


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
    """The pieces of a file before and after a tool call, and those that are new."""

    added: list[str]
    before: frozenset[str]
    after: Collection[str]
    """`before` and `after` hold digests, and `after` is in the file's order."""
    is_whole: bool
    """True if they cover the whole file, and not only the edited part."""

    def keeps(self, piece: str) -> bool:
        """Return False if the piece with this digest is known to be gone from the file."""
        return piece in self.after or not (self.is_whole or piece in self.before)


def paths_written_by(tool: ToolCall, cwd: str) -> Sequence[str]:
    """Return the files that a tool call writes, except by moving or copying old text."""
    if tool.kind == "edit":
        return tool.paths
    if not tool.command or any(c.program in _MOVES for c in shell.read(tool.command)):
        return ()
    return shell.written_paths(tool.command, cwd)


def place_of(path: str, workspace: Workspace) -> str | None:
    """Return the path from the project's root, or None for a file outside it."""
    real = os.path.realpath(path)
    if not workspace.holds(real):
        return None
    return os.path.relpath(real, workspace.root).replace(os.sep, "/")


def written(path: str, place: str, edits: tuple[Edit, ...], before: str | None) -> Written:
    stamp = stamp_of(path)
    return Written(path, place, edits, before, text_of(path), stamp)


def pieces_now(subject: Subject) -> list[str]:
    """Return the digests of the pieces that the subject's file holds now, in its order."""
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
    """Return the old text, the new text, and whether they are the whole file.

    Whole files are preferred, because a fragment hides whether people see its words.
    """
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


@dataclass(frozen=True, slots=True)
class Message:
    trigger: Trigger
    text: str
    replaces: bool = False
    """True if it amends the last message."""


def may_hold_message(tool: ToolCall) -> bool:
    """Return True if the call may hold a message. It is quick, with false alarms but no misses."""
    words = ("commit", " pr ", " mr ")
    return any(word in tool.command for word in words) or tool.name.endswith("_pull_request")


def messages_in(tool: ToolCall, workspace: Workspace) -> Iterator[Message]:
    """Yield the commit messages and pull request descriptions that a call writes here.

    An agent may also commit in another project, which has not opted in.
    """
    if tool.name.endswith("create_pull_request") and workspace.holds(workspace.cwd):
        parts = [str(tool.arguments.get(name) or "") for name in ("title", "body")]
        yield Message("pr", "\n\n".join(parts).strip())
    for command, folder in shell.with_folders(tool.command, workspace.cwd):
        words, action = command.words, command.operands[:2]
        at = shell.working_folder(command, folder)
        if command.effect == "remote" or not workspace.holds(os.path.realpath(at)):
            continue
        if command.program == "git" and action[:1] == ["commit"]:
            options = words[words.index("commit") + 1 :]
            parts = _option_values(options, "message", "m", bundled="asnqev")
            parts += [
                _message_file(name, command, tool, at)
                for name in _option_values(options, "file", "F")
            ]
            yield Message("commit", "\n\n".join(parts).strip(), "--amend" in options)
        elif command.program in ("gh", "glab") and action[:1] in (["pr"], ["mr"]):
            if action[1:] not in (["create"], ["new"], ["edit"], ["update"]):
                continue
            body = ("body", "b") if command.program == "gh" else ("description", "d")
            parts = _option_values(words, "title", "t") + _option_values(words, *body)
            parts += [
                _message_file(name, command, tool, at)
                for name in _option_values(words, "body-file", "F")
            ]
            yield Message("pr", "\n\n".join(parts).strip(), action[1] in ("edit", "update"))


def _option_values(words: Sequence[str], long: str, short: str, bundled: str = "") -> list[str]:
    """Return an option's values. `bundled` are flags that may precede `short`, as in `-am`."""
    flags = f"[{bundled}]*" if bundled else ""
    option = re.compile(rf"--{long}(?:=(.*))?|-{flags}{short}(.+)?", re.S)
    values, rest = [], iter(words)
    for word in rest:
        if found := option.fullmatch(word):
            attached = found[1] if found[1] is not None else found[2]
            values.append(_expanded(next(rest, "") if attached is None else attached))
    return values


def _expanded(word: str) -> str:
    """Return a word's text, read from `$(cat <<EOF ...)` if need be. Empty if it is unknown."""
    if word.startswith("$(") and word.endswith(")"):
        return "".join(inner.stdin for inner in shell.read(word[2:-1]) if inner.program == "cat")
    return "" if re.fullmatch(r"\$\{?\w+\}?", word) else word


def _message_file(name: str, command: shell.Command, tool: ToolCall, cwd: str) -> str:
    if name == "-":
        return command.stdin or next((c.stdin for c in shell.read(tool.command) if c.stdin), "")
    written = [c.stdin for c in shell.read(tool.command) if name in c.writes and c.stdin]
    return written[-1] if written else text_of(shell.absolute(name, cwd)) or ""
