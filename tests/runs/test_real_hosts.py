"""Learnings and runs move between the real hosts, through MCP and hooks."""

import re

import pytest

from tests.hostlab import compact, mcp, run_host, shell, write
from tests.support.program import warm_up

pytestmark = pytest.mark.real_host


@pytest.fixture
def run(cuecard, client, project, user_home):
    client.config_set("recall.model", "")
    cuecard("init", "--host", "claude", "--host", "codex", "--host", "gemini", "--yes")
    # A warm manager, so that the first hook and the first tool call are not a race.
    warm_up(client.home)

    def play(host, prompt, *steps, **options):
        return run_host(
            host, project=project, home=user_home, prompt=prompt, steps=steps, **options
        )

    return play


def test_a_learning_and_a_run_pass_from_host_to_host(run, client):
    run(
        "claude",
        "Start on the voucher feature",
        mcp("cuecard/learn", {"summary": "Vouchers are stored in upper case"}),
        mcp("cuecard/run_start", {"task": "Accept vouchers"}),
        mcp("cuecard/checkpoint", {"message": "Model written", "next": "Add the form"}),
    )
    (started,) = client.run_list().runs
    assert started.session == client.sessions().sessions[0].id

    codex = run(
        "codex",
        "Continue",
        shell("sleep 1"),
        mcp("cuecard/run", {"action": "adopt", "id": started.id}),
        mcp("cuecard/checkpoint", {"message": "Form added", "phase": "VALIDATE"}),
    )
    for part in ("Vouchers are stored in upper case", "Model written", "Add the form", started.id):
        assert part in codex.main[0].text
    assert "Start on the voucher feature" in codex.main[-1].text

    gemini = run(
        "gemini",
        "Continue",
        mcp("cuecard/run", {"action": "adopt", "id": started.id}),
        mcp("cuecard/session_start", {}),
    )
    for part in ("Vouchers are stored in upper case", "Form added", "VALIDATE"):
        assert part in gemini.main[0].text
    assert re.search(rf'"active_run":\s*"{started.id}"', gemini.main[-1].text)
    newest = client.sessions().sessions[0]
    assert (newest.host, newest.id) == ("gemini", client.run_status().session)


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_after_a_real_compaction_run_and_trail_are_back_once(run, host):
    session = run(
        host,
        "Make the checkout accept vouchers",
        write("voucher.py", "x = 1"),
        mcp("cuecard/run_start", {"task": "Accept vouchers"}),
        mcp("cuecard/checkpoint", {"message": "Model written"}),
        compact(),
        shell("echo one"),
        shell("echo two"),
    )
    history = session.after_compaction[-1].text
    assert history.count("| Last checkpoint: Model written") == 1
    assert history.count("| Files edited: voucher.py") == 1
