"""The parts of a shell command that do work, apart from those that show or hide the result."""

import os
import re
from dataclasses import dataclass, field

from cuecard.shell import commands as shell
from cuecard.shell.commands import Command
from cuecard.wordlists import word_set

_FILTERS = word_set("tee ts")
_PAUSES = word_set("sleep wait exit date clear")
_REDIRECTION = re.compile(
    r"\s+(?:\d?>&\d|(?:\d|&)?>>?\s*(?:/dev/null|/tmp/\S+|\S+\.(?:log|out)\b))"
)


@dataclass(frozen=True, slots=True)
class Action:
    """A simple command that does work, and the folder that it runs in."""

    command: Command
    folder: str
    text: str
    """As typed, without the plumbing of its output."""
    in_background: bool = False


@dataclass(slots=True)
class Script:
    """The actions of one shell call, and what happens to the last one's output and status."""

    actions: list[Action] = field(default_factory=list)
    filters: list[Command] = field(default_factory=list)
    """What the last action's output is piped through."""
    loses_status: bool = False
    """The exit status is not the last action's own."""
    hides_failure: bool = False
    """A failure would not show: as with `|| true`, or errors sent to a file that is not shown."""


def script_of(text: str, cwd: str) -> Script:
    """Return the actions of a command that has run. `cwd` is the folder that the host reports."""
    script, feeder = Script(), ""
    placed = [
        (command, folder)
        for command, folder in shell.with_folders(text, cwd, may_have_moved=True)
        if not command.nested
    ]
    commands = [command for command, _ in placed]
    for n, (command, folder) in enumerate(placed):
        following = commands[n + 1].joined_by if commands[n + 1 :] else ""
        if command.changes_folder:
            continue
        if _is_passive(command):
            _note_passive(script, command)
            feeder = f"{command.text} | " if following == "|" and command.joined_by != "|" else ""
        else:
            if command.joined_by == "|" and script.actions and not feeder:
                feeder = f"{script.actions.pop().text} | "
            is_last = n == len(commands) - 1
            in_background = following == "&" or (is_last and text.rstrip(" \n)").endswith("&"))
            shown = feeder + _as_typed(command) + (" &" if in_background else "")
            script.actions.append(Action(command, folder, shown, in_background))
            script.filters, feeder = [], ""
            script.loses_status = in_background or command.joined_by == "||"
            script.hides_failure = script.loses_status
    if script.actions and script.loses_status and script.actions[-1].command.writes:
        logs = set(script.actions[-1].command.writes)
        is_shown = any(logs.intersection(c.operands) for c in commands if shell.displays(c))
        script.hides_failure = script.hides_failure or not is_shown
    return script


def _is_passive(command: Command) -> bool:
    """Return True if the command only shows, filters or waits."""
    if command.program in _FILTERS:
        return command.joined_by == "|" and all(map(is_log, command.operands))
    is_quiet = shell.is_silent(command) and not (command.env and not command.words)
    return shell.displays(command) or is_quiet or command.program in _PAUSES


def is_log(path: str) -> bool:
    """Return True if the path looks like a log or a scratch file."""
    name = os.path.basename(path).lower()
    return path.startswith(("/tmp/", "/dev/")) or bool(re.search(r"\b(log|out|output|err)\b", name))


def _note_passive(script: Script, command: Command) -> None:
    if not script.actions or (command.joined_by == "&&" and not script.loses_status):
        return
    script.loses_status = True
    if command.joined_by == "|":
        script.filters.append(command)
    elif command.joined_by == "||" or command.program in ("true", ":", "exit"):
        script.hides_failure = True


def _as_typed(command: Command) -> str:
    text = _REDIRECTION.sub("", command.text[:2000])
    # A command from inside `bash -c` has lost the wrapper that gave it other rights.
    is_raised = any(layer[0] == "sudo" for layer in command.layers) and "sudo" not in text
    return f"sudo {text}" if is_raised else text
