"""OpenCode, with its built-in Anthropic provider pointed at the scripted model."""

import json

from tests.hostlab.hosts import messages_api
from tests.hostlab.plan import DUMMY_KEY
from tests.hostlab.steps import SUBAGENT_TASK
from tests.hostlab.turns import Call, ScriptError, mcp_call

MODEL = "scripted"

classify = messages_api.classify
reply = messages_api.reply


def prepare(plan, url, env):
    if plan.endpoint_in_home:
        raise ScriptError("OpenCode is given its endpoint only through the environment")
    model = plan.model or MODEL
    provider = {"options": {"baseURL": f"{url}/v1", "apiKey": DUMMY_KEY}, "models": {model: {}}}
    config = {
        "provider": {"anthropic": provider},
        "enabled_providers": ["anthropic"],
        "model": f"anthropic/{model}",
        "small_model": f"anthropic/{model}",
    }
    return {
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        # It installs its plugin package at start-up, and would keep retrying without a network.
        "npm_config_offline": "true",
    }


def command(plan):
    argv = [plan.cli, "run", "--auto", *(["--continue"] if plan.resume else [])]
    return [*argv, *plan.args, plan.prompt]


def calls(plan, step, body):
    match step.kind:
        case "shell":
            return [Call("bash", {"command": step.target, "description": "Run a command"})]
        case "read":
            return [Call("read", {"filePath": plan.path(step)})]
        case "write":
            return [Call("write", {"filePath": plan.path(step), "content": step.new})]
        case "edit":
            change = {"oldString": step.old, "newString": step.new}
            return [Call("edit", {"filePath": plan.path(step), **change})]
        case "subagent":
            task = {"description": "Subtask", "prompt": SUBAGENT_TASK}
            return [Call("task", {**task, "subagent_type": "general"})]
    return [mcp_call(step, messages_api.tool_names(body))]
