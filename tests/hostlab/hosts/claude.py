"""Claude Code, over the Messages API."""

import re

from tests.hostlab.hosts import messages_api
from tests.hostlab.hosts.jsonfile import edit_json, read_json
from tests.hostlab.plan import DUMMY_KEY
from tests.hostlab.session import strings
from tests.hostlab.steps import SUBAGENT_TASK
from tests.hostlab.turns import Call, mcp_call

classify = messages_api.classify
reply = messages_api.reply


def prepare(plan, url, env):
    variables = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }
    with edit_json(plan.home / ".claude.json") as state:
        state["hasCompletedOnboarding"] = True
        if plan.trust:
            project = state.setdefault("projects", {}).setdefault(str(plan.project), {})
            project["hasTrustDialogAccepted"] = True
        # Unlike settings.json, this is read whatever --setting-sources says. An earlier run's
        # endpoint has to be replaced, because it would outrank the environment.
        if plan.endpoint_in_home or "ANTHROPIC_BASE_URL" in state.get("env", {}):
            state.setdefault("env", {}).update(variables)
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
    if call.name in messages_api.tool_names(body):
        return [call]
    return [Call("ToolSearch", {"query": f"select:{call.name}", "max_results": 1}), call]
