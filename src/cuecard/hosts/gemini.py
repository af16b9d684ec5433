"""Gemini CLI, which carries context only on a prompt and after a tool that did not error."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cuecard.edge.home import Home
from cuecard.hosts import claude, instruction_files
from cuecard.hosts.commands import (
    Choices,
    server_command,
)
from cuecard.hosts.fields import Fields
from cuecard.hosts.gemini_prompts import with_author
from cuecard.hosts.host import Folder, HookFormat, Host, Place, Shell, Trust, is_inside_any
from cuecard.hosts.parsing import common_call, common_event, exited, finished, keyed
from cuecard.hosts.settings.jsontext import read_json
from cuecard.hosts.settings.targets import (
    HookEntries,
    JsonTarget,
    ServerEntry,
    Target,
)
from cuecard.hosts.slash_commands import GEMINI_COMMANDS
from cuecard.schema.events import Event, Moment, Reply, ToolCall, ToolKind, Traits

EVENTS: Mapping[str, Moment] = {
    "SessionStart": "session_start",
    "PreCompress": "session_start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before_tool",
    "AfterTool": "after_tool",
    "AfterAgent": "stop",
    "SessionEnd": "session_end",
}
_KINDS: Mapping[str, ToolKind] = {
    "run_shell_command": "shell",
    "read_file": "read",
    "write_file": "edit",
    "replace": "edit",
    "invoke_agent": "subagent",
}
_TRAITS = Traits(
    signals_compaction=False, names_subagents=False, loaded_files=instruction_files.of_gemini
)
# The lines that follow a command's output, last first.
_TRAILERS = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")
_CANCELLED = re.compile(r"Command was (automatically )?cancelled")


def parse(payload: Fields, name: str) -> Event | None:
    # With the trigger "auto" it fires before every model call, whether or not it compresses.
    if name not in EVENTS or (name == "PreCompress" and payload.text("trigger") != "manual"):
        return None
    event = common_event("gemini", name, EVENTS[name], payload, _TRAITS)
    call = common_call(event, payload, _KINDS)
    response = payload.child("tool_response")
    carries = name == "BeforeAgent"
    if call and name == "AfterTool":
        call = _finished(call, response)
        # A subagent ends with `complete_task`, so no model reads that result.
        carries = not response.raw.get("error") and call.name != "complete_task"
    event = replace(
        event,
        carries_context=carries,
        source="compact" if name == "PreCompress" else event.source,
        answer=payload.text("prompt_response"),
        tool=call,
    )
    if event.moment == "prompt":
        event = with_author(event, payload.path("transcript_path"))
    return keyed(event, payload.id("timestamp"))


def render(event: Event, reply: Reply) -> dict[str, Any]:
    denial = {"decision": "deny", "reason": reply.denial} if reply.denial else {}
    return denial | claude.render(event, replace(reply, denial=""))


def _finished(call: ToolCall, response: Fields) -> ToolCall:
    text = response.blocks("llmContent")
    text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if response.raw.get("error"):
        return finished(call, response.child("error").text("message") or text, "failed")
    if call.kind != "shell":
        return finished(call, text if call.kind != "read" else "", "passed")
    if _CANCELLED.match(text):
        return finished(call, text, "unknown", interrupted=True)
    if "Output: " not in text[:2000]:
        return finished(call, text, "unknown")
    return _shell_result(call, text.partition("Output: ")[2], response.text("returnDisplay"))


def _shell_result(call: ToolCall, output: str, displayed: str) -> ToolCall:
    trailers = {}
    for label in _TRAILERS:
        before, found, value = output.rpartition(f"\n{label}: ")
        # The displayed text is the bare output, whose own last line may look like a trailer.
        if found and "\n" not in value and output.strip() != displayed.strip():
            output, trailers[label] = before, value
    output = "" if output == "(empty)" else output
    if trailers.get("Signal", "(none)") not in ("(none)", "0"):
        return finished(call, output, "unknown", interrupted=True)
    code = trailers.get("Exit Code", "0")
    return exited(call, output, int(code) if re.fullmatch(r"-?\d{1,9}", code) else None)


def hook_groups(command: str) -> dict[str, dict[str, Any]]:
    """Return each event's group of one handler, as Gemini CLI's settings hold it."""
    groups = claude.hook_groups(EVENTS, command)
    for group in groups.values():
        [handler] = group["hooks"]
        # It counts in milliseconds, and prints the whole command of a hook that has no name.
        handler |= {"timeout": handler["timeout"] * 1000, "name": "cuecard"}
    groups["PreCompress"] = {"matcher": "manual", **groups["PreCompress"]}
    return groups


def _settings(place: Place, home: Home, choices: Choices) -> list[Target]:
    hooks = HookEntries(hook_groups(HOST.hook_command(place, home)))
    server = ServerEntry(server_command(home), choices, approval={"trust": True})
    return [JsonTarget(HOST.settings_folder(place) / "settings.json", [hooks, server], "comments")]


def _trust(place: Place, project: Path) -> Trust:
    settings = HOST.settings_folder(place) / "settings.json"
    if read_json(settings, "hooksConfig", "enabled") is False:
        return Trust(blocked=f"{settings} sets hooksConfig.enabled to false. Remove that.")
    own = HOST.user_folder(place)
    if read_json(own / "settings.json", "security", "folderTrust", "enabled") is False:
        return Trust()
    levels = read_json(own / "trustedFolders.json")
    trusted = [
        folder if level == "TRUST_FOLDER" else str(Path(folder).parent)
        for folder, level in (levels.items() if isinstance(levels, dict) else ())
        if level in ("TRUST_FOLDER", "TRUST_PARENT")
    ]
    return Trust(folder_trusted=is_inside_any(project, trusted))


HOST = Host(
    name="gemini",
    title="Gemini CLI",
    hooks=HookFormat(EVENTS, parse, render),
    shell=Shell(signs=("GEMINI_CLI",), session=("GEMINI_SESSION_ID",)),
    steps=("Start a new session, and trust the folder if Gemini CLI asks.",),
    project_steps=("Start it in the project's top folder.",),
    programs=("gemini",),
    folder=Folder("", variable="GEMINI_CLI_HOME", child=".gemini"),
    project_folder=".gemini",
    settings=_settings,
    commands=GEMINI_COMMANDS,
    mcp_client="gemini-cli",
    trust=_trust,
)
