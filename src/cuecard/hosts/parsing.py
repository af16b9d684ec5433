"""The parts of reading an event that all hosts share: common fields, tool calls and the key."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

from cuecard.hosts.commands import SERVER
from cuecard.hosts.fields import Fields, absolute
from cuecard.schema.events import (
    Edit,
    Event,
    Moment,
    Outcome,
    StartSource,
    ToolCall,
    ToolKind,
    Traits,
)
from cuecard.shell.edits import parse_patch
from cuecard.text import head_and_tail

_SOURCES: Mapping[str, StartSource] = {source: source for source in get_args(StartSource)}
_LONGEST_OUTPUT = 100_000
# mcp__cuecard__x, mcp__plugin_NAME_cuecard__x, mcp_cuecard_x, cuecard-x and cuecard_x.
_OURS = re.compile(rf"(?:mcp__(?:plugin_[\w-]{{1,80}}_)?{SERVER}__|(?:mcp_)?{SERVER}[-_])(\w+)")


def common_event(host: str, name: str, moment: Moment, payload: Fields, traits: Traits) -> Event:
    """Build an event from the fields that Claude Code defined and other hosts copied."""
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
    """Return the tool call in a payload of Claude Code's shape, or None if it is about no tool."""
    if event.moment not in ("before_tool", "after_tool"):
        return None
    name, arguments = payload.id("tool_name"), payload.child("tool_input")
    call = tool_call(name, arguments, kinds, event.cwd, payload.id("tool_use_id"))
    return replace(call, result=payload.raw.get("tool_response"))


def keyed(event: Event, stamp: str = "") -> Event:
    """Return the event with the key that tells its second arrival from a new event.

    `stamp` is the host's time of the event, for hosts that give turns and calls no id.
    The names of events and tools are left out, because they differ between a host's two shapes.
    """
    parts = [event.host, event.session, event.agent, event.moment, event.source, event.turn]
    parts += [stamp, event.prompt, event.answer]
    if call := event.tool:
        parts += [call.kind, call.id, call.command, *call.paths, call.output]
        if call.kind == "cuecard":
            parts += [call.name, *(v for v in call.arguments.values() if isinstance(v, str))]
    digest = hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=16)
    is_unique = event.key_is_unique or bool(call and call.id)
    return replace(event, key=digest.hexdigest(), key_is_unique=is_unique)


def tool_call(
    name: str, arguments: Fields, kinds: Mapping[str, ToolKind], cwd: str, call_id: str = ""
) -> ToolCall:
    """Build a call with its command, paths and edits, whichever names the host gives them."""
    if ours := _OURS.fullmatch(name):
        return ToolCall("cuecard", ours[1], call_id, arguments.raw)
    call = ToolCall(kinds.get(name, "other"), name, call_id, arguments.raw)
    if call.kind == "shell":
        return replace(call, command=arguments.text("command"))
    if call.kind not in ("read", "edit"):
        return call
    path = arguments.path("file_path", "filePath", "notebook_path", "path", base=cwd)
    if call.kind == "read":
        return replace(call, paths=(path,) if path else ())
    edits = _edits(arguments, path) if path else _patched(arguments, cwd)
    return replace(call, edits=edits, paths=tuple(dict.fromkeys(edit.path for edit in edits)))


def finished(call: ToolCall, output: str, outcome: Outcome, interrupted: bool = False) -> ToolCall:
    """Return the call with its outcome and its output, of which a long one loses its middle."""
    output = head_and_tail(output, _LONGEST_OUTPUT // 2, _LONGEST_OUTPUT // 2)
    return replace(
        call, output=output, outcome="unknown" if interrupted else outcome, interrupted=interrupted
    )


def exited(call: ToolCall, output: str, code: int | None) -> ToolCall:
    """Return the call with the outcome that its exit code implies."""
    if code is None:
        return finished(call, output, "unknown")
    # A shell reports SIGINT, SIGKILL and SIGTERM as 128 plus the signal.
    interrupted = code < 0 or code in (130, 137, 143)
    return finished(call, output, "failed" if code else "passed", interrupted)


def _edits(arguments: Fields, path: str) -> tuple[Edit, ...]:
    return tuple(
        Edit(
            path,
            old=step.text("old_string", "oldString", "old_str"),
            new=step.text(
                "new_string", "newString", "new_str", "new_source", "content", "file_text"
            ),
            whole="content" in step or "file_text" in step,
        )
        for step in arguments.children("edits") or [arguments]
    )


def _patched(arguments: Fields, cwd: str) -> tuple[Edit, ...]:
    edits = parse_patch(arguments.text("command", "patchText", "patch", "input"))
    return tuple(replace(edit, path=path) for edit in edits if (path := absolute(edit.path, cwd)))
