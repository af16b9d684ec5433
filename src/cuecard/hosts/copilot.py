"""Copilot CLI, which sends each event in its own shape and, to Claude Code's hooks, in theirs."""

import json
import re
import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from cuecard.edge.home import Home
from cuecard.hosts import claude, instruction_files, logs
from cuecard.hosts.commands import (
    HOOK_TIMEOUT_S,
    Choices,
    server_command,
)
from cuecard.hosts.copilot_skills import with_author
from cuecard.hosts.fields import Fields
from cuecard.hosts.host import Folder, HookFormat, Host, Place, Shell, Trust, is_inside_any
from cuecard.hosts.parsing import common_event, exited, finished, keyed, tool_call
from cuecard.hosts.settings.jsontext import read_json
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
    "userPromptSubmitted": "prompt",
    "preToolUse": "before_tool",
    "postToolUse": "after_tool",
    "postToolUseFailure": "after_tool",
    "agentStop": "stop",
    "sessionEnd": "session_end",
}
_KINDS: Mapping[str, ToolKind] = {
    **claude.KINDS,
    "bash": "shell",
    "powershell": "shell",
    "view": "read",
    "create": "edit",
    "edit": "edit",
    "apply_patch": "edit",
    "task": "subagent",
}
_TRAITS = Traits(
    signals_compaction=False,
    loaded_files=instruction_files.of_copilot,
)
_EXIT_CODE = re.compile(r"<[^<>]{0,80} with exit code (-?\d{1,9})>")
_LOG_BYTES = 256 * 1024
_AT_ONCE_S = 1
_logs: LRUCache[str, tuple[str, float]] = LRUCache(1000)
"""Each session's log, which only the end of a turn names, and when that end came."""
_logs_lock = threading.Lock()


def parse(payload: Fields, name: str) -> Event | None:
    moment = EVENTS.get(name) or claude.EVENTS.get(name)
    parent = payload.id("parentAgentId", "parent_agent_id")
    if moment is None or moment == "subagent_start" or (parent and moment == "stop"):
        return None
    # A subagent is a session of its own, and begins with a prompt that the user did not write.
    if parent and moment == "prompt":
        moment = "subagent_start"
    event = common_event("copilot", name, moment, payload, _TRAITS)
    call = None
    if moment in ("before_tool", "after_tool"):
        call = tool_call(
            payload.id("toolName", "tool_name"), _arguments(payload), _KINDS, event.cwd
        )
        call = _finished(call, payload) if moment == "after_tool" else call
    own = payload.id("sessionId", "session_id")
    event = replace(event, session=parent or own, agent=own if parent else "", tool=call)
    if moment == "stop":
        with _logs_lock:
            log = payload.path("transcriptPath", "transcript_path")
            _logs[event.session] = log, time.monotonic()
    elif moment == "prompt":
        event = replace(with_author(event), may_continue=_is_hooks_reason(event))
    if event.source == "resume":
        # A resumed history lacks the text that came with the earlier start.
        event = replace(event, source="compact")
    # The two shapes of neighbouring events arrive interleaved, and only the time pairs them.
    stamp = _milliseconds(payload)
    return keyed(replace(event, key_is_unique=bool(stamp)), stamp)


def render(event: Event, reply: Reply) -> dict[str, Any]:
    if reply.denial:
        return {"permissionDecision": "deny", "permissionDecisionReason": reply.denial}
    return {"additionalContext": reply.context} if reply.context else {}


def _is_hooks_reason(event: Event) -> bool:
    """Return True if the prompt may be the reason that a hook gave for blocking a stop."""
    with _logs_lock:
        log, stopped_at = _logs.get(event.session, ("", 0.0))
    ends = [
        logs.entry(line).child("data")
        for line in logs.tail(log, _LOG_BYTES).splitlines()
        if b'"hook.end"' in line
    ]
    reasons = (end.child("output").text("reason").strip() for end in ends)
    if any(reason and event.prompt.strip().startswith(reason) for reason in reasons):
        return True
    # The log is written late. Until it has the stop, a prompt that came at once is in doubt.
    is_logged = bool(ends) and ends[-1].text("hookType") == "agentStop"
    return not is_logged and time.monotonic() - stopped_at < _AT_ONCE_S


def _arguments(payload: Fields) -> Fields:
    """Return a tool's arguments, which come as an object, as JSON text or as a bare patch."""
    text = payload.text("toolArgs", "tool_input")
    if not text:
        return payload.child("toolArgs", "tool_input")
    try:
        return Fields(json.loads(text))
    except (ValueError, RecursionError):
        return Fields({"patch": text})


def _finished(call: ToolCall, payload: Fields) -> ToolCall:
    result = payload.child("toolResult", "tool_result")
    text = result.text("textResultForLlm", "text_result_for_llm")
    if result.text("resultType", "result_type") != "success":
        return finished(call, payload.text("error") or text, "failed")
    if call.kind != "shell":
        return finished(call, text if call.kind != "read" else "", "passed")
    output, _, last_line = text.rpartition("\n")
    code = _EXIT_CODE.fullmatch(last_line)
    return exited(call, output, int(code[1])) if code else exited(call, text, None)


def _milliseconds(payload: Fields) -> str:
    """Return the event's time, which one shape gives as a number and the other as text."""
    try:
        return str(round(datetime.fromisoformat(payload.text("timestamp")).timestamp() * 1000))
    except (ValueError, OverflowError, OSError):
        return str(payload.number("timestamp") or "")


def _settings(place: Place, home: Home, choices: Choices) -> list[Target]:
    field = "powershell" if HOST.hook_shell(place) == "powershell" else "bash"
    handlers = {
        event: {
            "type": "command",
            field: HOST.hook_command(place, home, event),
            "timeoutSec": HOOK_TIMEOUT_S,
        }
        for event in EVENTS
    }
    hooks = HookEntries(handlers)
    folder = HOST.settings_folder(place)
    servers = place.project / ".mcp.json" if place.project else folder / "mcp-config.json"
    return [
        JsonTarget(folder / "hooks" / "cuecard.json", [FormatVersion(), hooks]),
        JsonTarget(servers, [ServerEntry(server_command(home), choices)]),
    ]


def _trust(place: Place, project: Path) -> Trust:
    folders = read_json(HOST.user_folder(place) / "config.json", "trustedFolders")
    is_listed = isinstance(folders, list) and is_inside_any(project, folders)
    return Trust(folder_trusted=is_listed or not place.project)


HOST = Host(
    name="copilot",
    title="Copilot CLI",
    hooks=HookFormat(EVENTS, parse, render, event_in_command=True),
    shell=Shell(
        signs=("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"), session=("COPILOT_AGENT_SESSION_ID",)
    ),
    steps=("Start a new session.",),
    project_steps=("The folder must be trusted.",),
    programs=("copilot",),
    folder=Folder(".copilot", variable="COPILOT_HOME"),
    project_folder=".github",
    settings=_settings,
    commands=SKILLS,
    mcp_client="copilot",
    trust=_trust,
)
