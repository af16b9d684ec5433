"""Thirty ways in which similar tools have failed their users, each tied to a test.

Those that no feature's own tests cover are tested here. Every one applies to Cuecard.
"""

import json
import os
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import psutil
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cuecard.editing import api as editing
from cuecard.learnings import api as learnings
from cuecard.runs import api as runs
from cuecard.schema.cards import Card, Learn
from cuecard.schema.runs import SaveCheckpoint, StartRun
from cuecard.upkeep import projects
from tests.support.program import CUECARD, files_holding, through_manager, through_stub, warm_up
from tests.support.sessions import FakeSession, in_process
from tests.support.waiting import eventually

HERE = "faults/test_peer_failures.py"
FAILURES = [
    ("Helpers outlive their parents", HERE, "only_the_manager_outlives"),
    ("A summariser spends the subscription", HERE, "a_whole_session_runs_no_model"),
    ("A Stop hook starts an agent", HERE, "a_whole_session_runs_no_model"),
    ("A dead worker blocks prompts", HERE, "a_locked_or_missing_store"),
    ("Two versions keep killing each other", "manager/test_lifecycle.py", "a_newer_client"),
    ("Each hook loads a large bundle", "manager/test_hook_stub.py", "the_stub_imports"),
    ("The installer replaces hooks", "install/test_wiring.py", "init_twice_then_uninstall"),
    ("The host's own memory is switched off", "exchange/test_commands.py", "init_mentions"),
    ("Files appear in the repository", "hosts/test_real_hosts.py", "saved_learnings_reach"),
    ("Leftovers block work", "install/test_wiring.py", "a_leftover_hook"),
    ("A space in a path breaks hooks", "manager/test_lifecycle.py", "it_works_from_odd_paths"),
    ("The folder's name is the project", "projects/test_identity.py", "two_repositories_of_one"),
    ("Worktrees share too little or too much", "runs/test_runs.py", "a_run_stays_with_its"),
    ("Memory is tied to one path", "exchange/test_round_trip.py", "two_clones_merge"),
    ("Each agent has its own memory", HERE, "what_one_host_saves"),
    ("CJK text is not found", "recall/test_text.py", "text_is_found_as_it_was_written"),
    ("Punctuation is search syntax", "recall/test_text.py", "no_query_is_read_as_search"),
    ("Agents neither search nor save", "runs/test_runs.py", "a_trail_alone_is_offered"),
    ("One block comes with every prompt", "context/test_cues.py", "a_card_is_sent_once"),
    ("Recalled text is stored again", "cards/test_authoring.py", "text_that_was_delivered"),
    ("Old notes load as current", "context/test_cues.py", "a_failing_check_marks"),
    ("The newest notes are cut first", "recall/test_gate.py", "the_newest_of_thousands"),
    ("Context exceeds the host's limit", HERE, "any_store_stays_within"),
    ("Output has another host's shape", "hosts/test_render.py", "context_has_exactly"),
    ("Cursor runs Claude Code's hook", "hosts/test_commands.py", "cursor_gets_its_context_once"),
    ("Compaction is answered late or twice", "runs/test_real_hosts.py", "after_a_real_compaction"),
    ("Secrets are stored as typed", HERE, "a_key_reaches_no_file"),
    ("Concurrent writers corrupt the store", "faults/test_kills.py", "every_acknowledged_card"),
    ("An upgrade cannot open old data", "formats/test_released_formats.py", "a_released_store"),
    ("The database grows without bound", HERE, "large_events_and_purged_cards"),
]


def test_each_of_the_thirty_has_a_test():
    tests = Path(__file__).parent.parent
    assert len(FAILURES) == 30
    missing = [row for row in FAILURES if f"def test_{row[2]}" not in (tests / row[1]).read_text()]
    assert missing == []


def test_only_the_manager_outlives_hooks_and_killed_relays(client, home, project):
    def alive():
        ours = psutil.process_iter(["cmdline", "environ", "status"])
        return [
            process.pid
            for process in ours
            if (process.info["environ"] or {}).get("HOME") == os.environ["HOME"]
            and process.info["status"] != psutil.STATUS_ZOMBIE
        ]

    warm_up(home)
    for number in range(250):
        send = through_stub(home) if number % 25 == 0 else through_manager(home)
        FakeSession(send, project).shell("make", "error: no rule", 2)
    for number in range(20):
        with subprocess.Popen(
            [CUECARD, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as relay:
            relay.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
            relay.stdin.flush()
            assert b"result" in relay.stdout.readline()
            if number % 2:
                relay.kill()
    manager = client.manager_status().pid
    eventually(lambda: alive() == [manager])
    client.config_set("manager.idle_minutes", 0.01)
    eventually(lambda: alive() == [])


def test_a_whole_session_runs_no_model_and_stop_prints_nothing(
    client, home, project, tmp_path, monkeypatch
):
    (tmp_path / "bin").mkdir()
    for name in ("claude", "codex", "gemini"):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    client.learn("A fact")
    session = FakeSession(through_manager(home), project)
    assert "A fact" in session.start()
    session.prompt("Write the refund page of the manual")
    session.write("docs/refunds.md", "Refunds may take a while to reach your account.")
    session.shell("git commit -m 'Explain refunds'")
    session.event("Stop", stop_hook_active=True, last_assistant_message="Done")
    assert session.reply == {}
    session.end()
    manager = psutil.Process(client.manager_status().pid)
    assert [link for link in manager.net_connections() if link.raddr] == []
    client.manager_stop()
    assert not (tmp_path / "ran").exists()


def test_a_locked_or_missing_store_blocks_no_hook(client, home, project):
    client.learn("A fact")
    session = FakeSession(through_stub(home), project)
    for path in (home.store, home.activity):
        with closing(sqlite3.connect(path, isolation_level=None)) as other:
            other.execute("BEGIN EXCLUSIVE")
            assert session.before("ls") == ""
    client.manager_stop()
    os.remove(home.store)
    assert "First commit" in FakeSession(through_stub(home), project).start()


def test_what_one_host_saves_reaches_the_others(app, project, new_session):
    sessions = [new_session(host) for host in ("claude", "codex", "gemini")]
    for session in sessions:
        session.prompt("hello")
        learnings.learn(app.call(session.caller), Learn(summary=f"Saved in {session.host}"))
    runs.start(app.call(sessions[1].caller), StartRun(task="A task"))
    runs.checkpoint(app.call(sessions[1].caller), SaveCheckpoint(message="Halfway"))
    sessions[1].end()
    briefings = [
        s.start() + s.prompt("hello") for s in map(new_session, ("claude", "codex", "gemini"))
    ]
    cursor = {
        "hook_event_name": "sessionStart",
        "conversation_id": "c",
        "workspace_roots": [str(project)],
    }
    briefings.append(in_process(app)("cursor", cursor))
    for part in ("Saved in claude", "Saved in codex", "Saved in gemini", "Halfway"):
        assert all(part in briefing for briefing in briefings)


@settings(
    max_examples=25,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(st.tuples(st.text(min_size=1, max_size=40), st.integers(1, 50)), max_size=14))
def test_any_store_stays_within_the_budget_and_is_cut_between_cards(app, user, new_session, texts):
    projects.forget_project(app.call(user))
    project, now = projects.show_project(app.call(user)).project, app.core.clock()
    for number, (text, repeats) in enumerate(texts):
        fields = {"project": project, "created_at": now, "updated_at": now, "on_command": ["go"]}
        fields["origin"] = "agent"
        long_id = f"{number}-" + "x" * (number * 8)
        app.core.cards.put(
            Card(id=long_id, summary=f"s{text * repeats}"[:2000], detail=text, **fields)
        )
    for text, budget in ((new_session().start(), 6000), (new_session().before("go"), 2000)):
        assert len(text.encode()) <= budget
        shown = re.findall(r"^\[\d+-x*\] .*\n\| s", text, re.MULTILINE)
        left_out = re.search(r"^\((\d+) more left out; ", text, re.MULTILINE)
        assert len(shown) + int(left_out[1] if left_out else 0) == len(texts)


def test_a_key_reaches_no_file_by_prompt_output_mcp_or_import(client, home, project, tmp_path):
    key = "sk-" + "ant-api03-" + "Zx81" * 9
    session = FakeSession(through_manager(home), project)
    session.prompt(f"remember: the gateway key is {key}")
    session.shell(f"API={key} deploy", f"error: {key} was refused", 1)
    calls = [
        ("learn", {"summary": f"Use {key}"}),
        ("run_start", {"task": key}),
        ("learn", {key: 1}),
    ]
    lines = [
        {
            "jsonrpc": "2.0",
            "id": n,
            "method": "tools/call",
            "params": {"name": name, "arguments": given},
        }
        for n, (name, given) in enumerate(calls)
    ]
    subprocess.run(
        [CUECARD, "mcp"],
        cwd=project,
        input="\n".join(map(json.dumps, lines)),
        text=True,
        capture_output=True,
    )
    (tmp_path / "in.jsonl").write_text(json.dumps({"summary": f"Imported {key}"}) + f"\n{key}\n")
    for arguments in (
        ["import", tmp_path / "in.jsonl"],
        ["export", home.path("out.jsonl"), "--all"],
    ):
        subprocess.run([CUECARD, *arguments], cwd=project, check=True, capture_output=True)
    assert Path(home.path("out.jsonl")).read_text().count("[masked]") >= 4
    assert files_holding(home, key[-20:]) == []


def test_large_events_and_purged_cards_leave_the_files_small(app, home, user, new_session):
    """`make soak` sends 100,000 events."""

    def size(path):
        return sum(file.stat().st_size for file in Path(home.root).glob(f"{Path(path).name}*"))

    session = new_session()
    for number in range(20):
        session.after(f"make target{number}", f"error: line {number} failed\n" * 40_000, 2)
    app.tidy()
    assert size(home.activity) < 500_000
    saved = [
        learnings.learn(app.call(user), Learn(summary=f"Big {n}", detail="x " * 30_000))
        for n in range(20)
    ]
    app.core.store.scrub()
    before = size(home.store)
    for card in saved:
        editing.forget(app.call(user), card.id, purge=True)
    assert size(home.store) < before - 1_000_000
