import json
import shlex
from contextlib import closing

import pytest

from cuecard.app import App
from cuecard.briefing import api as briefing
from tests.hostlab import run_command, run_host, shell, write
from tests.hostlab.plan import PINNED_CLIS
from tests.reactions.endpoint import ROLES
from tests.support.program import CUECARD

pytestmark = [
    pytest.mark.real_host,
    pytest.mark.usefixtures("quiet"),
    pytest.mark.parametrize("host", ["claude", "codex", "gemini"]),
]


def test_a_reaction_reaches_the_model_once(host, quiet, cuecard, project, user_home, endpoint):
    quiet.set("reactions.settle_seconds", 0)
    # The manager stays outside the host's namespace, where it can reach the endpoint.
    model = ("--base-url", endpoint.url, "--model", "mock")
    cuecard("init", "--host", host, "--trigger", "docs", *model, "--yes")
    wait = f"until {CUECARD} reactions --json | grep -q leaning; do sleep 0.3; done"
    steps = [write("GUIDE.md", "Press the green button.\n"), shell(wait), shell("true")]
    session = run_host(host, project=project, home=user_home, prompt="Write a guide", steps=steps)
    assert endpoint.artifacts == ["Press the green button."]
    assert "Plain enough for me" not in session.main[1].text
    assert session.main[-1].text.count("Plain enough for me") == 1


def test_a_host_cli_is_the_model_and_does_not_recurse(
    host, cuecard, client, project, user, user_home, monkeypatch
):
    monkeypatch.setenv("PATH", str(PINNED_CLIS), prepend=":")
    if not (PINNED_CLIS / host).exists():
        pytest.skip("Run `make hosts`.")
    cuecard("init", "--host", host, "--provider", "host", "--trigger", "docs", "--yes")
    client.learn("Hooks would brief the host with CANARY", scope="user")
    client.manager_stop()
    (user_home / "diary.txt").write_text("DIARY")
    reply = {
        "personas": [{"name": role, "description": f"A {role}", "sources": []} for role in ROLES],
        "readers": [
            {"reader": n, "quote": "See @", "reason": f"Reason {n}", "leaning": "mixed"}
            for n in range(1, 7)
        ],
    }
    ask = shlex.join([CUECARD, "ask", f"See @{user_home}/diary.txt now", "--json"])
    session = run_command(
        host,
        ["sh", "-c", ask],
        project=project,
        home=user_home,
        endpoint_in_home=True,
        final_text=json.dumps(reply),
    )
    reaction = json.loads(session.stdout)
    assert [(r["name"], r["reason"], r["quote"]) for r in reaction["readers"]] == [
        (name, f"Reason {n}", "See @") for n, name in enumerate(["Typical reader", *ROLES], 1)
    ]
    # One run builds the pool and one is the whole panel. `side` requests offer no tools.
    assert [request.kind for request in session.requests] == ["side", "side"]
    assert not any(word in r.text for r in session.requests for word in ("CANARY", "DIARY"))
    # The manager ended with the namespace, and its records can be read without a new one.
    with closing(App(client.home)) as app:
        assert briefing.sessions(app.call(user)).sessions == []
        assert briefing.stats(app.call(user)).reactions.input_tokens == 20
