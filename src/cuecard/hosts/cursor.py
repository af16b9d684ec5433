"""Cursor, as its documentation describes it."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cuecard.edge.home import Home
from cuecard.hosts import claude, instruction_files
from cuecard.hosts.commands import (
    HOOK_TIMEOUT_S,
    Choices,
    server_command,
)
from cuecard.hosts.fields import Fields, absolute, clean
from cuecard.hosts.host import Folder, HookFormat, Host, Place, Shell
from cuecard.hosts.parsing import common_call, common_event, exited, finished, keyed
from cuecard.hosts.settings.targets import (
    FormatVersion,
    HookEntries,
    JsonTarget,
    ServerEntry,
    Target,
)
from cuecard.hosts.slash_commands import SKILLS
from cuecard.schema.events import Event, Moment, Reply, ToolCall, ToolKind, Traits

EVENTS: Mapping[str, Moment] = {
    "sessionStart": "session_start",
    "preCompact": "session_start",
    "beforeSubmitPrompt": "prompt",
    "preToolUse": "before_tool",
    "postToolUse": "after_tool",
    "postToolUseFailure": "after_tool",
    "afterAgentResponse": "stop",
    "sessionEnd": "session_end",
}
_KINDS: Mapping[str, ToolKind] = {**claude.KINDS, "Shell": "shell", "Delete": "edit"}
# Its hooks name an MCP tool without its server.
_OUR_TOOL = re.compile(
    r"MCP:(session_start|recall|learn|read|update|run_start|checkpoint|run|role|role_save"
    r"|consolidate|command|ask|reason8_ask|trw_\w+)"
)
_TRAITS = Traits(
    names_subagents=False,
    loaded_files=instruction_files.of_cursor,
)


def parse(payload: Fields, name: str) -> Event | None:
    # Claude Code's hooks may be called under Claude Code's names.
    name = "beforeSubmitPrompt" if name == "UserPromptSubmit" else name[:1].lower() + name[1:]
    if name not in EVENTS:
        return None
    event = common_event("cursor", name, EVENTS[name], payload, _TRAITS)
    root = next((absolute(clean(root)) for root in payload.items("workspace_roots")), "")
    event = replace(
        event,
        session=payload.id("conversation_id", "session_id"),
        # A user's hooks run in ~/.cursor; only a tool's own `cwd` is the agent's.
        cwd=(event.cwd or root) if "tool_name" in payload else (root or event.cwd),
        carries_context=name in ("sessionStart", "postToolUse"),
        turn=payload.id("generation_id"),
        source="compact" if name == "preCompact" else event.source,
        answer=payload.text("text"),
    )
    call = common_call(event, payload, _KINDS)
    if call and (ours := _OUR_TOOL.fullmatch(call.name)):
        call = replace(call, kind="cuecard", name=ours[1])
    if call and name == "postToolUse":
        call = _succeeded(call, payload)
    elif call and name == "postToolUseFailure":
        stopped = payload.flag("is_interrupt") or payload.text("failure_type") == "timeout"
        call = finished(call, payload.text("error_message", "error"), "failed", stopped)
    return keyed(replace(event, tool=call))


def render(event: Event, reply: Reply) -> dict[str, Any]:
    if reply.denial:
        return {"permission": "deny", "agent_message": reply.denial, "user_message": reply.denial}
    return {"additional_context": reply.context} if reply.context else {}


def _succeeded(call: ToolCall, payload: Fields) -> ToolCall:
    if call.kind != "shell":
        return finished(call, "", "passed")
    text = payload.text("tool_output")
    try:
        result = Fields(json.loads(text)) if text else payload.child("tool_output")
    except (ValueError, RecursionError):
        return exited(call, text, None)
    output = "\n".join(filter(None, map(result.text, ("output", "stdout", "stderr"))))
    return exited(call, output, result.number("exitCode"))


def _settings(place: Place, home: Home, choices: Choices) -> list[Target]:
    folder = HOST.settings_folder(place)
    handler = {"command": HOST.hook_command(place, home), "timeout": HOOK_TIMEOUT_S}
    hooks = HookEntries(dict.fromkeys(EVENTS, handler))
    # Cursor may start the server in the user's home.
    options = ("--project", "${workspaceFolder}") if choices.renew else ()
    server = ServerEntry(server_command(home, *options), choices)
    return [
        JsonTarget(folder / "hooks.json", [FormatVersion(), hooks], "comments"),
        JsonTarget(folder / "mcp.json", [server], "comments"),
    ]


HOST = Host(
    name="cursor",
    title="Cursor",
    hooks=HookFormat(EVENTS, parse, render),
    shell=Shell(signs=("CURSOR_AGENT",), rank=1),
    steps=("Restart Cursor, and enable the cuecard server in its MCP settings.",),
    project_steps=("The workspace must be trusted.",),
    programs=("cursor", "cursor-agent"),
    folder=Folder(".cursor"),
    project_folder=".cursor",
    settings=_settings,
    commands=SKILLS,
    mcp_client="cursor",
)
