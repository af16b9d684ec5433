"""OpenCode 2, which takes the settings of version 1, and names its tools differently."""

import json

from tests.hostlab.hosts.opencode import classify, prepare, reply
from tests.hostlab.steps import SUBAGENT_TASK
from tests.hostlab.turns import Call

__all__ = ["calls", "classify", "command", "prepare", "reply"]


def command(plan):
    # Otherwise it starts a background service, which would outlive the namespace's model.
    argv = [plan.cli, "run", "--standalone", "--auto", *(["--continue"] if plan.resume else [])]
    return [*argv, *plan.args, plan.prompt]


def calls(plan, step, body):
    match step.kind:
        case "shell":
            return [Call("shell", {"command": step.target})]
        case "read":
            return [Call("read", {"path": plan.path(step)})]
        case "write":
            return [Call("write", {"path": plan.path(step), "content": step.new})]
        case "edit":
            change = {"oldString": step.old, "newString": step.new}
            return [Call("edit", {"path": plan.path(step), **change})]
        case "subagent":
            task = {"agent": "general", "description": "Subtask", "prompt": SUBAGENT_TASK}
            return [Call("subagent", task)]
    # It offers MCP tools only to code.
    code = f"return await tools.{step.target.replace('/', '.')}({json.dumps(step.args)})"
    return [Call("execute", {"code": code})]
