"""Runs our commands the way a host would, without starting a session."""

import json
import os
import subprocess
import threading

from cuecard.edge import __version__
from cuecard.edge.home import Home
from cuecard.install.commands import server_words

_SECONDS = 20


def hook_answers(command: str) -> bool:
    """Whether the event travels through the shell and the stub to the manager, and back."""
    try:
        result = subprocess.run(
            ["sh", "-c", command],
            input=json.dumps({"hook_event_name": "CuecardProbe"}).encode(),
            capture_output=True,
            timeout=_SECONDS,
            env=_host_environment(),
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return result.stdout.strip() == b"ok"


def server_answers(home: Home) -> bool:
    client = {"name": "cuecard-doctor", "version": __version__}
    params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
    try:
        with subprocess.Popen(
            server_words(home),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_host_environment(),
        ) as relay:
            assert relay.stdin
            assert relay.stdout
            watchdog = threading.Timer(_SECONDS, relay.kill)
            watchdog.start()
            try:
                relay.stdin.write(json.dumps(request).encode() + b"\n")
                relay.stdin.flush()
                return "result" in json.loads(relay.stdout.readline())
            finally:
                watchdog.cancel()
                relay.kill()
    except (OSError, ValueError):
        return False


def _host_environment() -> dict[str, str]:
    """The commands have to find their home without the variable."""
    return {name: value for name, value in os.environ.items() if name != "CUECARD_HOME"}
