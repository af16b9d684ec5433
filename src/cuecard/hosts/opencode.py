"""OpenCode, through our plugin, which sends a callback's `input` and `output` as they are."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from cuecard.hosts import claude
from cuecard.hosts.fields import Fields
from cuecard.hosts.keys import keyed
from cuecard.hosts.tools import exited, finished, tool_call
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
    "read": "read",
    "write": "edit",
    "edit": "edit",
    "multiedit": "edit",
    "apply_patch": "edit",
    "task": "subagent",
}
_TRAITS = Traits(loads=("**/AGENTS.md", "**/CLAUDE.md"))


def parse(payload: Fields, name: str) -> Event | None:
    if name not in EVENTS:
        return None
    given, produced = payload.child("input"), payload.child("output")
    event = claude.common_event("opencode", name, EVENTS[name], payload, _TRAITS)
    # A subagent is a session of its own, for which the plugin names the root.
    own, root = given.id("sessionID"), payload.id("root_session")
    if root and event.moment == "stop":
        return None
    call = None
    if event.moment in ("before_tool", "after_tool"):
        arguments = (given if "args" in given else produced).child("args")
        call = tool_call(given.id("tool"), arguments, _KINDS, event.cwd, given.id("callID"))
        call = _finished(call, produced) if event.moment == "after_tool" else call
    typed = [part for part in produced.children("parts") if not part.flag("synthetic")]
    event = replace(
        event,
        moment="subagent_start" if root and event.moment == "session_start" else event.moment,
        session=root or own,
        agent=own if root else "",
        carries_context=event.moment in ("prompt", "after_tool"),
        turn=produced.child("message").id("id"),
        prompt="\n".join(filter(None, (part.text("text") for part in typed))),
        from_user=not root,
        tool=call,
    )
    return keyed(event)


def render(event: Event, reply: Reply) -> dict[str, Any]:
    return {name: text for name, text in asdict(reply).items() if text}


def _finished(call: ToolCall, result: Fields) -> ToolCall:
    if call.kind == "shell":
        return exited(call, result.text("output"), result.child("metadata").number("exit"))
    return finished(
        call, result.blocks("content"), "failed" if result.flag("isError") else "passed"
    )
