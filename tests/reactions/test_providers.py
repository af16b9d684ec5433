"""What real providers do: serve one call at a time, run out, refuse, and hide errors in a 200."""

import json
import os
import subprocess
import threading
import time
from email.utils import formatdate

import pytest

from cuecard.errors import InvalidError, UnavailableError
from cuecard.reactions import api as reactions
from tests.reactions.endpoint import Raw, Status, usual
from tests.support.program import CUECARD, Program
from tests.support.waiting import eventually


def error(status, message, **more):
    return Raw(status, {"error": {"message": message, **more}})


def test_a_server_that_takes_one_call_at_a_time_loses_no_reader(app, model, ask):
    turn = threading.Lock()

    def in_turn(call):
        with turn:
            time.sleep(0.25)
        return usual(call)

    model.reply = in_turn
    app.core.settings.set("reactions.deadline_seconds", 2.5)
    reaction = ask("Save", versus="Save changes")
    assert (len(reaction.readers), reaction.notes) == (6, [])


@pytest.mark.parametrize(
    ("reply", "advice", "calls"),
    [
        (error(429, "You exceeded your current quota", code="insufficient_quota"), "billing", 1),
        (error(400, "Your credit balance is too low"), "billing", 1),
        (error(200, "Top up your account", code=402), "billing", 1),
        (error(200, "Provider returned error", code=502), r"502 \(Provider returned error", 3),
        (Raw(200, {"choices": [{"error": {"code": 401, "message": "No"}}]}), "valid key", 1),
        (error(403, "Your input was flagged", code=403), "moderation refused", 7),
        (error(400, "The response was filtered", code="content_filter"), "moderation refused", 7),
        (Status(429, "", {"Retry-After": formatdate(time.time() + 9e4, usegmt=True)}), "rate", 1),
    ],
)
def test_a_failure_gets_its_own_advice_and_no_futile_call(model, ask, reply, advice, calls):
    model.reply = lambda call: reply
    with pytest.raises(UnavailableError, match=advice):
        ask()
    assert len(model.calls) == calls


@pytest.mark.parametrize(
    ("provider", "body"),
    [
        ("openai", {"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}),
        ("anthropic", {"content": [{"type": "thinking"}], "stop_reason": "max_tokens"}),
    ],
)
def test_tokens_spent_on_reasoning_are_named_and_counted(app, user, model, ask, provider, body):
    app.core.settings.set("reactions.provider", provider)
    app.core.settings.set("reactions.max_tokens", 900)
    usage = {"completion_tokens": 900, "output_tokens": 900}
    model.reply = lambda call: Raw(200, body | {"usage": usage})
    with pytest.raises(UnavailableError, match=r"Raise reactions\.max_tokens"):
        ask()
    assert [call.body["max_tokens"] for call in model.calls] == [900]
    assert reactions.spending(app.call(user)).output_tokens == 900


def test_a_rate_limit_inside_a_200_is_waited_out(model, ask):
    model.reply = lambda c: error(200, "Upstream", code=429) if len(model.calls) == 1 else usual(c)
    assert (len(ask().readers), len(model.pools)) == (6, 2)


def test_a_server_that_cut_the_text_is_reported(model, ask):
    def cutting(call):
        message = {"content": json.dumps(usual(call))}
        usage = {"prompt_tokens": min(len(call.text) // 4, 2048), "completion_tokens": 9}
        return Raw(200, {"choices": [{"message": message}], "usage": usage})

    model.reply = cutting
    assert ask("Fine words. " * 400).notes == []
    assert "read 2048 tokens" in ask("Fine words. " * 1600).notes[0]


def test_azures_older_address_is_answered_with_the_right_one(app):
    url = "https://acme.openai.azure.com/openai/deployments/d/chat/completions?api-version=1"
    with pytest.raises(InvalidError, match=r"https://acme\.openai\.azure\.com/openai/v1"):
        app.core.settings.set("reactions.base_url", url)


@pytest.fixture
def holding(quiet, endpoint):
    quiet.set("reactions.base_url", endpoint.url)
    quiet.set("reactions.model", "mock")
    quiet.set("reactions.deadline_seconds", 600)
    endpoint.hold()
    return endpoint


def test_ending_the_command_ends_its_calls(holding, project, client):
    with subprocess.Popen([CUECARD, "ask", "Hello"], cwd=project) as asking:
        eventually(lambda: holding.calls)
        asking.terminate()
    eventually(lambda: holding.calls[0].is_abandoned)

    holding.released.set()
    client.ask("Another text")
    assert holding.artifacts == ["Another text"]


def test_a_host_cancels_its_own_call_and_no_other_hosts(holding, project):
    holding.hold(lambda call: call.is_typical)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}

    def send(relay, method, params, **more):
        message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
        print(json.dumps(message), file=relay.stdin)

    with (
        subprocess.Popen([CUECARD, "mcp"], cwd=project, **pipes) as first,
        subprocess.Popen([CUECARD, "mcp"], cwd=project, **pipes) as second,
    ):
        try:
            for relay, text in ((first, "Unwanted"), (second, "Wanted")):
                send(relay, "tools/call", {"name": "ask", "arguments": {"artifact": text}}, id=1)
                eventually(lambda text=text: text in holding.artifacts)
            send(first, "notifications/cancelled", {"requestId": 1})
            unwanted, wanted = (call for call in holding.calls if call.is_typical)
            eventually(lambda: unwanted.is_abandoned)
            assert not wanted.is_abandoned
        finally:
            holding.released.set()
        assert json.loads(second.stdout.readline())["result"]["structuredContent"]["asked"] == 6


@pytest.mark.parametrize(
    ("host", "variable"),
    [("claude", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME"), ("gemini", "GEMINI_CLI_HOME")],
)
def test_the_host_runs_under_the_account_of_the_shell_that_chose_it(
    quiet, cuecard, client, tmp_path, monkeypatch, host, variable
):
    program = tmp_path / host
    program.write_text(f'#!/bin/sh\necho "account ${variable}"\nexit 1\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    client.config_set("reactions.host", host)
    with monkeypatch.context() as shell:
        shell.setenv(variable, "/work-account")
        cuecard("config", "set", "reactions.provider", "host")

    with pytest.raises(UnavailableError, match="account /work-account"):
        client.ask("Hello")


def test_a_person_is_told_how_to_set_a_model_and_an_agent_how_to_read(quiet, project, monkeypatch):
    shown = Program(project).run("ask", "Hello").stdout
    assert "cuecard init --provider host" in shown
    assert "Audience:" not in shown
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "Audience:" in Program(project).run("ask", "Hello").stdout
