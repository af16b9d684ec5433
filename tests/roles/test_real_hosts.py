import json
import sys

import pytest

from cuecard.edge import lifecycle
from tests.hostlab import mcp, run_host, shell
from tests.support.program import warm_up

pytestmark = pytest.mark.real_host
PERSONA = "You are the pickiest reviewer in town."
BODY = "Refunds need a second signature."
# Follows the delivered text as an agent would: the API base from the transcript, plus the path.
GET = """
import pathlib, re, sys, urllib.request
files = [f for f in pathlib.Path(sys.argv[1]).glob(".[cg]*/**/*.jsonl") if f.is_file()]
base = re.search(r"API base: (http://[\\w.:/]+)", "".join(f.read_text() for f in files))[1]
print(urllib.request.urlopen(base + sys.argv[2]).read().decode())
"""


@pytest.fixture
def prepare(client, cuecard, home):
    def prepare(host):
        cuecard("config", "set", "recall.model", "")
        cuecard("init", "--host", host, "--yes")
        client.role_add("Reviewer", PERSONA)
        fields = {"title": "Signing", "focus": "money", "keywords": ["refund"]}
        card = client.knowledge_add("Reviewer", "memory", content=BODY + " More." * 200, **fields)
        warm_up(home)
        return card

    return prepare


@pytest.mark.parametrize(
    ("host", "sandbox"), [("claude", False), ("codex", True), ("gemini", False)]
)
def test_a_marker_a_required_read_and_the_read_tool(
    prepare, client, project, user_home, host, sandbox
):
    card = prepare(host)
    steps = [shell("echo refund"), mcp("cuecard/read", {"id": card.id})]

    session = run_host(
        host, project=project, home=user_home, prompt="[cue:use Reviewer] Go", steps=steps,
        sandbox=sandbox,
    )  # fmt: skip

    first, second, last = session.main[0].text, session.main[1].text, session.main[-1].text
    assert PERSONA in first
    assert f"GET /v1/cards/{card.id}" not in first
    assert f"GET /v1/cards/{card.id}" in second
    assert BODY not in second
    assert BODY in last
    [known] = client.sessions().sessions
    assert (known.role, client.binding(known.id).unread) == ("Reviewer", [])


def test_a_plain_get_from_the_agents_shell(prepare, home, project, user_home, tmp_path):
    card = prepare("codex")
    # The hook starts the next manager inside the host's network namespace, with its port.
    lifecycle.stop(home)
    (tmp_path / "get.py").write_text(GET)
    get = f"{sys.executable} {tmp_path}/get.py {user_home} /v1/cards/{card.id}"

    session = run_host(
        "codex", project=project, home=user_home, prompt="[cue:use Reviewer] A refund",
        steps=[shell(get)],
    )  # fmt: skip

    assert BODY not in session.main[0].text
    assert BODY in session.main[-1].text


def test_a_marker_in_geminis_stop_continuation_binds_nothing(prepare, client, project, user_home):
    prepare("gemini")
    block = json.dumps({"decision": "block", "reason": "Carry on [cue:use Reviewer]"})
    command = f"grep -q '\"stop_hook_active\":true' || echo '{block}'"
    hooks = {"AfterAgent": [{"hooks": [{"type": "command", "command": command}]}]}
    (project / ".gemini").mkdir()
    (project / ".gemini" / "settings.json").write_text(json.dumps({"hooks": hooks}))

    session = run_host("gemini", project=project, home=user_home, prompt="Hello")

    assert "Carry on [cue:use Reviewer]" in session.main[-1].text
    assert PERSONA not in session.main[-1].text
    assert [known.role for known in client.sessions().sessions] == [None]
