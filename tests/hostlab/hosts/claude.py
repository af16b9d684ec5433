"""Claude Code, over the Messages API."""

import json
import re
import uuid

from tests.hostlab.hosts.jsonfile import edit_json, read_json
from tests.hostlab.plan import DUMMY_KEY
from tests.hostlab.session import strings
from tests.hostlab.steps import SUBAGENT_TASK
from tests.hostlab.turns import Call, mcp_call


def prepare(plan, url, env):
    with edit_json(plan.home / ".claude.json") as state:
        state["hasCompletedOnboarding"] = True
        if plan.trust:
            project = state.setdefault("projects", {}).setdefault(str(plan.project), {})
            project["hasTrustDialogAccepted"] = True
    variables = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }
    with edit_json(plan.home / ".claude" / "settings.json") as settings:
        # An earlier run's endpoint would outrank the environment.
        if plan.endpoint_in_home or "ANTHROPIC_BASE_URL" in settings.get("env", {}):
            settings.setdefault("env", {}).update(variables)
    return {} if plan.endpoint_in_home else variables


def command(plan):
    argv = [plan.cli, "-p", plan.prompt, "--output-format", "stream-json", "--verbose"]
    # An allow list, because Claude Code refuses to skip permissions when run as root.
    argv += ["--permission-mode", "acceptEdits", "--allowedTools", ",".join(_allowed(plan))]
    argv += ["--model", plan.model] if plan.model else []
    return [*argv, *(["--continue"] if plan.resume else []), *plan.args]


def _allowed(plan):
    steps = [each for step in plan.steps for each in (step, *step.inner)]
    servers = {step.target.rpartition("/")[0] for step in steps if step.kind == "mcp"} - {""}
    user = read_json(plan.home / ".claude.json")
    local = user.get("projects", {}).get(str(plan.project), {})
    for config in (user, local, read_json(plan.project / ".mcp.json")):
        servers |= set(config.get("mcpServers", {}))
    named = [step.target for step in steps if step.kind == "tool"]
    return ["Bash", "Read", "Write", "Edit", "Agent", *named, *(f"mcp__{s}" for s in servers)]


def classify(path, body):
    if not path.endswith("/messages"):
        return None
    # A compaction request still offers the tools; only its wording gives it away.
    if "<summary> block" in json.dumps(body["messages"][-1]):
        return "compaction"
    if not body.get("tools"):
        return "side"
    return "subagent" if SUBAGENT_TASK in json.dumps(body["messages"][0]) else "main"


def calls(plan, step, body):
    match step.kind:
        case "shell":
            return [Call("Bash", {"command": step.target, "description": "Run a command"})]
        case "read":
            return [Call("Read", {"file_path": plan.path(step)})]
        case "write":
            return [Call("Write", {"file_path": plan.path(step), "content": step.new})]
        case "edit":
            change = {"old_string": step.old, "new_string": step.new}
            return [Call("Edit", {"file_path": plan.path(step), **change})]
        case "subagent":
            task = {"description": "Subtask", "prompt": SUBAGENT_TASK, "run_in_background": False}
            return [Call("Agent", {**task, "subagent_type": "general-purpose"})]
    # MCP tools are usually deferred: listed by name only until ToolSearch loads them.
    call = mcp_call(step, re.findall(r"^mcp__[\w-]+$", "\n".join(strings(body)), re.MULTILINE))
    if any(tool["name"] == call.name for tool in body["tools"]):
        return [call]
    return [Call("ToolSearch", {"query": f"select:{call.name}", "max_results": 1}), call]


def reply(path, body, turn):
    usage = {"input_tokens": turn.input_tokens, "output_tokens": 5}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    message |= {"model": body.get("model", "mock"), "usage": usage}
    if call := turn.call:
        use = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex[:24]}", "name": call.name}
        start, block = {**use, "input": {}}, {**use, "input": call.args}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.args)}
    else:
        start, block = {"type": "text", "text": ""}, {"type": "text", "text": turn.text}
        delta = {"type": "text_delta", "text": turn.text}
    stop = "tool_use" if call else "end_turn"
    if not body.get("stream"):
        return {**message, "content": [block], "stop_reason": stop}
    return [
        {"type": "message_start", "message": {**message, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]
