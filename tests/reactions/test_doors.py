"""`ask`, `audience` and `init` as users and hosts reach them, with a real manager."""

import json
import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from cuecard.edge import lifecycle
from tests.support.program import CUECARD, Program, files_holding
from tests.support.repositories import make_repository
from tests.support.waiting import eventually

KEY = "sk-test-0123456789abcdef"
PAIR = '{"a": "Hi", "b": "Hello", "winner": "A"}'


@pytest.fixture
def model(quiet, endpoint):
    quiet.set("reactions.base_url", endpoint.url)
    quiet.set("reactions.model", "mock")
    return endpoint


def test_ask_by_cli_and_mcp(cuecard, client, project, model):
    (project / "note.txt").write_text("Café closed.\r\n", "utf-16")
    cold = cuecard("ask", "--file", "note.txt", "--audience", "Regulars")
    assert (cold["leaning"], cold["warm"], cold["simulated"]) == ("positive", False, True)
    assert model.artifacts == ["Café closed."]
    shown = cuecard.run("ask", "-", "--versus", "Closed", input="We are closed today").stdout
    assert shown.startswith("Simulated reaction: --versus wins")
    assert cuecard.run("ask").returncode == 2
    assert cuecard.run("ask", " ").stderr.startswith("The text is empty.")

    call = {"name": "reason8_ask", "arguments": {"artifact": "Hi there", "audience": "regulars"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    served = Program(project).run("mcp", "--compat", "reason8", input=json.dumps(request) + "\n")
    warm = json.loads(served.stdout)["result"]["structuredContent"]
    assert (warm["leaning"], warm["warm"], len(warm["readers"])) == ("positive", True, 6)

    edited = cuecard("audience", "edit", "regulars", "--persona", "Clerk: Counts every cent")
    assert [p["name"] for p in edited["personas"]][:2] == ["Clerk", "Shopper"]
    assert edited["description"] == "Regulars"
    client.manager_stop()
    assert client.ask("After a restart").warm
    assert [a.name for a in client.audience_remove("Regulars").audiences] == [
        "users",
        "contributors",
    ]


def test_init_says_what_is_sent_and_opts_in_this_project_only(
    quiet, cuecard, client, home, user_home, tmp_path, endpoint
):
    options = ("--host", "claude", "--provider", "openai", "--base-url", endpoint.url)
    options += ("--model", "mock", "--trigger", "copy,pr", "--cap", "2", "--yes")
    done = cuecard.run("init", *options, input=f"{KEY}\n")
    for part in (f"mock at {endpoint.url}", "(copy)", "(pr)", "at most 2", "keys.json"):
        assert part in done.stdout
    assert KEY not in done.stdout + done.stderr
    assert endpoint.calls == []
    assert client.config_get("reactions.triggers").value == ["copy", "pr"]
    other = make_repository(tmp_path / "other")
    assert cuecard("config", "get", "reactions.triggers", cwd=other)["value"] == []
    assert cuecard("ask", "Hello", cwd=other)["leaning"] is None
    client.ask("Hello")
    assert endpoint.calls[-1].headers["authorization"] == f"Bearer {KEY}"
    (holder,) = [p for p in user_home.rglob("*") if p.is_file() and KEY.encode() in p.read_bytes()]
    assert (holder, holder.stat().st_mode & 0o777) == (Path(home.root, "keys.json"), 0o600)
    cuecard("uninstall", "--purge", "--yes")
    assert files_holding(home, KEY) == []


def test_a_dry_run_stores_nothing_and_an_open_stdin_stalls_nothing(quiet, project, client):
    def init(*options):
        command = [CUECARD, "init", "--host", "generic", "--trigger", "docs", *options]
        with subprocess.Popen(command, cwd=project, stdin=subprocess.PIPE) as process:
            assert process.wait(60) == 0
        return client.config_get("reactions.triggers").value

    assert init(KEY, "--model", "mock", "--dry-run") == []
    assert files_holding(client.home, KEY) == []
    assert init("--provider", "openai") == ["docs"]


def test_bad_choices_change_nothing(cuecard, user_home):
    for options, code in [(["--trigger", "tweets"], 2), (["claude"], 2), (["--base-url", "x"], 1)]:
        assert cuecard.run("init", "--host", "claude", *options).returncode == code
    assert list(user_home.iterdir()) == []


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_no_host_cli_outlives_the_manager(quiet, home, project, tmp_path, monkeypatch, ending):
    pids, stalling = tmp_path / "pids", tmp_path / "claude"
    stalling.write_text(f"#!/bin/sh\nsleep 600 &\necho $$ $! > {pids}\nwait\n")
    stalling.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    quiet.set("reactions.provider", "host")
    with subprocess.Popen([CUECARD, "ask", "Hello"], cwd=project, stderr=subprocess.DEVNULL):
        eventually(lambda: pids.exists() and pids.read_text().split())
        manager = psutil.Process(lifecycle.running(home).pid)
        family = [manager, *manager.children(recursive=True)]
        assert set(map(int, pids.read_text().split())) <= {process.pid for process in family}
        manager.send_signal(ending)
        eventually(lambda: not any(map(is_alive, family)), timeout=20)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_eval_scores_the_panel_beside_both_baselines(cuecard, project, model):
    # The endpoint prefers the shorter text. People did so in three of these four pairs.
    texts = [("Hi", "Hello there", "a"), ("Go away now", "Bye", "b"), ("No", "No, ta", "a")]
    pairs = [*texts, ("Move", "Could you move?", "b")]
    lines = [
        {"a": a, "b": b, "winner": w, "evidence": "HIDDEN", "id": "HIDDEN"} for a, b, w in pairs
    ]
    (project / "README.md").write_text("HIDDEN")
    (project / "pairs.jsonl").write_text("\n".join(map(json.dumps, lines)), "utf-8-sig")
    result = cuecard("audience", "eval", "pairs.jsonl")
    wilson = {"accuracy": 0.75, "low": 0.3006, "high": 0.9544, "pairs": 4, "ties": 0}
    assert result["panel"] == result["no_persona"] == wilson
    assert result["longer_text"]["accuracy"] == 0.25
    assert "HIDDEN" not in model.sent


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (f'{PAIR}\n\n{{"a": "x", "b": "y"}}', "line 3: winner"),
        (f'{PAIR}\n{{"a": "x",\n{PAIR}', "line 2: not valid JSON"),
        (f'[\n{PAIR},\n{{"a": "x", "b": "y"}}\n]', "pair 2: winner"),
        (f"[\n{PAIR},\n{PAIR}\n{PAIR}\n]", "line 4: not valid JSON"),
    ],
)
def test_eval_names_a_bad_pair_before_it_calls_the_model(cuecard, project, model, text, place):
    (project / "pairs.jsonl").write_text(text)
    refused = cuecard.run("audience", "eval", "pairs.jsonl")
    assert (refused.returncode, model.calls) == (1, [])
    assert place in refused.stderr


def test_slow_asks_hold_up_neither_other_tools_nor_a_stop(quiet, home, project, model):
    quiet.set("reactions.deadline_seconds", 600)
    model.hold(lambda call: call.is_typical)
    calls = [{"name": "ask", "arguments": {"artifact": f"Text {n}"}} for n in range(10)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([CUECARD, "mcp"], cwd=project, **pipes) as relay:

        def send(number, call):
            request = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": call}
            print(json.dumps(request), file=relay.stdin)

        try:
            for number, call in enumerate(calls):
                send(number, call)
            eventually(lambda: len(model.artifacts) == 10)
            send(10, {"name": "run", "arguments": {"action": "status"}})
            assert json.loads(relay.stdout.readline())["id"] == 10
        finally:
            relay.kill()
    manager = psutil.Process(lifecycle.running(home).pid)
    manager.terminate()
    eventually(lambda: not is_alive(manager), timeout=20)
