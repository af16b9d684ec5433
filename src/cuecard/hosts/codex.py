"""Codex: Claude Code's format, with patches for edits and the exit code kept elsewhere."""

import json
import os
import stat
from collections.abc import Mapping
from dataclasses import replace

from cuecard.hosts import claude
from cuecard.hosts.fields import Fields
from cuecard.hosts.keys import keyed
from cuecard.hosts.tools import exited, finished
from cuecard.schema.events import Event, Moment, ToolCall, ToolKind, Traits

EVENTS: Mapping[str, Moment] = {
    name: moment for name, moment in claude.EVENTS.items() if name != "PostToolUseFailure"
}
_KINDS: Mapping[str, ToolKind] = {
    "Bash": "shell",
    "apply_patch": "edit",
    "view_image": "read",
    "spawn_agent": "subagent",
    "collaborationspawn_agent": "subagent",
}
_TRAITS = Traits(subagents_inherit=True, loads=("**/AGENTS.md", "**/AGENTS.override.md"))
# The line that we want holds the command's whole output, so the first read may start inside it.
_TAIL_BYTES = (64 * 1024, 4 * 1024 * 1024)

render = claude.render


def parse(payload: Fields, name: str) -> Event | None:
    if name not in EVENTS:
        return None
    event = claude.common_event("codex", name, EVENTS[name], payload, _TRAITS)
    call = claude.common_call(event, payload, _KINDS)
    if call and event.moment == "after_tool":
        call = _finished(call, payload)
    return keyed(replace(event, tool=call))


def _finished(call: ToolCall, payload: Fields) -> ToolCall:
    output = payload.text("tool_response") or payload.child("tool_response").blocks("content")
    if call.kind != "shell":
        # Any other tool that fails has no event at all.
        return finished(call, output, "passed")
    return exited(call, output, _exit_code(payload.path("transcript_path"), call.id))


def _exit_code(transcript: str, call_id: str) -> int | None:
    if not transcript or not call_id:
        return None
    wanted = call_id.encode()
    for size in _TAIL_BYTES:
        tail = _tail(transcript, size)
        for line in reversed(tail.split(b"\n")):
            if wanted in line and (item := _completed_item(line)).id("id") == call_id:
                return item.number("exit_code")
        if len(tail) < size:
            break
    return None


def _completed_item(line: bytes) -> Fields:
    try:
        entry = Fields(json.loads(line)).child("payload")
    except (ValueError, RecursionError):
        return Fields(None)
    return entry.child("item") if entry.text("type") == "item_completed" else Fields(None)


def _tail(path: str, size: int) -> bytes:
    try:
        # Opening a pipe or a device could wait for ever.
        if not stat.S_ISREG((status := os.stat(path)).st_mode):
            return b""
        with open(path, "rb") as file:
            file.seek(max(0, status.st_size - size))
            return file.read(size)
    except OSError:
        return b""
