"""Transcripts that the real hosts write, before Cuecard is installed and with its hooks."""

import shlex

import pytest

from tests.hostlab import compact, mcp, run_command, run_host, shell, subagent, write

pytestmark = pytest.mark.real_host
each_host = pytest.mark.parametrize("host", ["claude", "codex", "gemini"])

MAKEFILE = "ifndef BOARD\n$(error BOARD is not set)\nendif\nall:\n\t@echo built\n"
MENDED = [shell("make"), shell("make BOARD=sim")]
REQUEST = "Build the firmware. Never flash a board without asking me."
ANSWER = "The firmware builds for the simulator."


@pytest.fixture
def run(client, project, user_home):
    client.config_set("recall.model", "")
    client.config_set("briefing.github", False)
    (project / "Makefile").write_text(MAKEFILE)

    def run(host, prompt=REQUEST, final_text=ANSWER, **options):
        place = {"project": project, "home": user_home}
        return run_host(host, **place, prompt=prompt, final_text=final_text, **options)

    return run


@each_host
def test_a_session_from_before_the_install_teaches_and_is_found(run, client, host):
    run(host, steps=[write("boards.txt", "sim\n"), subagent(*MENDED, write("notes.txt", "ok\n"))])

    scanned = client.history_scan()

    assert (scanned.hosts, scanned.turns, scanned.skipped) == ({host: 1}, 1, [])
    assert [client.show(fix.id).fix.worked for fix in scanned.fixes] == ["make BOARD=sim"]
    assert [each.summary for each in scanned.drafts] == ["Never flash a board without asking me."]
    [turn] = client.history_search("how did we build the firmware?").results
    assert (turn.host, turn.request, turn.answer) == (host, REQUEST, ANSWER)
    assert turn.files == ["boards.txt", "notes.txt"]

    run(host, "Rename the bootloader", "It is renamed.", resume=True)
    later = client.history_scan()
    assert (later.sessions, later.turns, later.cards) == (1, 1, 0)
    assert client.history_search("bootloader").results[0].session == turn.session


@each_host
def test_the_named_command_resumes_the_session(run, client, project, user_home, host):
    run(host)
    run(host, "Rename the bootloader", "It is renamed.")
    client.history_scan()
    words = shlex.split(client.history_search("firmware").results[0].resume)[3:]

    # The same words, and those that the host needs to run without a terminal.
    headless = [*words, "-p", "Go on"] if host != "codex" else [host, "exec", *words[1:], "Go on"]
    resumed = run_command(host, headless, project=project, home=user_home).main[0].text

    assert (ANSWER in resumed, "bootloader" in resumed) == (True, False)


@each_host
def test_what_hooks_have_seen_is_not_counted_again(run, client, cuecard, host):
    cuecard("init", "--yes", "--host", host)
    run(host, steps=MENDED)
    before = client.list(status="all").cards
    assert [card.fix.worked for card in before if card.fix] == ["make BOARD=sim"]

    scanned = client.history_scan()

    assert (scanned.turns, scanned.cards) == (1, 0)
    assert client.list(status="all").cards == before
    # What the hooks added to the context is no part of what the user asked.
    assert client.history_search("firmware").results[0].request == REQUEST


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_compaction_begins_no_turn(run, client, host):
    run(host, steps=[shell("true"), compact(), write("boards.txt", "sim\n")])

    assert client.history_scan().turns == 1
    [turn] = client.history_search(file="boards.txt").results
    assert (turn.request, turn.answer) == (REQUEST, ANSWER)


def test_a_fork_teaches_only_what_is_its_own(run, client):
    run("claude", steps=MENDED)
    run("claude", "Rename the bootloader", "It is renamed.", resume=True, args=["--fork-session"])

    scanned = client.history_scan()

    assert (scanned.sessions, scanned.turns) == (2, 2)
    assert [client.show(fix.id).fix.times_worked for fix in scanned.fixes] == [0]
    [parent], [fork] = (client.history_search(word).results for word in ("firmware", "bootloader"))
    assert parent.session != fork.session


def test_an_agent_finds_what_was_done_in_another_host(run, client, cuecard):
    run("gemini")
    cuecard("init", "--yes", "--host", "claude")
    client.history_scan()

    steps = [mcp("cuecard/recall", {"query": "firmware", "history": True})]
    session = run("claude", "How was the firmware built?", "I see.", steps=steps)

    assert (ANSWER in session.main[0].text, ANSWER in session.main[-1].text) == (False, True)
