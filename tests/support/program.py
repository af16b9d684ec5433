"""The installed `cuecard` command and the hook stub, run as processes."""

import json
import subprocess
import sys
from pathlib import Path

from cuecard.edge import lifecycle, wire
from cuecard.edge.deploy import deploy

CUECARD = str(Path(sys.executable).with_name("cuecard"))


class Program:
    """`cuecard("learn", "x")` returns the JSON result; `run` returns the finished process."""

    def __init__(self, cwd):
        self.cwd = cwd

    def __call__(self, *arguments, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def run(self, *arguments, cwd=None, input="", **options):
        command = [CUECARD, *map(str, arguments)]
        return subprocess.run(
            command, cwd=cwd or self.cwd, input=input, capture_output=True, text=True, **options
        )


def hook_command(home, host="claude"):
    deploy(home)
    return [home.python, "-I", "-S", home.hook_script, host]


def through_stub(home):
    """A `send` for `FakeSession` that runs the real stub, with its deadlines."""

    def send(host, payload):
        command = hook_command(home, host)
        done = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return send


def through_manager(home):
    """A `send` for `FakeSession` that posts to a real manager, with no deadline."""

    def send(host, payload):
        body = json.dumps(payload).encode()
        status, reply = wire.request(lifecycle.ensure(home), "POST", f"/v1/hooks/{host}", body)
        assert status == 200, reply
        return reply.decode()

    return send


def files_holding(home, text):
    """The files of the home that hold `text` anywhere in their bytes."""
    files = [path for path in Path(home.root).rglob("*") if path.is_file()]
    return [path.name for path in files if text.encode() in path.read_bytes()]


def warm_up(home):
    """Start the manager and load its MCP door."""
    ping = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}'
    accept = {"Accept": "application/json, text/event-stream"}
    assert wire.request(lifecycle.ensure(home), "POST", "/mcp", ping, accept)[0] == 200
