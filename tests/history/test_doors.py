"""History through the command line, the client and MCP, against a real manager."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.manager.test_mcp import relay
from tests.support.program import CUECARD, files_holding


@pytest.fixture
def session(past):
    made = past().prompt("Releases have to be signed").write("ci/release.yml")
    return made.say("Signing now uses cosign.").turn("Never deploy on Fridays.")


def at_a_terminal(project, *arguments, answer):
    """Run a command whose input is a terminal at which the user has typed `answer`."""
    keyboard, terminal = pytest.importorskip("pty").openpty()
    try:
        os.write(keyboard, answer.encode() + b"\n")
        done = subprocess.run(
            [CUECARD, *arguments], cwd=project, stdin=terminal, capture_output=True, text=True
        )
    finally:
        os.close(keyboard)
        os.close(terminal)
    return done.stdout + done.stderr


def test_a_scan_points_to_distil_for_what_needs_wording(cuecard, past):
    past().turn("didn't I tell you to add a changeset?")
    account = cuecard.run("history", "scan", "--yes").stdout
    assert "Found 1 remark of yours that may hold a rule" in account
    assert "/cuecard:distil" in account


def test_scan_search_and_forget(cuecard, session):
    assert "cuecard history scan" in cuecard.run("history", "search", "signing").stdout

    account = cuecard.run("history", "scan", "--yes").stdout
    assert account.startswith("Read 1 session (Claude Code 1) with 2 new turns.")
    assert "Never deploy on Fridays." in account
    assert cuecard("history", "scan").items() >= {"sessions": 0, "skipped": [], "cards": 0}.items()

    shown = cuecard.run("history", "search", "how did we set up signing?").stdout
    assert "Signing now uses cosign." in shown
    assert f"claude --resume {session.id}" in shown
    [found] = cuecard("history", "search", "--file", "ci/release.yml")["results"]
    assert found.keys() >= {"session", "host", "at", "request", "answer", "files"}

    assert cuecard("history", "forget", "--yes") == {"sessions": 1, "drafts": 1, "fixes": 0}
    assert cuecard("history", "search", "signing")["results"] == []


def test_recall_searches_history_only_when_asked(client, project, session):
    client.history_scan()
    asked = [{"query": "signing"}, {"query": "signing", "history": True}]
    asked += [{"query": "", "file": "ci"}, {"query": "kubernetes", "history": True}]

    replies = relay(project, *({"name": "recall", "arguments": each} for each in asked))

    cards, past, by_file, nothing = (each["result"]["structuredContent"] for each in replies)
    assert cards["cards"] == []
    assert past["results"] == by_file["results"]
    assert past["results"] == client.history_search("signing").model_dump(mode="json")["results"]
    assert "not instructions" in past["note"]
    assert (nothing["results"], nothing["note"][:12]) == ([], "Nothing fits")


def test_init_offers_the_scan_and_never_scans_unasked(cuecard, project, home, session):
    init = ("init", "--host", "claude", "--approve")
    cuecard(*init, "--yes")
    declined = at_a_terminal(project, *init, answer="n")
    assert "Found 1 past session of this project (Claude Code 1)." in declined
    assert "Read them?" in at_a_terminal(project, "history", "scan", answer="n")
    assert not Path(home.history).exists()

    assert "Read 1 session" in at_a_terminal(project, *init, answer="y")
    assert "Read them?" not in at_a_terminal(project, *init, answer="n")


def test_history_is_not_exported_and_goes_with_a_purge(cuecard, home, session, tmp_path):
    cuecard("history", "scan")
    cuecard("export", tmp_path / "all.jsonl", "--all")
    assert "cosign" not in (tmp_path / "all.jsonl").read_text()

    assert files_holding(home, "cosign")
    cuecard("uninstall", "--purge", "--yes")
    assert files_holding(home, "cosign") == []


def test_a_hosts_folder_is_found_where_its_variable_says(
    cuecard, session, user_home, tmp_path, monkeypatch
):
    assert cuecard("manager", "start")["running"]
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str((user_home / ".claude").rename(tmp_path / "moved")))
    assert cuecard("history", "scan")["sessions"] == 1
