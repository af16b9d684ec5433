"""What tool calls have in common in every host."""

import re
from collections.abc import Mapping
from dataclasses import replace

from cuecard.hosts.fields import Fields, absolute
from cuecard.hosts.patches import parse_patch
from cuecard.schema.events import Edit, Outcome, ToolCall, ToolKind

SERVER = "cuecard"
"""The name under which hosts know our MCP server."""

_LONGEST_OUTPUT = 100_000
# mcp__cuecard__x, mcp__plugin_NAME_cuecard__x, mcp_cuecard_x, cuecard-x and cuecard_x.
_OURS = re.compile(rf"(?:mcp__(?:plugin_[\w-]{{1,80}}_)?{SERVER}__|(?:mcp_)?{SERVER}[-_])(\w+)")


def tool_call(
    name: str, arguments: Fields, kinds: Mapping[str, ToolKind], cwd: str, call_id: str = ""
) -> ToolCall:
    """Hosts name their tools differently, but their arguments in only a few ways."""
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
    if len(output) > _LONGEST_OUTPUT:
        half = _LONGEST_OUTPUT // 2
        output = f"{output[:half]}\n{output[-half:]}"
    return replace(
        call, output=output, outcome="unknown" if interrupted else outcome, interrupted=interrupted
    )


def exited(call: ToolCall, output: str, code: int | None) -> ToolCall:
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
        )
        for step in arguments.children("edits") or [arguments]
    )


def _patched(arguments: Fields, cwd: str) -> tuple[Edit, ...]:
    edits = parse_patch(arguments.text("command", "patchText", "patch", "input"))
    return tuple(replace(edit, path=path) for edit in edits if (path := absolute(edit.path, cwd)))
