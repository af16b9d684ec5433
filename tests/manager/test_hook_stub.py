"""Whatever is wrong, a hook exits 0, in time, and prints nothing invalid."""

import json
import os
import shlex
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest

from cuecard import CuecardError
from cuecard.edge.files import read_fields, write_fields
from tests.support.program import hook_command, through_stub
from tests.support.sessions import FakeSession

# Only a hook that hangs exceeds this, however busy the machine. benchmarks/ times the deadlines.
HANG_S = 20


@pytest.fixture
def fire(home, project):
    """Runs the stub on a prompt and a command, and returns all that it printed."""
    command = hook_command(home)
    session = FakeSession(None, project)
    events = [
        session.payload("UserPromptSubmit", prompt="Fix the failing test"),
        session.payload("PreToolUse", tool_name="Bash", tool_input={"command": "ls"}),
    ]

    def run(*inputs):
        printed = b""
        for data in inputs or [json.dumps(event).encode() for event in events]:
            done = subprocess.run(command, input=data, capture_output=True, timeout=HANG_S)
            assert (done.returncode, done.stderr) == (0, b"")
            printed += done.stdout
        return printed

    return run


def test_bad_input_prints_nothing(client, project, fire):
    client.learn("A fact")
    pid = client.manager_status().pid
    huge = json.dumps(
        FakeSession(None, project).payload("UserPromptSubmit", prompt="x" * 50_000_000)
    )
    odd = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": "relative\0"}
    inputs = [
        b"",
        b"{",
        b"[]",
        b"\xff\xfe\x00",
        b"[" * 200_000,
        json.dumps(odd).encode(),
        huge.encode(),
    ]
    assert fire(*inputs) == b""
    assert client.manager_status().pid == pid


def test_stdin_that_never_closes_does_not_hold_the_hook(home):
    with subprocess.Popen(
        hook_command(home), stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as hook:
        assert hook.wait(HANG_S) == 0
        assert hook.stdout.read() == b""


def test_a_stopped_manager_does_not_hold_the_hook(client, fire):
    pid = client.manager_start().pid
    os.kill(pid, signal.SIGSTOP)
    try:
        assert fire() == b""
    finally:
        os.kill(pid, signal.SIGCONT)


def test_a_killed_manager_is_started_again_by_a_hook(client, home, project):
    client.learn("A fact")
    os.kill(client.manager_status().pid, signal.SIGKILL)
    assert "A fact" in FakeSession(through_stub(home), project).start()


def test_a_manager_that_cannot_start_is_silent_to_hooks_and_explained_to_the_cli(
    client, home, fire
):
    client.learn("A fact")
    client.manager_stop()
    with sqlite3.connect(home.store) as store:
        store.execute("INSERT INTO migrations VALUES ('999_future')")
    store.close()
    before = Path(home.store).read_bytes()
    assert fire() == b""
    with pytest.raises(CuecardError, match=r"newer Cuecard.*Upgrade"):
        client.list()
    assert Path(home.store).read_bytes() == before


def test_a_corrupt_store_blocks_nothing(home, fire):
    Path(home.store).write_bytes(b"not a database" * 1000)
    assert fire() == b""


def test_a_removed_program_blocks_nothing(home, tmp_path, fire):
    write_fields(home.launcher, **read_fields(home.launcher) | {"python": tmp_path / "gone"})
    assert fire() == b""
    installed = shlex.join(hook_command(home)) + " 2>/dev/null || true"
    os.remove(home.hook_script)
    done = subprocess.run(installed, shell=True, input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_cuecard_disable_mutes_hooks_and_starts_nothing(client, fire, monkeypatch):
    monkeypatch.setenv("CUECARD_DISABLE", "1")
    assert fire() == b""
    assert not client.manager_status().running


def test_the_stub_imports_almost_nothing(client, home, project):
    def imported(*arguments, data=b""):
        command = [home.python, "-X", "importtime", "-I", "-S", *arguments]
        lines = (
            subprocess.run(command, input=data, capture_output=True).stderr.decode().splitlines()
        )
        return {line.rpartition("|")[2].strip() for line in lines}

    client.manager_start()
    event = json.dumps(FakeSession(None, project).payload("SessionStart", source="startup"))
    added = imported(home.hook_script, "claude", data=event.encode()) - imported("-c", "pass")
    assert {name for name in added if not name.startswith("cuecard_edge")} == {"_socket"}
