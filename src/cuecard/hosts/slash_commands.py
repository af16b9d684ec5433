"""The commands that a user runs inside a host, and the files in which each host looks for them.

A file only points the agent at a tool. The tool's result says the rest, so an upgrade changes how
a command works without another `init`.
"""

import json
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

MARK = "cuecard_command"
_HEADER = f"# {MARK}: `cuecard init` writes this file. Delete this line to keep your own version."
_NO_TOOL = "If the cuecard MCP server is missing, say so, and that `cuecard doctor` tells why."
_TYPED = re.compile(r"\s*(?:[/$]cuecard[:-]([a-z]+)|\[\$cuecard-([a-z]+)\]\([^)\n]*\))(?!\S)")


class SlashCommand(NamedTuple):
    name: str
    description: str
    hint: str
    """What may be typed after it."""
    text: str
    """What the agent is told. The user's words, if there are any, follow it."""

    def prompt(self, words: str = "") -> str:
        return f"{self.text} {_NO_TOOL}\n\n{words}".strip()


def _calls_the_tool(name: str, about: str = "") -> str:
    return (
        f'Call the `command` tool of the cuecard MCP server with name "{name}"{about}.'
        " Then do what `next` in its result says, and start no other work."
    )


COMMANDS = {
    command.name: command
    for command in (
        SlashCommand(
            "remember",
            "Save a rule in Cuecard: your words, or the lesson of this conversation",
            "rule",
            "The user wants Cuecard to remember the words after the command or, without any, the"
            " lesson of this conversation. If Cuecard says that it has saved them, do as it says."
            " Otherwise call the `learn` tool of the cuecard MCP server: summary is the rule in a"
            " line that stands alone, with on_command or on_edit for the moment when it applies."
            " Then say in one line what was saved, and start no other work.",
        ),
        SlashCommand(
            "review",
            "Keep or drop the drafts that wait in Cuecard",
            "",
            _calls_the_tool("review"),
        ),
        SlashCommand(
            "why",
            "Show which cards Cuecard gave this session, and why",
            "card id",
            _calls_the_tool("why", ", and as `about` the card's id if the user names one"),
        ),
        SlashCommand(
            "distil",
            "Word drafts and past corrections as rules, and write matches for AGENTS.md",
            "",
            _calls_the_tool("distil"),
        ),
    )
}


class CommandForm(NamedTuple):
    """How one kind of host keeps commands."""

    typed: str
    """What the user types. `{name}` stands for the command's name."""
    files: Callable[[SlashCommand], Mapping[str, str]]
    """A command's files, by their paths in the host's settings folder."""

    def all_typed(self) -> list[str]:
        return [self.typed.format(name=name) for name in COMMANDS]

    def all_files(self) -> dict[str, str]:
        return {path: text for c in COMMANDS.values() for path, text in self.files(c).items()}


def typed_command(typed: str) -> tuple[str, str]:
    """Return the command that a prompt starts with, in any host's form, and the words after it."""
    found = _TYPED.match(typed)
    name = (found[1] or found[2]) if found else ""
    return (name, typed[found.end() :].strip()) if found and name in COMMANDS else ("", "")


def _markdown(body: str, fields: Mapping[str, object]) -> str:
    # Each JSON value is also a YAML value.
    lines = [f"{key}: {json.dumps(value)}" for key, value in fields.items() if value]
    return "\n".join(["---", _HEADER, *lines, "---", "", body, ""])


def _only_for_the_user(command: SlashCommand) -> dict[str, object]:
    return {
        "description": command.description,
        "argument-hint": command.hint and f"[{command.hint}]",
        "disable-model-invocation": True,
    }


def _claude(command: SlashCommand) -> dict[str, str]:
    text = _markdown(command.prompt("$ARGUMENTS"), _only_for_the_user(command))
    return {f"commands/cuecard/{command.name}.md": text}


def _gemini(command: SlashCommand) -> dict[str, str]:
    fields = {"description": command.description, "prompt": command.prompt("{{args}}")}
    lines = [f"{key} = {json.dumps(value)}" for key, value in fields.items()]
    return {f"commands/cuecard/{command.name}.toml": "\n".join([_HEADER, *lines, ""])}


def _opencode(command: SlashCommand) -> dict[str, str]:
    text = _markdown(command.prompt("$ARGUMENTS"), {"description": command.description})
    return {f"commands/cuecard-{command.name}.md": text}


def _skill(command: SlashCommand) -> dict[str, str]:
    name = f"cuecard-{command.name}"
    text = _markdown(command.prompt(), {"name": name, **_only_for_the_user(command)})
    return {f"skills/{name}/SKILL.md": text}


def _codex(command: SlashCommand) -> dict[str, str]:
    policy = f"{_HEADER}\npolicy:\n  allow_implicit_invocation: false\n"
    return _skill(command) | {f"skills/cuecard-{command.name}/agents/openai.yaml": policy}


CLAUDE_COMMANDS = CommandForm("/cuecard:{name}", _claude)
CODEX_SKILLS = CommandForm("$cuecard-{name}", _codex)
GEMINI_COMMANDS = CommandForm("/cuecard:{name}", _gemini)
OPENCODE_COMMANDS = CommandForm("/cuecard-{name}", _opencode)
SKILLS = CommandForm("/cuecard-{name}", _skill)
