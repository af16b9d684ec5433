"""Claude Code, whose hook format Codex shares and Gemini CLI answers in."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cuecard.edge.home import Home
from cuecard.hosts import instruction_files
from cuecard.hosts.claude_forks import with_parent
from cuecard.hosts.commands import (
    HOOK_TIMEOUT_S,
    SERVER,
    Choices,
    HookShell,
    git_bash,
    server_command,
)
from cuecard.hosts.fields import Fields
from cuecard.hosts.host import Folder, HookFormat, Host, Place, Shell, Trust, is_inside_any
from cuecard.hosts.parsing import common_call, common_event, exited, finished, keyed
from cuecard.hosts.settings.jsontext import JsonFile, Pointer, read_json
from cuecard.hosts.settings.targets import (
    Entry,
    HookEntries,
    JsonTarget,
    ServerEntry,
    Target,
    list_items,
)
from cuecard.hosts.slash_commands import CLAUDE_COMMANDS
from cuecard.schema.events import Event, Moment, Reply, ToolCall, ToolKind, Traits

EVENTS: Mapping[str, Moment] = {
    "SessionStart": "session_start",
    "SubagentStart": "subagent_start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "after_tool",
    "Stop": "stop",
    "SessionEnd": "session_end",
}
KINDS: Mapping[str, ToolKind] = {
    "Bash": "shell",
    "PowerShell": "shell",
    "Read": "read",
    "Edit": "edit",
    "MultiEdit": "edit",
    "NotebookEdit": "edit",
    "Write": "edit",
    "Agent": "subagent",
    "Task": "subagent",
}
_TRAITS = Traits(loaded_files=instruction_files.of_claude, cwd_follows_shell=True)
_EXIT_CODE = re.compile(r"Exit code (\d{1,9})\n?")
_FOLDER = Folder(".claude", variable="CLAUDE_CONFIG_DIR")
_ALLOWED = ("permissions", "allow")
_OUR_TOOLS = f"mcp__{SERVER}"
# Codex warns if more is asked for, and Claude Code would make the user wait for it on quitting.
_SESSION_END_TIMEOUT_S = 2


def parse(payload: Fields, name: str) -> Event | None:
    if name not in EVENTS:
        return None
    event = common_event("claude", name, EVENTS[name], payload, _TRAITS)
    call = common_call(event, payload, KINDS)
    if call and name == "PostToolUse":
        call = _succeeded(call, payload)
    elif call and name == "PostToolUseFailure":
        call = _failed(call, payload)
    elif event.source == "fork":
        event = with_parent(event, payload)
    return keyed(replace(event, tool=call))


def render(event: Event, reply: Reply) -> dict[str, Any]:
    # Codex drops the whole reply if it holds any other key.
    specific = {}
    if reply.denial:
        specific = {"permissionDecision": "deny", "permissionDecisionReason": reply.denial}
    elif reply.context:
        specific = {"additionalContext": reply.context}
    output: dict[str, Any] = {}
    if specific:
        output["hookSpecificOutput"] = {"hookEventName": event.name, **specific}
    if reply.notice:
        output["systemMessage"] = reply.notice
    return output


def _succeeded(call: ToolCall, payload: Fields) -> ToolCall:
    if call.kind != "shell":
        return finished(call, payload.blocks("tool_response"), "passed")
    response = payload.child("tool_response")
    output = "\n".join(filter(None, (response.text("stdout"), response.text("stderr"))))
    # Still running, or a non-zero code that the host excuses, such as grep finding nothing.
    undecided = (
        payload.child("tool_input").flag("run_in_background")
        or "backgroundTaskId" in response
        or "returnCodeInterpretation" in response
    )
    return finished(
        call,
        output or payload.text("tool_response"),
        "unknown" if undecided else "passed",
        response.flag("interrupted"),
    )


def _failed(call: ToolCall, payload: Fields) -> ToolCall:
    error = payload.text("error")
    code = _EXIT_CODE.match(error)
    output = error[code.end() :] if code else error
    if payload.flag("is_interrupt") or output.startswith("Command timed out"):
        return finished(call, output, "unknown", interrupted=True)
    return exited(call, output, int(code[1])) if code else finished(call, output, "failed")


def hook_groups(
    events: Mapping[str, Moment], command: str, **more: str
) -> dict[str, dict[str, Any]]:
    """Return each event's group of one handler, as Claude Code's settings hold it."""
    groups = {}
    for event, moment in events.items():
        seconds = _SESSION_END_TIMEOUT_S if moment == "session_end" else HOOK_TIMEOUT_S
        handler = {"type": "command", "command": command, "timeout": seconds, **more}
        groups[event] = {"hooks": [handler]}
    return groups


def own_hook_groups(place: Place, home: Home) -> dict[str, dict[str, Any]]:
    shell = {"shell": "powershell"} if HOST.hook_shell(place) == "powershell" else {}
    return hook_groups(EVENTS, HOST.hook_command(place, home), **shell)


def _windows_shell(place: Place) -> HookShell:
    # Copilot CLI runs a project's hooks too, in PowerShell, and refuses each tool if one fails.
    return "sh" if git_bash() and not place.project else "powershell"


class _AllowRule(Entry):
    """The permission to call all of our tools without a question."""

    def __init__(self, approve: bool | None) -> None:
        self._approve = approve

    def add(self, file: JsonFile) -> None:
        if self._approve is False:
            self.remove(file)
        elif self._approve and not self._find(file):
            file.append(_ALLOWED, _OUR_TOOLS)
            file.claim((*_ALLOWED, _OUR_TOOLS))

    def remove(self, file: JsonFile) -> None:
        if file.made((*_ALLOWED, _OUR_TOOLS)):
            for pointer in reversed(self._find(file)):
                file.remove(pointer)

    def _find(self, file: JsonFile) -> list[Pointer]:
        return [item for item in list_items(file, _ALLOWED) if file.get(item) == _OUR_TOOLS]


def _settings(place: Place, home: Home, choices: Choices) -> list[Target]:
    hooks = HookEntries(own_hook_groups(place, home))
    servers = place.project / ".mcp.json" if place.project else _state_file(place)
    return [
        JsonTarget(
            HOST.settings_folder(place) / "settings.json", [hooks, _AllowRule(choices.approve)]
        ),
        JsonTarget(servers, [ServerEntry({**server_command(home), "alwaysLoad": True}, choices)]),
    ]


def _state_file(place: Place) -> Path:
    return place.folder(_FOLDER.variable, "") / ".claude.json"


def _trust(place: Place, project: Path) -> Trust:
    files = [project / ".claude" / name for name in ("settings.local.json", "settings.json")]
    for path in (*files, HOST.user_folder(place) / "settings.json"):
        if (disabled := read_json(path, "disableAllHooks")) is not None:
            if disabled:
                return Trust(blocked=f"{path} sets disableAllHooks. Remove that.")
            break
    folders = read_json(_state_file(place), "projects")
    accepted = [
        folder
        for folder, state in (folders.items() if isinstance(folders, dict) else ())
        if isinstance(state, dict) and state.get("hasTrustDialogAccepted")
    ]
    return Trust(folder_trusted=is_inside_any(project, accepted))


HOST = Host(
    name="claude",
    title="Claude Code",
    hooks=HookFormat(EVENTS, parse, render, windows_shell=_windows_shell),
    shell=Shell(signs=("CLAUDECODE",), session=("CLAUDE_CODE_SESSION_ID",), rank=2),
    steps=("Start a new session, and accept the folder if Claude Code asks whether to trust it.",),
    project_steps=(
        "Start it in the project's top folder, and approve the cuecard server when asked.",
    ),
    programs=("claude",),
    folder=_FOLDER,
    project_folder=".claude",
    settings=_settings,
    commands=CLAUDE_COMMANDS,
    mcp_client="claude-code",
    trust=_trust,
)
