"""Finds commit messages and pull request descriptions in tool calls."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cuecard.cards import shell
from cuecard.projects.git import is_within
from cuecard.reactions.files import text_of
from cuecard.schema.events import ToolCall
from cuecard.schema.projects import Workspace
from cuecard.schema.reactions import Trigger


@dataclass(frozen=True, slots=True)
class Message:
    trigger: Trigger
    text: str
    replaces: bool = False
    """It amends the last one."""


def may_hold_message(tool: ToolCall) -> bool:
    """A quick test with false alarms but no misses."""
    words = ("commit", " pr ", " mr ")
    return any(word in tool.command for word in words) or tool.name.endswith("_pull_request")


def messages_in(tool: ToolCall, workspace: Workspace) -> Iterator[Message]:
    """Only those for this project: an agent may also commit in one that has not opted in."""
    if tool.name.endswith("create_pull_request"):
        parts = [str(tool.arguments.get(name) or "") for name in ("title", "body")]
        yield Message("pr", "\n\n".join(parts).strip())
    cwd = workspace.cwd
    for command in shell.read(tool.command):
        words, action = command.words, command.operands[:2]
        if command.program in ("cd", "pushd") and action:
            cwd = shell.absolute(action[0], cwd)
        at = shell.absolute(words[2], cwd) if words[:2] == ("git", "-C") and words[2:] else cwd
        if not is_within(os.path.realpath(at), workspace.root):
            continue
        if command.program == "git" and action[:1] == ["commit"]:
            options = words[words.index("commit") + 1 :]
            parts = _values(options, "message", "m", bundled="asnqev")
            parts += [_file(name, command, tool, at) for name in _values(options, "file", "F")]
            yield Message("commit", "\n\n".join(parts).strip(), "--amend" in options)
        elif command.program in ("gh", "glab") and action[:1] in (["pr"], ["mr"]):
            if action[1:] not in (["create"], ["new"], ["edit"], ["update"]):
                continue
            body = ("body", "b") if command.program == "gh" else ("description", "d")
            parts = _values(words, "title", "t") + _values(words, *body)
            parts += [_file(name, command, tool, at) for name in _values(words, "body-file", "F")]
            yield Message("pr", "\n\n".join(parts).strip(), action[1] in ("edit", "update"))


def _values(words: Sequence[str], long: str, short: str, bundled: str = "") -> list[str]:
    """`bundled` are flags that may stand before `short`, as in `-am`."""
    flags = f"[{bundled}]*" if bundled else ""
    option = re.compile(rf"--{long}(?:=(.*))?|-{flags}{short}(.+)?", re.S)
    values, rest = [], iter(words)
    for word in rest:
        if found := option.fullmatch(word):
            attached = found[1] if found[1] is not None else found[2]
            values.append(_expanded(next(rest, "") if attached is None else attached))
    return values


def _expanded(word: str) -> str:
    """Agents pass long text as `$(cat <<EOF ...)`. What any other expansion gives is unknown."""
    if word.startswith("$(") and word.endswith(")"):
        return "".join(inner.stdin for inner in shell.read(word[2:-1]) if inner.program == "cat")
    return "" if re.fullmatch(r"\$\{?\w+\}?", word) else word


def _file(name: str, command: shell.Command, tool: ToolCall, cwd: str) -> str:
    if name == "-":
        return command.stdin or next((c.stdin for c in shell.read(tool.command) if c.stdin), "")
    written = [c.stdin for c in shell.read(tool.command) if name in c.writes and c.stdin]
    return written[-1] if written else text_of(shell.absolute(name, cwd)) or ""
