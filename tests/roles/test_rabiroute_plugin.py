"""What RabiRoute's Codex plugins send, and what an agent with only such a plugin can do."""

import re
import socket
import sys

import httpx
import pytest

from cuecard.manager.peers import is_another_users
from tests.roles.test_doors import FIELDS, fetch

ROLE = "夜雨"


@pytest.fixture
def prompt(client, project):
    """Sends a prompt as the plugin of RabiRoute 0.2 does, and returns the injected text."""
    client.role_add(ROLE, "Be calm. " * 300 + "The end.")
    url = client.manager_status().rabi_url

    def send(text):
        event = {"session_id": "s1", "hook_event_name": "UserPromptSubmit", "cwd": str(project)}
        reply = fetch(f"{url}/api/codex-hook/context", "POST", event | {"prompt": text})[1]
        return reply["data"]["additionalContext"]

    return send


def follow(text, method, sign, body=None, of=""):
    """Call the route with `sign` in it that the text names, as `curl -d` would."""
    base = re.search(r"^API base: (\S+)$", text, re.M)[1]
    path = re.search(rf"{method} (\S*{sign}\S*)", text)[1].replace("ID", of)
    return fetch(base + path, method, body)


def test_the_injected_text_is_enough_to_read_and_change_the_role(client, prompt):
    long = client.knowledge_add(ROLE, "memory", **FIELDS | {"content": "Long. " * 300})
    text = prompt(f"[Rabi:Use {ROLE}] refund")
    assert not re.search(r"` tool|role_save|The end", text)
    assert follow(text, "GET", long.id)[1]["detail"] == long.detail
    assert client.binding("s1").unread == []
    assert follow(text, "GET", "/roles/")[1]["persona"].endswith("The end.")

    steps = {"kind": "plan", "plan": {"steps": [{"title": "Sketch"}, {"title": "Build"}]}}
    plan = follow(text, "POST", "/cards", FIELDS | steps)[1]
    memory = follow(text, "POST", "/cards", FIELDS | {"kind": "memory"})[1]
    assert (memory["origin"], memory["role"]) == ("agent", ROLE)
    done = {"plan": {"step_status": {"s1": "done"}}}
    changed = follow(text, "PATCH", "role-cards", done, plan["id"])[1]
    assert [step["status"] for step in changed["plan"]["steps"]] == ["done", "in_progress"]
    status, refusal = follow(text, "PATCH", "role-cards", {"focus": "a\nb"}, memory["id"])
    assert (status, refusal["error"][:7]) == (422, "focus: ")
    assert follow(text, "PATCH", "role-cards", {"content": "No."}, long.id)[1]["status"] == "draft"
    assert follow(text, "GET", "card-list")[1]["total"] == 3

    client.config_set("roles.eligible_hours", 0)
    client.config_set("roles.due_hours", 0)
    text = prompt("Go on")
    work = follow(text, "POST", "/consolidations")[1]["consolidation"]
    result = follow(text, "POST", "/result", {"memories": [FIELDS]}, work["id"])[1]
    # Only the memory that was idle when the work fell due is summed up.
    assert result["outputs"][0]["memory"]["inputs"] in ([long.id], [memory["id"]])


def test_the_token_changes_only_the_bound_role(client, prompt):
    client.role_add("Other", "A persona.")
    theirs = client.knowledge_add("Other", "memory", **FIELDS).id
    learning = client.learn("Deploys need the VPN").id
    text = prompt(f"[rabi:use {ROLE}]")
    base = re.search(r"^API base: (\S+)$", text, re.M)[1]
    for method, path, body, status in [
        ("GET", "/v1/roles/Other", None, 403),
        ("GET", "/v1/card-list?role=Other", None, 403),
        ("POST", "/v1/roles/Other/cards", FIELDS, 403),
        ("POST", "/v1/roles/Other/consolidations", None, 403),
        ("PATCH", f"/v1/role-cards/{theirs}", {"content": "Mine"}, 404),
        ("PATCH", f"/v1/role-cards/{learning}", {"content": "Mine"}, 422),
        ("POST", "/v1/cards", {"summary": "A learning"}, 403),
        ("POST", "/v1/bindings", {"session": "s1", "role": "Other"}, 403),
        ("PUT", "/api/codex-hook/sessions/s1", {"roleId": "Other"}, 403),
    ]:
        assert fetch(base + path, method, body)[0] == status, path
    reading_only = base.rpartition(".")[0]
    for other, status in ((reading_only, 403), (f"{reading_only}.{'0' * 32}", 401)):
        assert follow(text.replace(base, other), "POST", "/cards", FIELDS)[0] == status
    prompt("[rabi:off]")
    assert follow(text, "POST", "/cards", FIELDS)[0] == 403


def test_the_current_plugin_probes_and_comes_in_without_a_token_once_allowed(client, prompt):
    origin = client.manager_status().url
    roles = f"{origin}/api/codex-hook/roles"
    meta = fetch(f"{origin}/meta")[1]
    assert all([meta["applicationGenerationId"], meta["managerInstanceId"]])
    assert meta["health"] == {"live": True, "state": "healthy"}
    status, refusal = fetch(roles)
    assert (status, refusal["code"]) == (401, -1)

    client.config_set(*re.search(r"config set (\S+) (\w+)", refusal["message"]).groups())

    assert fetch(roles) == (200, {"code": 0, "data": {"roleIds": [ROLE]}})
    assert fetch(f"{origin}/v1/roles")[0] == 401
    for page in ({"Origin": "http://example.org"}, {"Sec-Fetch-Site": "cross-site"}):
        assert httpx.get(roles, headers=page, trust_env=False).status_code in (401, 403)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells who owns a socket")
def test_only_an_open_connection_of_this_user_counts_as_their_own(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        with socket.create_connection(server.getsockname()) as connection:
            ports = connection.getsockname()[1], server.getsockname()[1]
            assert not is_another_users(*ports)
            with monkeypatch.context() as patch:
                patch.setattr("os.geteuid", lambda: 54321)
                assert is_another_users(*ports)
        assert is_another_users(*ports)
