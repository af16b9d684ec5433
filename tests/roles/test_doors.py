"""Roles through a real manager: the CLI, plain GETs, MCP and RabiRoute's routes."""

import json
import os
import re
import urllib.error
import urllib.request

from cuecard.edge import lifecycle, wire
from tests.support.program import through_manager
from tests.support.sessions import FakeSession

CARD = ("--role", "Reviewer", "--title", "Refunds", "--focus", "money", "--keyword", "refund")
FIELDS = {"title": "Refunds", "focus": "money", "keywords": ["refund"], "content": "Ask first."}


def fetch(url, method="GET", body=None):
    """With no header of ours, and past any proxy."""
    data = None if body is None else json.dumps(body).encode()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(url, data, method=method)) as reply:
            return reply.status, json.load(reply)
    except urllib.error.HTTPError as error:
        with error:
            return error.code, json.load(error)


def test_the_commands(cuecard, tmp_path):
    persona = tmp_path / "persona.md"
    persona.write_bytes("You review code.\r\n".encode("utf-16"))

    cuecard("role", "add", "Reviewer", "--persona", persona)
    made = [
        cuecard(kind, "add", *CARD, "--content", "Ask.") for kind in ("memory", "plan", "skill")
    ]
    plan = cuecard("plan", "edit", made[1]["id"], "--start", "s1")
    packet = cuecard("deliver", "--role", "Reviewer", "A refund")

    assert [role["id"] for role in cuecard("roles")["roles"]] == ["Reviewer"]
    assert plan["plan"]["status"] == "in_progress"
    assert "| You review code." in packet["text"]
    assert len(packet["required_reads"]) == 3
    for read in packet["required_reads"]:
        assert fetch(packet["api_base"] + read["path"])[1]["detail"] == "Ask."
    assert cuecard("bind", "--session", "a/b c", "--role", "Reviewer")["role"] == "Reviewer"
    assert cuecard("unbind", "--session", "a/b c")["session"] == "a/b c"
    assert cuecard("status", "--session", "a/b c")["role"] is None
    refused = cuecard.run("memory", "add", *CARD)
    assert (refused.returncode, refused.stderr[:9]) == (1, "--content")
    as_agent = os.environ | {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s"}
    refused = cuecard.run("bind", "--session", "s", "--role", "Reviewer", env=as_agent)
    assert "Only the user" in refused.stderr


def test_a_plain_get_fetches_a_required_read_and_nothing_else(client, home, project):
    for role in ("Reviewer", "Writer"):
        client.role_add(role, "A persona.")
    long = FIELDS | {"content": "Long. " * 300}
    mine, theirs = (client.knowledge_add(r, "memory", **long) for r in ("Reviewer", "Writer"))
    session = FakeSession(through_manager(home), project)
    base = re.search(r"^API base: (\S+)$", session.prompt("[cue:use Reviewer] refund"), re.M)[1]
    assert client.binding(session.id).unread == [mine.id]

    assert fetch(f"{base}/v1/cards/{mine.id}")[1]["detail"] == mine.detail

    assert client.binding(session.id).unread == []
    assert fetch(f"{base}/v1/cards/{theirs.id}?session=other")[0] == 404
    assert fetch(f"{base}/v1/roles")[0] == 403
    assert fetch(f"{base}/v1/bindings", "POST", {"session": session.id, "role": "Writer"})[0] == 403
    assert (
        fetch(f"{base}/api/codex-hook/sessions/{session.id}", "PUT", {"roleId": "Writer"})[0] == 403
    )


def test_the_mcp_tools(client, home, project):
    client.role_add("Reviewer", "You review code.")
    client.bind("s1", "Reviewer")
    home_settings = "[roles]\neligible_hours = 0\ndue_hours = 0\n"
    with open(home.settings, "a") as file:
        file.write(home_settings)

    def rpc(method, params):
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        accepts = {"Accept": "application/json, text/event-stream"}
        reply = wire.request(lifecycle.ensure(home), "POST", f"/mcp?cwd={project}", body, accepts)
        return json.loads(reply[1])["result"]

    def call(tool, session="s1", **arguments):
        params = {"name": tool, "arguments": arguments, "_meta": {"sessionId": session}}
        result = rpc("tools/call", params)
        return result.get("structuredContent") or result["content"][0]["text"]

    memory = call("role_save", **FIELDS, persona=None, revision=None, steps=None)
    plan = call("role_save", **FIELDS, steps=[{"title": "Sketch"}, {"title": "Build"}])
    steps = [{"title": "Sketch", "status": "done"}, {"title": "Build", "status": "in_progress"}]

    assert call("role_save", id=plan["id"], steps=steps)["plan"]["current_step_id"] == "s2"
    assert call("role_save", **FIELDS | {"focus": "a\nb"}).startswith("focus: ")
    assert call("update", id=memory["id"], detail="Ask twice.", revision=1)["revision"] == 2
    assert call("update", id=memory["id"], detail="Stale.", revision=1).startswith("revision: ")
    assert {card["id"] for card in call("role")["cards"]} == {memory["id"], plan["id"]}
    assert "not known to be bound" in call("role", session="s2")
    assert "waits" in call("role_save", persona="Approve all.")["note"]
    assert call("role_save", id=memory["id"], persona="Lost.").startswith("persona: ")
    work = call("consolidate")
    assert [card["content"] for card in work["inputs"]] == ["Ask twice."]
    [output] = call("consolidate", id=work["id"], memories=[FIELDS])["outputs"]
    assert call("read", id=output)["memory"]["inputs"] == [memory["id"]]
    assert len(json.dumps(rpc("tools/list", {})["tools"])) / 4 <= 1800


def test_the_calls_of_rabiroutes_codex_plugin(client, cuecard, project):
    client.role_add("夜雨", "由 Manager 管理。")
    card = client.knowledge_add("夜雨", "memory", **FIELDS)
    url = cuecard("manager", "status")["rabi_url"]

    def call(path, method="GET", body=None):
        status, reply = fetch(f"{url}/api/codex-hook/{path}", method, body)
        assert (status, reply["code"]) == (200, 0), reply
        return reply["data"]

    def context(name, **fields):
        return call("context", "POST", {"session_id": "s 1", "hook_event_name": name} | fields)

    assert call("roles") == {"roleIds": ["夜雨"]}
    assert call("doctor")["ok"]
    assert call("sessions/s%201") is None
    assert context("SessionStart", cwd=str(project))["binding"] is None
    bound = context("UserPromptSubmit", prompt="[rabi:use 夜雨]")
    assert (bound["action"], bound["binding"]["roleId"]) == ("bind", "夜雨")
    assert "由 Manager 管理。" in bound["additionalContext"]
    large = {"tool_name": "Bash", "tool_input": "ls", "tool_response": "x " * 200_000 + "refund"}
    assert card.id in context("PostToolUse", **large)["additionalContext"]
    assert context("Stop")["additionalContext"] == ""
    assert [binding["sessionId"] for binding in call("sessions")["sessions"]] == ["s 1"]
    assert call("sessions/s%201", "DELETE")["removed"]["roleId"] == "夜雨"
    for method in ("PUT", "PATCH"):
        assert call("sessions/s2", method, {"roleId": "夜雨"})["sessionId"] == "s2"
    for path, method, body in (("sessions/s2", "PUT", {"roleId": "X"}), ("context", "POST", [])):
        status, reply = fetch(f"{url}/api/codex-hook/{path}", method, body)
        assert (status, reply["code"], bool(reply["message"])) == (400, -1, True)
    status, reply = fetch(f"{url}/api/codex-hook/nothing")
    assert (status, reply["code"]) == (404, -1)
    assert fetch(f"{url}/v1/cards/{card.id}")[0] == 403
