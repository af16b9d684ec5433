"""Gemini CLI, which carries context only on a prompt and after a tool that did not error."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cuecard.hosts import claude
from cuecard.hosts.fields import Fields
from cuecard.hosts.gemini_log import is_unlogged
from cuecard.hosts.keys import keyed
from cuecard.hosts.tools import exited, finished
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
_TRAITS = Traits(signals_compaction=False, names_subagents=False, loads=("**/GEMINI.md",))
# The lines that follow a command's output, last first.
_TRAILERS = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")
_CANCELLED = re.compile(r"Command was (automatically )?cancelled")


def parse(payload: Fields, name: str) -> Event | None:
    # With the trigger "auto" it fires before every model call, whether or not it compresses.
    if name not in EVENTS or (name == "PreCompress" and payload.text("trigger") != "manual"):
        return None
    event = claude.common_event("gemini", name, EVENTS[name], payload, _TRAITS)
    call = claude.common_call(event, payload, _KINDS)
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
        prompt=_without_hook_context(event.prompt),
        may_continue=is_unlogged(payload.path("transcript_path"), event.session, event.prompt),
        answer=payload.text("prompt_response"),
        tool=call,
    )
    return keyed(event, payload.id("timestamp"))


def render(event: Event, reply: Reply) -> dict[str, Any]:
    denial = {"decision": "deny", "reason": reply.denial} if reply.denial else {}
    return denial | claude.render(event, replace(reply, denial=""))


def _without_hook_context(prompt: str) -> str:
    if not prompt.startswith("<hook_context>"):
        return prompt
    _, closed, rest = prompt.partition("</hook_context>")
    return rest.lstrip("\n") if closed else prompt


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
