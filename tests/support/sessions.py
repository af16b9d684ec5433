"""A session that sends hook events in a host's own shapes."""

import json
import math
import uuid

from cuecard import hosts
from cuecard.core import Caller

_GEMINI_EVENTS = {
    "UserPromptSubmit": "BeforeAgent",
    "PreToolUse": "BeforeTool",
    "PostToolUse": "AfterTool",
    "Stop": "AfterAgent",
}
_GEMINI_TOOLS = {"Bash": "run_shell_command", "Read": "read_file", "Write": "write_file"}


def in_process(app, deadline=math.inf):
    """A `send` for `FakeSession` that needs no manager."""

    def send(host, payload):
        event = hosts.parse(host, payload)
        return hosts.render(event, app.answer(event, deadline)) if event else ""

    return send


class FakeSession:
    """Each method returns the context that the model would get. `reply` is the whole last one."""

    def __init__(self, send, cwd, host="claude", id=None):
        self.send, self.cwd, self.host = send, str(cwd), host
        self.id = id or str(uuid.uuid4())
        self.turn = None
        self.reply = {}

    @property
    def caller(self):
        """This session's agent, as an MCP tool call would name it."""
        return Caller("agent", self.cwd, self.id)

    def payload(self, name, **fields):
        payload = {"session_id": self.id, "cwd": self.cwd, "transcript_path": "/nowhere/t.jsonl"}
        if self.host == "gemini":
            name = _GEMINI_EVENTS.get(name, name)
            payload["timestamp"] = uuid.uuid4().hex
            fields.pop("tool_use_id", None)
            if "tool_name" in fields:
                fields["tool_name"] = _GEMINI_TOOLS.get(fields["tool_name"], fields["tool_name"])
        elif self.turn and name != "SessionStart":
            payload["turn_id" if self.host == "codex" else "prompt_id"] = self.turn
        return payload | {"hook_event_name": name} | fields

    def event(self, name, **fields):
        printed = self.send(self.host, self.payload(name, **fields))
        self.reply = json.loads(printed) if printed else {}
        return self.reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    def start(self, source="startup"):
        return self.event("SessionStart", source=source)

    def prompt(self, text):
        self.turn = str(uuid.uuid4())
        return self.event("UserPromptSubmit", prompt=text)

    def before(self, command, **fields):
        return self.event("PreToolUse", **_call("Bash", command=command), **fields)

    def after(self, command, output="", exit_code=0, **fields):
        call = _call("Bash", command=command) | fields
        if self.host == "claude" and exit_code:
            return self.event(
                "PostToolUseFailure", error=f"Exit code {exit_code}\n{output}", **call
            )
        status = f"\nExit Code: {exit_code}" if exit_code else ""
        response = {
            "claude": {"stdout": output, "stderr": ""},
            "codex": output,
            "gemini": {"llmContent": f"Output: {output}{status}\nProcess Group PGID: 1"},
        }[self.host]
        return self.event("PostToolUse", tool_response=response, **call)

    def shell(self, command, output="", exit_code=0):
        return "\n".join(
            filter(None, [self.before(command), self.after(command, output, exit_code)])
        )

    def read(self, path):
        return self._tool(_call("Read", file_path=f"{self.cwd}/{path}"))

    def write(self, path, content="text"):
        if self.host != "codex":
            return self._tool(_call("Write", file_path=f"{self.cwd}/{path}", content=content))
        added = "".join(f"+{line}\n" for line in content.splitlines())
        patch = f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch"
        return self._tool(_call("apply_patch", command=patch))

    def stop(self, said="Done."):
        field = "prompt_response" if self.host == "gemini" else "last_assistant_message"
        return self.event("Stop", **{field: said})

    def end(self):
        return self.event("SessionEnd", reason="other")

    def _tool(self, call):
        before = self.event("PreToolUse", **call)
        after = self.event("PostToolUse", tool_response={}, **call)
        return "\n".join(filter(None, [before, after]))


def _call(tool, **arguments):
    return {"tool_name": tool, "tool_input": arguments, "tool_use_id": uuid.uuid4().hex}
