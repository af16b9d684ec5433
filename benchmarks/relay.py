"""The MCP relay and `session_start`, at 10,000 cards with a warm manager."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import psutil

from benchmarks.support import RUNS, Installation, Prose, Row, Timing, installation, seconds

HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "b", "version": "1"},
}


class Relay:
    """One `cuecard mcp`, taken through the handshake and `tools/list` as a host does."""

    def __init__(self, cuecard: Installation, command: list[str]) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        self.process = subprocess.Popen(command, cwd=cuecard.project, env=cuecard.env, **pipes)
        self._replies = open(self.process.stdout.fileno(), "rb", closefd=False)  # noqa: SIM115
        self.request("initialize", HELLO)
        self._write({"method": "notifications/initialized"})
        self.tools = self.request("tools/list", {})

    def request(self, method: str, params: dict) -> dict:
        self._write({"id": 1, "method": method, "params": params})
        return json.loads(self._replies.readline())["result"]

    def session_start(self, query: str) -> dict:
        call = {"name": "session_start", "arguments": {"query": query}}
        result = self.request("tools/call", call)["structuredContent"]
        if not result["success"] or result["learnings_count"] < 8:
            raise SystemExit(f"session_start failed: {result}")
        return result

    def close(self) -> None:
        self.process.communicate()

    def _write(self, message: dict) -> None:
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")


def rows() -> Iterator[Row]:
    prose = Prose()
    with installation() as cuecard:
        cuecard.seed(prose.summaries(10_000))
        cuecard.run("run", "start", prose.words(8))
        console_script = [str(Path(sys.executable).with_name("cuecard")), "mcp"]
        registered = [cuecard.home.python, "-I", "-S", cuecard.home.relay_script]
        relay = Relay(cuecard, console_script)
        yield start_to_tools(cuecard, console_script).row("cuecard mcp: start to tools/list", 4)
        yield start_to_tools(cuecard, registered).row("the same as init registers it", 4)
        yield cuecard.compare(relay.session_start, [""] * RUNS).row("session_start", 2)
        queries = [prose.words(6) for _ in range(RUNS)]
        yield cuecard.compare(relay.session_start, queries).row("session_start with a query", 2)
        yield Row(
            "relay's memory", psutil.Process(relay.process.pid).memory_info().rss / 1e6, "MB", 25
        )
        yield Row("default tool list", len(json.dumps(relay.tools)) / 4, "tokens", 1800)
        largest = max(len(json.dumps(relay.session_start(query))) for query in queries)
        yield Row("largest compact result", largest / 4, "tokens", 1000)
        yield Row(
            "manager's memory with every door loaded",
            cuecard.manager.memory_info().rss / 1e6,
            "MB",
            250,
        )
        relay.close()


def start_to_tools(cuecard: Installation, command: list[str]) -> Timing:
    """The relay's exit is not timed, because no host waits for it."""
    own, bare, started = [], [], []
    for _ in range(RUNS):
        bare.append(seconds(subprocess.run, [cuecard.home.python, "-I", "-S", "-c", "pass"]))
        own.append(seconds(lambda: started.append(Relay(cuecard, command))))
        started.pop().close()
    return Timing(median(own), median(bare))
