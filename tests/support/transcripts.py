"""A past session, written as Claude Code writes its transcript."""

import json
import re
import uuid
from datetime import UTC, datetime, timedelta


class PastSession:
    """Each method appends records to `path`, a second apart from `at` on, and returns `self`."""

    def __init__(self, user_home, cwd, *, days_ago=30, id=None, agent=""):
        self.id, self.cwd, self.agent = id or str(uuid.uuid4()), str(cwd), agent
        self.at = datetime.now(UTC).replace(microsecond=0) - timedelta(days=days_ago)
        self._user_home = user_home
        folder = user_home / ".claude" / "projects" / re.sub(r"\W", "-", self.cwd)[-100:]
        name = f"{self.id}/subagents/agent-{agent}" if agent else self.id
        self.path = folder / f"{name}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def turn(self, request, answer="Done."):
        return self.prompt(request).say(answer)

    def prompt(self, text, **fields):
        return self.record("user", text, **fields)

    def say(self, text):
        return self.record("assistant", [{"type": "text", "text": text}])

    def shell(self, command, output="", exit_code=0):
        text = f"Exit code {exit_code}\n{output}" if exit_code else output
        result = f"Error: {text}" if exit_code else {"stdout": output, "stderr": ""}
        return self.tool("Bash", {"command": command}, text, result, is_error=bool(exit_code))

    def write(self, path, content="text"):
        arguments = {"file_path": f"{self.cwd}/{path}", "content": content}
        return self.tool("Write", arguments, "File created", {"type": "create"})

    def tool(self, name, arguments, text, result=None, *, is_error=False):
        id = f"toolu_{uuid.uuid4().hex}"
        self.record("assistant", [{"type": "tool_use", "id": id, "name": name, "input": arguments}])
        block = {"type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error}
        return self.record("user", [block], toolUseResult=result)

    def record(self, kind, content, **fields):
        self.at += timedelta(seconds=1)
        record = {
            "type": kind,
            "uuid": str(uuid.uuid4()),
            "sessionId": self.id,
            "cwd": self.cwd,
            "isSidechain": bool(self.agent),
            "timestamp": self.at.isoformat().replace("+00:00", "Z"),
            "message": {"role": kind, "content": content},
        }
        agent = {"agentId": self.agent} if self.agent else {}
        return self.append(json.dumps(record | agent | fields).encode() + b"\n")

    def append(self, data):
        with self.path.open("ab") as file:
            file.write(data)
        return self

    def subagent(self, name="helper"):
        child = PastSession(self._user_home, self.cwd, id=self.id, agent=name)
        child.at = self.at
        return child

    def fork(self):
        """A new session that begins with a copy of this one's records."""
        child = PastSession(self._user_home, self.cwd)
        child.at = self.at + timedelta(hours=1)
        return child.append(self.path.read_bytes())
