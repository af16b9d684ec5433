"""Writes Codex's user settings through its own app server, which also knows the hooks' hashes."""

import contextlib
import json
import subprocess
import threading
from functools import partial

from tests.hostlab.processes import kill_group, process_group
from tests.hostlab.turns import ScriptError


def configure(plan, env, settings):
    """Save `settings`, then record what a user's review would: trust in the project and hooks."""
    argv = [plan.cli, "app-server"]
    for key, value in settings.items():
        argv += ["-c", f"{key}={json.dumps(value)}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with process_group(argv, cwd=plan.project, env=env, text=True, **pipes) as server:
        watchdog = threading.Timer(plan.timeout, kill_group, [server])
        watchdog.start()
        try:
            request = partial(_request, server)
            request("initialize", {"clientInfo": {"name": "hostlab", "version": "1"}})
            _upsert(request, settings)
            if plan.trust:
                _trust(request, str(plan.project))
        finally:
            watchdog.cancel()
            with contextlib.suppress(subprocess.TimeoutExpired, OSError):
                server.communicate(timeout=3)


def _trust(request, project):
    _upsert(request, {"projects": {project: {"trust_level": "trusted"}}})
    listed = request("hooks/list", {"cwds": [project]})["data"]
    hooks = [hook for entry in listed for hook in entry["hooks"]]
    if hooks:
        hashes = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        _upsert(request, {"hooks.state": hashes})


def _upsert(request, settings):
    edits = [{"keyPath": k, "value": v, "mergeStrategy": "upsert"} for k, v in settings.items()]
    request("config/batchWrite", {"edits": edits, "reloadUserConfig": True})


def _request(server, method, params):
    message = {"id": method, "method": method, "params": params}
    print(json.dumps(message), file=server.stdin, flush=True)
    for line in server.stdout:
        answer = json.loads(line)
        if answer.get("id") == method:
            if "error" in answer:
                raise ScriptError(f"codex app-server {method}: {answer['error']}")
            return answer["result"]
    raise ScriptError(f"codex app-server ended during {method}")
