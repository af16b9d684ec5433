"""Copilot CLI, which sends each event in its own shape and, to Claude Code's hooks, in theirs."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from cuecard.hosts import claude
from cuecard.hosts.fields import Fields
from cuecard.hosts.keys import keyed
from cuecard.hosts.tools import exited, finished, tool_call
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
    loads=(
        "**/AGENTS.md",
        "**/CLAUDE.md",
        "**/.github/copilot-instructions.md",
        "**/.github/instructions/**",
    ),
)
_EXIT_CODE = re.compile(r"<[^<>]{0,80} with exit code (-?\d{1,9})>")


def parse(payload: Fields, name: str) -> Event | None:
    moment = EVENTS.get(name) or claude.EVENTS.get(name)
    parent = payload.id("parentAgentId", "parent_agent_id")
    if moment is None or moment == "subagent_start" or (parent and moment == "stop"):
        return None
    # A subagent is a session of its own, and begins with a prompt that the user did not write.
    if parent and moment == "prompt":
        moment = "subagent_start"
    event = claude.common_event("copilot", name, moment, payload, _TRAITS)
    call = None
    if moment in ("before_tool", "after_tool"):
        call = tool_call(
            payload.id("toolName", "tool_name"), _arguments(payload), _KINDS, event.cwd
        )
        call = _finished(call, payload) if moment == "after_tool" else call
    own = payload.id("sessionId", "session_id")
    event = replace(event, session=parent or own, agent=own if parent else "", tool=call)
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


def _arguments(payload: Fields) -> Fields:
    """An object, that object as JSON text, or a bare patch."""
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
    """One shape gives the event's time as a number and the other as text."""
    try:
        return str(round(datetime.fromisoformat(payload.text("timestamp")).timestamp() * 1000))
    except (ValueError, OverflowError, OSError):
        return str(payload.number("timestamp") or "")
