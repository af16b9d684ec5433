"""Claude Code, whose hook format Codex shares and Gemini CLI answers in."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cuecard.hosts.fields import Fields
from cuecard.hosts.keys import keyed
from cuecard.hosts.tools import exited, finished, tool_call
from cuecard.schema.events import Event, Moment, Reply, StartSource, ToolCall, ToolKind, Traits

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
_TRAITS = Traits(
    loads=(
        "**/CLAUDE.md",
        "**/CLAUDE.local.md",
        "**/.claude/rules/**",
        "**/.claude/projects/*/memory/MEMORY.md",
    )
)
_SOURCES: Mapping[str, StartSource] = {"resume": "resume", "clear": "clear", "compact": "compact"}
_EXIT_CODE = re.compile(r"Exit code (\d{1,9})\n?")


def parse(payload: Fields, name: str) -> Event | None:
    if name not in EVENTS:
        return None
    event = common_event("claude", name, EVENTS[name], payload, _TRAITS)
    call = common_call(event, payload, KINDS)
    if call and name == "PostToolUse":
        call = _succeeded(call, payload)
    elif call and name == "PostToolUseFailure":
        call = _failed(call, payload)
    from_user = not event.prompt.startswith("<task-notification>")
    return keyed(replace(event, tool=call, from_user=from_user))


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


def common_event(host: str, name: str, moment: Moment, payload: Fields, traits: Traits) -> Event:
    """The fields that other hosts have copied from this one."""
    return Event(
        host=host,
        name=name,
        moment=moment,
        session=payload.id("session_id"),
        cwd=payload.path("cwd"),
        traits=traits,
        carries_context=moment not in ("stop", "session_end"),
        can_deny=moment == "before_tool",
        agent=payload.id("agent_id"),
        turn=payload.id("prompt_id", "turn_id"),
        source=_SOURCES.get(payload.text("source"), "startup"),
        prompt=payload.text("prompt") if moment == "prompt" else "",
        answer=payload.text("last_assistant_message"),
    )


def common_call(event: Event, payload: Fields, kinds: Mapping[str, ToolKind]) -> ToolCall | None:
    if event.moment not in ("before_tool", "after_tool"):
        return None
    name, arguments = payload.id("tool_name"), payload.child("tool_input")
    call = tool_call(name, arguments, kinds, event.cwd, payload.id("tool_use_id"))
    return replace(call, result=payload.raw.get("tool_response"))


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
