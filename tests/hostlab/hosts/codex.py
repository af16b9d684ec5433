"""Codex, over the Responses API."""

import json
import re
import shlex
import subprocess
import uuid

from tests.hostlab.hosts.codex_config import configure
from tests.hostlab.plan import DUMMY_KEY, UnavailableError
from tests.hostlab.steps import SUBAGENT_TASK
from tests.hostlab.turns import Call, ScriptError


def prepare(plan, url, env):
    # Codex takes no provider from the environment, so the endpoint always goes in the home.
    (plan.home / ".codex").mkdir(exist_ok=True)
    variables = {"CODEX_HOME": str(plan.home / ".codex")}
    settings = {
        "model_providers.hostlab.name": "hostlab",
        "model_providers.hostlab.base_url": f"{url}/v1",
        "model_providers.hostlab.wire_api": "responses",
        "model_providers.hostlab.experimental_bearer_token": DUMMY_KEY,
        "model_provider": "hostlab",
        "check_for_update_on_startup": False,
        "analytics.enabled": False,
    }
    configure(plan, env | variables, settings)
    if plan.sandbox:
        _require_sandbox(plan, env | variables)
    return {} if plan.endpoint_in_home else variables


def _require_sandbox(plan, env):
    # A sandbox that cannot start fails every command, which a test could take for a denial.
    argv = [plan.cli, "sandbox", "--", "true"]
    probe = subprocess.run(
        argv, cwd=plan.project, env=env, capture_output=True, text=True, timeout=plan.timeout
    )
    if probe.returncode != 0:
        raise UnavailableError(f"Codex's sandbox does not start here: {probe.stderr}")


def command(plan):
    argv = [plan.cli, "exec", "--skip-git-repo-check"]
    argv += [] if plan.sandbox else ["--dangerously-bypass-approvals-and-sandbox"]
    argv += ["--model", plan.model] if plan.model else []
    return [*argv, *plan.args, *(["resume", "--last"] if plan.resume else []), plan.prompt]


def classify(path, body):
    if not path.endswith("/responses"):
        return None
    turn = json.loads(body.get("client_metadata", {}).get("x-codex-turn-metadata", "{}"))
    purpose = turn.get("request_kind", "turn")
    if purpose == "compaction":
        return "compaction"
    if purpose != "turn" or not _tools(body):
        return "side"
    return "subagent" if turn.get("parent_thread_id") else "main"


def _tools(body):
    """Map the offered tools to their namespaces. Newer models list them in `input`."""
    specs = list(body.get("tools") or [])
    specs += [spec for item in body.get("input", []) for spec in item.get("tools") or []]
    found = {}
    for spec in specs:
        if spec["type"] == "namespace":
            found |= {tool["name"]: spec["name"] for tool in spec["tools"]}
        else:
            found[spec.get("name", spec["type"])] = None
    return found


def calls(plan, step, body):
    tools = _tools(body)
    match step.kind:
        case "shell":
            return [_call(tools, "exec_command", {"cmd": step.target})]
        case "read":
            return [_call(tools, "exec_command", {"cmd": f"cat {shlex.quote(step.target)}"})]
        case "write":
            return [_call(tools, "apply_patch", _patch(f"Add File: {step.target}", step))]
        case "edit":
            return [_call(tools, "apply_patch", _patch(f"Update File: {step.target}\n@@", step))]
        case "subagent":
            task = {"task_name": f"sub_{uuid.uuid4().hex[:6]}", "message": SUBAGENT_TASK}
            wait = {"timeout_ms": 30000}
            return [_call(tools, "spawn_agent", task), _call(tools, "wait_agent", wait)]
    return [_mcp_call(tools, step)]


def _call(tools, name, args):
    if name in tools or "exec" not in tools:
        return Call(name, args, tools.get(name))
    # "Code mode": the model reaches ordinary tools from a JavaScript cell.
    return Call("exec", f"text(await tools.{name}({json.dumps(args)}));", tools["exec"])


def _patch(header, step):
    removed = [f"-{line}" for line in step.old.splitlines()]
    added = [f"+{line}" for line in step.new.splitlines()]
    return "\n".join(["*** Begin Patch", f"*** {header}", *removed, *added, "*** End Patch"])


def _mcp_call(tools, step):
    if "exec" not in tools:
        server, _, tool = step.target.rpartition("/")
        if not server:
            raise ScriptError("with this Codex model, name the MCP tool as SERVER/TOOL")
        return Call(tool, step.args, "mcp__" + re.sub(r"\W", "_", server))
    suffix = json.dumps("__" + re.sub(r"\W", "_", step.target.replace("/", "__")))
    find = f"ALL_TOOLS.find(t => t.name.startsWith('mcp__') && t.name.endsWith({suffix}))"
    return Call("exec", f"text(await tools[{find}.name]({json.dumps(step.args)}));", tools["exec"])


def reply(path, body, turn):
    if call := turn.call:
        item = {"call_id": f"call_{uuid.uuid4().hex[:24]}", "name": call.name}
        item |= {"namespace": call.namespace} if call.namespace else {}
        if isinstance(call.args, str):
            item |= {"type": "custom_tool_call", "input": call.args}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(call.args)}
    else:
        item = {"type": "message", "role": "assistant", "id": f"msg_{uuid.uuid4().hex}"}
        item["content"] = [{"type": "output_text", "text": turn.text}]
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    tokens = turn.input_tokens
    usage = {"input_tokens": tokens, "output_tokens": 5, "total_tokens": tokens + 5}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]
