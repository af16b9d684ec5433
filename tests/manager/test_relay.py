"""The relay as hosts really start it: in odd folders, and in each version of the protocol."""

import json
import subprocess
from pathlib import Path

import pytest

from cuecard import Client, hosts
from cuecard.manager.mcp.server import COMPAT_TOOLS, DEFAULT_TOOLS
from tests.support.program import CUECARD

LESSON = {"summary": "Use pnpm here; npm breaks the lockfile"}
CURRENT = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def request(method, number=1, **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def exchange(folder, message, command=(CUECARD, "mcp")):
    line = json.dumps(message) + "\n"
    done = subprocess.run(command, input=line, cwd=folder, capture_output=True, text=True)
    return json.loads(done.stdout) if done.stdout else None


def call(folder, tool, command=(CUECARD, "mcp"), **arguments):
    return exchange(folder, request("tools/call", name=tool, arguments=arguments), command)[
        "result"
    ]


def summaries(folder):
    return [card.summary for card in Client(folder).recall("pnpm").cards]


def test_the_current_protocol_needs_no_handshake(client, project):
    found = exchange(project, request("server/discover", _meta=CURRENT))["result"]
    assert "2026-07-28" in found["supportedVersions"]
    saved = exchange(project, request("tools/call", name="learn", arguments=LESSON, _meta=CURRENT))
    assert saved["result"]["structuredContent"]["status"] == "recorded"

    later = CURRENT | {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}
    refused = exchange(project, request("tools/list", 7, _meta=later))
    assert (refused["id"], refused["error"]["data"]["requested"]) == (7, "2099-01-01")


def test_a_batch_gets_one_reply_for_each_request(client, project):
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    learn = request("tools/call", 2, name="learn", arguments=LESSON)
    replies = exchange(project, [request("ping"), notification, learn, [request("ping")]])
    assert [(reply["id"], "result" in reply) for reply in replies] == [
        (1, True),
        (2, True),
        (None, False),
    ]
    assert exchange(project, [notification]) is None


@pytest.mark.parametrize("folder", ["~", "/"])
def test_a_server_outside_any_project_asks_for_the_folder(client, project, folder):
    folder = Path(folder).expanduser()
    for tool, arguments in [("learn", LESSON), ("run_start", {"task": "Ship it"})]:
        refused = call(folder, tool, **arguments)
        assert refused["isError"]
        assert "with cwd" in refused["content"][0]["text"]
    assert "absolute path" in call(folder, "learn", **LESSON, cwd="app")["content"][0]["text"]
    assert summaries(folder) == []

    assert not call(folder, "learn", **LESSON, cwd=str(project))["isError"]
    assert summaries(project) == [LESSON["summary"]]
    assert call(folder, "recall", query="pnpm", cwd=str(project))["structuredContent"]["cards"]
    assert not call(folder, "learn", summary="Answer briefly", scope="user")["isError"]
    on_purpose = call(folder, "learn", summary="Photos are in ~/Pictures", cwd=str(folder))
    assert "alone" in on_purpose["structuredContent"]["note"]


def test_only_a_server_outside_any_project_takes_a_folder(client, project):
    def takes_cwd(folder):
        tools = exchange(folder, request("tools/list"))["result"]["tools"]
        return {"cwd" in tool["inputSchema"]["properties"] for tool in tools}

    assert (takes_cwd(Path.home()), takes_cwd(project)) == ({True}, {False})
    assert call(project, "learn", **LESSON, cwd=str(Path.home()))["isError"]


def cursor_event(project, name, **fields):
    ids = {"conversation_id": "c1", "generation_id": "g1", "cursor_version": "3.20.17"}
    return {"hook_event_name": name, "workspace_roots": [str(project)], **ids, **fields}


@pytest.mark.parametrize("expands_placeholder", [True, False])
def test_cursor_saves_to_the_open_project(client, project, expands_placeholder):
    subprocess.run([CUECARD, "init", "--host", "cursor"], cwd=project, check=True)
    client.manager_start()
    folder = Path.home() / ".cursor"
    server = json.loads((folder / "mcp.json").read_text())["mcpServers"]["cuecard"]
    command = [server["command"], *server["args"]]
    if expands_placeholder:
        command = [word.replace("${workspaceFolder}", str(project)) for word in command]
    else:
        hook = json.loads((folder / "hooks.json").read_text())["hooks"]["preToolUse"][0]["command"]
        event = cursor_event(project, "preToolUse", tool_name="MCP:learn", tool_input=LESSON)
        subprocess.run(["sh", "-c", hook], input=json.dumps(event), text=True, cwd=folder)

    assert not call(Path.home(), "learn", command, **LESSON)["isError"]
    assert (summaries(project), summaries(Path.home())) == ([LESSON["summary"]], [])


def test_cursors_hooks_know_each_of_our_tools(project):
    def kind(name):
        event = cursor_event(project, "preToolUse", tool_name=f"MCP:{name}", tool_input={})
        return hosts.parse("cursor", event).tool.kind

    tools = [*DEFAULT_TOOLS, *(tool for extra in COMPAT_TOOLS.values() for tool in extra)]
    assert {kind(tool.name) for tool in tools} == {"cuecard"}
    assert kind("create_issue") == "other"
