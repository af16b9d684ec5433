"""GitHub Copilot CLI, offline, with its own-provider setting pointed at the Messages API."""

from tests.hostlab.hosts import messages_api
from tests.hostlab.hosts.jsonfile import edit_json
from tests.hostlab.plan import DUMMY_KEY
from tests.hostlab.steps import SUBAGENT_TASK
from tests.hostlab.turns import Call, ScriptError, mcp_call

MODEL = "claude-sonnet-4"

classify = messages_api.classify
reply = messages_api.reply


def prepare(plan, url, env):
    if plan.endpoint_in_home:
        raise ScriptError("Copilot CLI is given its endpoint only through the environment")
    if plan.trust:
        with edit_json(plan.home / ".copilot" / "config.json") as config:
            config["trustedFolders"] = sorted(
                {*config.get("trustedFolders", []), str(plan.project)}
            )
    return {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": url,
        "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
        "COPILOT_MODEL": plan.model or MODEL,
    }


def command(plan):
    argv = [plan.cli, "-p", plan.prompt, "--allow-all-tools"]
    return [*argv, *(["--continue"] if plan.resume else []), *plan.args]


def calls(plan, step, body):
    match step.kind:
        case "shell":
            return [Call("bash", {"command": step.target, "description": "Run a command"})]
        case "read":
            return [Call("view", {"path": plan.path(step)})]
        case "write":
            return [Call("create", {"path": plan.path(step), "file_text": step.new})]
        case "edit":
            change = {"old_str": step.old, "new_str": step.new}
            return [Call("edit", {"path": plan.path(step), **change})]
        case "subagent":
            task = {"name": "subtask", "description": "Subtask", "prompt": SUBAGENT_TASK}
            return [Call("task", {**task, "agent_type": "general-purpose", "mode": "sync"})]
    return [mcp_call(step, messages_api.tool_names(body))]
