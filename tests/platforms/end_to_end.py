"""Uses an installed Cuecard from `init` to `uninstall`, on whichever system runs this.

Run it with the Python of the virtual environment. It needs only the standard library, no host and
no network. `make windows` runs it under Wine.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

WINDOWS = sys.platform == "win32"
RULE = "Use pnpm here; npm breaks the lockfile (naïve, 注意)"


class User:
    """An empty home, with a space and an accent in its name, and one project."""

    def __init__(self, root):
        self.home, self.project = root / "Zoë Smith", root / "Zoë Smith" / "shop"
        (self.project / "src").mkdir(parents=True)
        (self.project / ".git").mkdir()
        (self.project / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
        foreign = ("CUECARD_", "XDG_", "CLAUDE", "CODEX", "GEMINI", "HF_")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(foreign)}
        folders = {"HOME": "", "USERPROFILE": "", "APPDATA": "Roaming", "LOCALAPPDATA": "Local"}
        self.env |= {name: str(self.home / folder) for name, folder in folders.items()}
        self.program = shutil.which("cuecard", path=os.path.dirname(sys.executable))

    def run(self, command, stdin=""):
        done = subprocess.run(
            command, input=stdin.encode(), capture_output=True, cwd=self.project, env=self.env,
            timeout=120,
        )  # fmt: skip
        assert done.returncode == 0, (command, done.stdout, done.stderr)
        return done.stdout.decode()

    def cuecard(self, *words):
        return json.loads(self.run([self.program, *words, "--json"]))

    def hook(self, command, name, **fields):
        """Run a hook as Codex does, and return its reply."""
        event = {"hook_event_name": name, "session_id": str(uuid.uuid4()), "turn_id": "1"}
        event |= {"cwd": str(self.project / "src"), **fields}
        shell = f'cmd.exe /C "{command}"' if WINDOWS else ["sh", "-c", command]
        return json.loads(self.run(shell, json.dumps(event)) or "{}").get("hookSpecificOutput", {})

    def recall_by_mcp(self, query):
        import tomllib

        config = tomllib.loads((self.home / ".codex" / "config.toml").read_text(encoding="utf-8"))
        server = config["mcp_servers"]["cuecard"]
        call = {"name": "recall", "arguments": {"query": query}}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        with subprocess.Popen(
            [server["command"], *server["args"]], cwd=self.project, env=self.env,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
        ) as relay:  # fmt: skip
            relay.stdin.write(json.dumps(request).encode() + b"\n")
            relay.stdin.flush()
            return json.loads(relay.stdout.readline())["result"]["structuredContent"]["cards"]


def step(name, holds):
    print("ok  " if holds else "FAIL", name, flush=True)
    assert holds, name


def play(user):
    user.cuecard("config", "set", "recall.model", "")
    step("init", user.cuecard("init", "--host", "codex", "--yes")["hosts"][0]["mode"] == "auto")
    user.cuecard("learn", RULE, "--on-command", "npm install", "--guard", "--always")
    user.cuecard("learn", "Never remove the data folder", "--on-file", "data/**", "--guard")
    hooks_file = user.home / ".codex" / "hooks.json"
    hooks = json.loads(hooks_file.read_text(encoding="utf-8"))["hooks"]
    command = hooks["SessionStart"][0]["hooks"][0]["command"]

    def briefing():
        return user.hook(command, "SessionStart", source="startup").get("additionalContext", "")

    def stop(text):
        reply = user.hook(command, "PreToolUse", tool_name="Bash", tool_input={"command": text})
        return reply.get("permissionDecisionReason", "")

    step("a briefing, from a subfolder", RULE in briefing())
    step("a guard", RULE in stop("npm.cmd install x" if WINDOWS else "npm install x"))
    removal = "Remove-Item -Recurse ..\\data\\a.db" if WINDOWS else "rm -r ../data/a.db"
    step("a guard on a file", "data folder" in stop(removal))
    step("silence", stop("npm test") == "")
    step("MCP", user.recall_by_mcp("pnpm")[0]["summary"] == RULE)
    doctor = subprocess.run([user.program, "doctor", "--json"], capture_output=True, env=user.env)
    passed = {check["name"] for check in json.loads(doctor.stdout)["checks"] if check["ok"]}
    step("doctor", {"codex: hook runs", "MCP server"} <= passed)

    first = user.cuecard("manager", "status")["pid"]
    user.cuecard("manager", "stop")
    step("stop", not user.cuecard("manager", "status")["running"])
    # On a slow machine the first hook may give up before the manager is there.
    step("a hook starts the manager", any(RULE in briefing() for _ in range(3)))
    step("it is a new one", user.cuecard("manager", "status")["pid"] not in (None, first))

    user.cuecard("uninstall", "--purge", "--yes")
    step("uninstall", not hooks_file.exists() and not list(user.home.rglob("store.db")))
    step("a hook that is left fails open", briefing() == "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        user = User(Path(folder).resolve())
        try:
            play(user)
        finally:
            subprocess.run([user.program, "manager", "stop"], env=user.env, capture_output=True)
