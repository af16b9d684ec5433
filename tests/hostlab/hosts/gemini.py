"""Gemini CLI, over the generateContent API."""

from tests.hostlab.hosts.jsonfile import edit_json
from tests.hostlab.plan import DUMMY_KEY
from tests.hostlab.steps import SUBAGENT_TASK
from tests.hostlab.turns import Call, mcp_call

# A fixed model avoids the routing request that the default, "auto", makes first.
MODEL = "gemini-2.5-pro"


def prepare(plan, url, env):
    folder = plan.home / ".gemini"
    with edit_json(folder / "settings.json") as settings:
        auth = settings.setdefault("security", {}).setdefault("auth", {})
        auth["selectedType"] = "gemini-api-key"
        settings.setdefault("model", {}).setdefault("name", MODEL)
        settings.setdefault("privacy", {})["usageStatisticsEnabled"] = False
        settings.setdefault("telemetry", {})["enabled"] = False
        general = settings.setdefault("general", {})
        general.update(enableAutoUpdate=False, enableAutoUpdateNotification=False)
    if plan.trust:
        with edit_json(folder / "trustedFolders.json") as folders:
            folders[str(plan.project)] = "TRUST_FOLDER"
    variables = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": DUMMY_KEY}
    if not plan.endpoint_in_home:
        return variables
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    return {}


def command(plan):
    argv = [plan.cli, "-p", plan.prompt, "--approval-mode", "yolo"]
    argv += ["--model", plan.model] if plan.model else []
    return [*argv, *(["--resume", "latest"] if plan.resume else []), *plan.args]


def classify(path, body):
    if not path.lower().endswith("generatecontent"):
        return None
    tools = _tools(body)
    if not tools:
        return "side"
    return "subagent" if "complete_task" in tools else "main"


def _tools(body):
    groups = body.get("tools") or []
    return [tool["name"] for group in groups for tool in group.get("functionDeclarations", [])]


def calls(plan, step, body):
    match step.kind:
        case "shell":
            return [Call("run_shell_command", {"command": step.target})]
        case "read":
            return [Call("read_file", {"file_path": plan.path(step)})]
        case "write":
            return [Call("write_file", {"file_path": plan.path(step), "content": step.new})]
        case "edit":
            change = {"instruction": "Edit it", "old_string": step.old, "new_string": step.new}
            return [Call("replace", {"file_path": plan.path(step), **change})]
        case "subagent":
            return [Call("invoke_agent", {"agent_name": "generalist", "prompt": SUBAGENT_TASK})]
    return [mcp_call(step, [name for name in _tools(body) if name.startswith("mcp_")])]


def reply(path, body, turn):
    call = turn.call
    if call is None and "complete_task" in _tools(body):
        call = Call("complete_task", {"result": {"response": turn.text}})
    part = {"functionCall": {"name": call.name, "args": call.args}} if call else {"text": turn.text}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    tokens = turn.input_tokens
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 5, "totalTokenCount": tokens + 5}
    response = {"candidates": [candidate], "usageMetadata": usage}
    return [response] if "streamGenerateContent" in path else response
