"""OpenCode, through our plugin, which sends a callback's `input` and `output` as they are."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from cuecard.edge.home import Home
from cuecard.errors import ConflictError
from cuecard.hosts import instruction_files, templates
from cuecard.hosts.commands import (
    Choices,
    hook_words,
    is_our_hook,
    server_words,
    with_tilde,
)
from cuecard.hosts.fields import Fields
from cuecard.hosts.host import Folder, HookFormat, Host, Place, Shell
from cuecard.hosts.parsing import common_event, exited, finished, keyed, tool_call
from cuecard.hosts.settings.jsontext import Footprint
from cuecard.hosts.settings.targets import (
    JsonTarget,
    ServerEntry,
    Target,
)
from cuecard.hosts.slash_commands import OPENCODE_COMMANDS
from cuecard.schema.events import Event, Moment, Reply, ToolCall, ToolKind, Traits

EVENTS: Mapping[str, Moment] = {
    "session.start": "session_start",
    "chat.message": "prompt",
    "tool.execute.before": "before_tool",
    "tool.execute.after": "after_tool",
    "session.idle": "stop",
}
_KINDS: Mapping[str, ToolKind] = {
    "bash": "shell",
    "shell": "shell",
    "read": "read",
    "write": "edit",
    "edit": "edit",
    "multiedit": "edit",
    "apply_patch": "edit",
    "patch": "edit",
    "task": "subagent",
    "subagent": "subagent",
}
_TRAITS = Traits(loaded_files=instruction_files.of_opencode)
_FRONT_MATTER = re.compile(r"\A---\r?\n.*?^---\s*$", re.DOTALL | re.MULTILINE)
_PLACEHOLDER = re.compile(r"\$ARGUMENTS|\$\d+|!`[^`]*`|\{(?:env|file):[^{}]*\}")
_TEMPLATE_VALUE = re.compile(
    r'"template"\s*:\s*("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+")'
)


def parse(payload: Fields, name: str) -> Event | None:
    if name not in EVENTS:
        return None
    given, produced = payload.child("input"), payload.child("output")
    event = common_event("opencode", name, EVENTS[name], payload, _TRAITS)
    # A subagent is a session of its own, for which the plugin names the root.
    own, root = given.id("sessionID"), payload.id("root_session")
    if root and event.moment == "stop":
        return None
    call = None
    if event.moment in ("before_tool", "after_tool"):
        arguments = (given if "args" in given else produced).child("args")
        call = tool_call(given.id("tool"), arguments, _KINDS, event.cwd, given.id("callID"))
        call = _finished(call, produced) if event.moment == "after_tool" else call
    event = replace(
        event,
        moment="subagent_start" if root and event.moment == "session_start" else event.moment,
        session=root or own,
        agent=own if root else "",
        carries_context=event.moment in ("prompt", "after_tool"),
        turn=produced.child("message").id("id"),
        parent=payload.id("forked_from"),
        prompt=_prompt(payload),
        from_user=not root,
        tool=call,
    )
    # Version 2 expands a command before the plugin sees it.
    if settings := payload.path("user_settings"):
        event = replace(event, is_template=_is_expansion(event, Path(settings)))
    return keyed(event)


def render(event: Event, reply: Reply) -> dict[str, Any]:
    return {name: text for name, text in asdict(reply).items() if text}


def _prompt(payload: Fields) -> str:
    """Return a command as it was typed, in place of its template, or else the message's text."""
    if command := payload.child("command").text("command"):
        return f"/{command} {_unquoted(payload.child('command').text('arguments'))}".strip()
    parts = [
        part for part in payload.child("output").children("parts") if not part.flag("synthetic")
    ]
    return _unquoted("\n".join(filter(None, (part.text("text") for part in parts))))


def _is_expansion(event: Event, user_settings: Path) -> bool:
    """Return True if the prompt is the template of one of the user's or the project's commands."""
    projects = [Path(event.cwd), *Path(event.cwd).parents]
    folders = [user_settings, *(folder / ".opencode" for folder in projects)]
    files = (file for folder in folders for file in folder.glob("command*/**/*.md"))
    written = [_FRONT_MATTER.sub("", text) for text in templates.texts(files)]
    for folder in (*folders, *projects):
        for name in ("opencode.json", "opencode.jsonc"):
            for text in templates.texts([folder / name]):
                written += [json.loads(found) for found in _TEMPLATE_VALUE.findall(text)]
    return any(templates.expands_to(_PLACEHOLDER.split(text), event.prompt) for text in written)


def _unquoted(text: str) -> str:
    """Undo the quotation marks that `opencode run` puts around an argument with spaces."""
    is_quoted = len(text) > 1 and text[0] == text[-1] == '"'
    if not is_quoted or '"' in text[1:-1].replace('\\"', ""):
        return text
    return text[1:-1].replace('\\"', '"')


def _finished(call: ToolCall, result: Fields) -> ToolCall:
    if call.kind == "shell":
        return exited(call, result.text("output"), result.child("metadata").number("exit"))
    return finished(
        call, result.blocks("content"), "failed" if result.flag("isError") else "passed"
    )


class _Plugin(Target):
    """Our plugin's file, which runs the hook stub."""

    def __init__(self, path: Path, hook: list[str], renew: bool) -> None:
        self.path = path
        self._hook = json.dumps([with_tilde(word) for word in hook], ensure_ascii=False)
        self._spelled_out = json.dumps(hook, ensure_ascii=False)
        self._renew = renew

    def add(self, text: str, footprint: Footprint) -> str:
        if text and not is_our_hook(text):
            raise ConflictError(f"{self.path} is not our plugin. Rename it, then try again.")
        if (self._hook in text or self._spelled_out in text) and not self._renew:
            return text
        source = Path(__file__).with_name("opencode.js").read_text("utf-8")
        return source.replace("__HOOK__", self._hook)

    def remove(self, text: str, footprint: Footprint | None) -> str:
        return "" if is_our_hook(text) else text


def _settings(place: Place, home: Home, choices: Choices) -> list[Target]:
    folder = HOST.settings_folder(place)
    config = (place.project or folder) / "opencode.jsonc"
    server = ServerEntry({"type": "local", "command": server_words(home)}, choices, under="mcp")
    plain = config.with_suffix(".json")
    return [
        _Plugin(folder / "plugins" / "cuecard.js", hook_words(home, "opencode"), choices.renew),
        JsonTarget(
            config if config.exists() and not plain.exists() else plain,
            [server],
            "comments and trailing commas",
        ),
    ]


HOST = Host(
    name="opencode",
    title="OpenCode",
    hooks=HookFormat(EVENTS, parse, render, through_plugin=True),
    shell=Shell(signs=("OPENCODE",)),
    steps=("Restart OpenCode.",),
    programs=("opencode",),
    folder=Folder(".config", variable="XDG_CONFIG_HOME", child="opencode"),
    project_folder=".opencode",
    settings=_settings,
    commands=OPENCODE_COMMANDS,
    mcp_client="opencode",
)
