import asyncio
import json
import os
import signal
import subprocess
from urllib.parse import urlencode

import pytest
from mcp import Client as McpClient
from mcp import StdioServerParameters

from cuecard import Client
from cuecard.edge.files import read_fields
from cuecard.manager.mcp.instructions import instructions
from tests.support.program import CUECARD, through_manager
from tests.support.repositories import make_repository
from tests.support.sessions import FakeSession

TOOLS = {"session_start", "recall", "learn", "read", "update", "run_start", "checkpoint", "run"}


def stdio(project, *arguments):
    return StdioServerParameters(
        command=CUECARD, args=["mcp", *arguments], cwd=project, env=dict(os.environ)
    )


def http_url(client, home, project):
    token = read_fields(home.token)["token"] if client.manager_start() else ""
    return f"{client.manager_status().url}/t/{token}/mcp?{urlencode({'cwd': project})}"


async def call(mcp, tool, **arguments):
    result = await mcp.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


def relay(project, *calls, **options):
    """Send raw `tools/call` parameters through the relay, and return the replies in order."""
    lines = [
        {"jsonrpc": "2.0", "id": n, "method": "tools/call", "params": c}
        for n, c in enumerate(calls)
    ]
    text = "".join(json.dumps(line) + "\n" for line in lines)
    done = subprocess.run(
        [CUECARD, "mcp"], input=text, cwd=project, capture_output=True, text=True, **options
    )
    return sorted(map(json.loads, done.stdout.splitlines()), key=lambda reply: reply["id"])


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_official_client_uses_every_tool(client, home, project, transport):
    async def session(target):
        async with McpClient(target) as mcp:
            tools = (await mcp.list_tools()).tools
            assert {tool.name for tool in tools} >= TOOLS
            reading = {tool.name for tool in tools if tool.annotations.read_only_hint}
            assert reading & TOOLS == {"session_start", "recall", "read"}
            listed = [
                tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools
            ]
            assert len(json.dumps({"tools": listed})) / 4 <= 1800

            card = (await call(mcp, "learn", summary="Deploys need the VPN", type="gotcha"))["id"]
            assert (await call(mcp, "recall", query="deploy vpn"))["cards"][0]["id"] == card
            assert (await call(mcp, "update", id=card, detail="Ask Ops"))["revision"] == 2
            assert (await call(mcp, "read", id=card))["origin"] == "agent"
            await call(mcp, "run_start", task="Ship it")
            await call(mcp, "checkpoint", message="Built", phase="deliver", progress=80)
            start = await call(mcp, "session_start")
            assert (start["learnings"][0]["detail"], start["run"]["last_checkpoint"]) == (
                "Ask Ops",
                "Built",
            )
            assert (await call(mcp, "run", action="finish"))["active_run"] is None

            for tool, arguments, cause in [
                ("learn", {}, "summary: Field required"),
                ("learn", {"summary": "x", "type": "tip"}, "'gotcha', 'pattern'"),
                ("learn", {"summary": "x", "guard": True, "on_command": ["rm"]}, "Only the user"),
                ("read", {"id": "nope"}, "recall"),
                ("teleport", {}, "session_start"),
            ]:
                refused = await mcp.call_tool(tool, arguments)
                assert refused.is_error
                assert cause in refused.content[0].text

    asyncio.run(
        session(stdio(project) if transport == "stdio" else http_url(client, home, project))
    )
    assert client.list().total == 1


def test_a_stdio_session_outlives_the_manager_and_offers_trws_names(client, project):
    async def session():
        async with McpClient(stdio(project, "--compat", "trw")) as mcp:
            check = {"type": "glob_exists", "target": "README.md"}
            learned = await call(
                mcp, "trw_learn", summary="Totals use Decimal", type="incident", tags=["billing"],
                evidence=["cart.py"], assertions=[check], confidence="high",
            )  # fmt: skip
            run = await call(mcp, "trw_init", task_name="cart-rewrite", task_type="coding")
            os.kill(client.manager_status().pid, signal.SIGKILL)
            await call(mcp, "trw_checkpoint", message="API done", run_path=run["run_path"])
            for query, tags, count in [
                ("decimal totals", [], 1),
                ("*", ["billing"], 1),
                ("*", ["ui"], 0),
            ]:
                found = (await call(mcp, "trw_recall", query=query, tags=tags))["learnings"]
                assert [card["id"] for card in found] == [learned["learning_id"]] * count
            assert (await call(mcp, "trw_session_start"))["run"]["last_checkpoint"] == "API done"

    asyncio.run(session())


def test_a_call_is_tied_to_the_real_session_and_its_project(client, home, project, tmp_path):
    claude, codex, gemini = (
        FakeSession(through_manager(home), project, h) for h in ("claude", "codex", "gemini")
    )
    claude.event(
        "PreToolUse",
        tool_name="mcp__cuecard__run_start",
        tool_input={"task": "A"},
        tool_use_id="t1",
    )
    codex.start()
    context = {"server_name": "cuecard", "tool_name": "run_start"}
    gemini.event(
        "PreToolUse",
        tool_name="mcp_cuecard_run_start",
        tool_input={"task": "C"},
        mcp_context=context,
    )
    relay(
        tmp_path,
        {"name": "run_start", "arguments": {"task": "A"}, "_meta": {"claudecode/toolUseId": "t1"}},
        {"name": "run_start", "arguments": {"task": "B"}, "_meta": {"sessionId": codex.id}},
    )
    relay(project, *({"name": "run_start", "arguments": {"task": task}} for task in "CD"))
    pins = {run.task: run.session for run in client.run_list().runs}
    assert pins == {"A": claude.id, "B": codex.id, "C": gemini.id, "D": None}


def test_a_session_that_moved_into_a_paused_project_writes_nowhere(client, home, project, tmp_path):
    session = FakeSession(through_manager(home), project, "codex")
    session.start()
    private = make_repository(tmp_path / "private")
    Client(private).pause()
    learn = {"name": "learn", "arguments": {"summary": "x"}, "_meta": {"sessionId": session.id}}
    assert "paused" in relay(private, learn)[0]["result"]["content"][0]["text"]
    assert client.list().total == 0


def test_with_no_manager_the_relay_answers_with_an_error(project, tmp_path, monkeypatch):
    monkeypatch.setenv("CUECARD_URL", f"unix://{tmp_path}/none")
    (reply,) = relay(project, {"name": "recall", "arguments": {"query": "x"}})
    assert (reply["id"], "No manager answers" in reply["error"]["message"]) == (0, True)


def test_the_first_250_characters_of_the_instructions_stand_alone():
    opening = instructions().partition("\n")[0]
    assert len(opening) <= 250
    assert all(tool in opening for tool in ("session_start", "recall", "learn", "checkpoint"))
