"""Hooks keep working when Python is upgraded, Cuecard is reinstalled, or a home is shared."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import cuecard as package
from cuecard.edge import lifecycle
from cuecard.edge.files import write_fields
from cuecard.edge.home import Home, base_interpreter
from cuecard.edge.lock import try_lock
from cuecard.install.doctor import examine
from cuecard.schema.manager import Diagnosis
from tests.support.installations import install_copy
from tests.support.program import CUECARD
from tests.support.sessions import FakeSession
from tests.support.waiting import eventually

FACT = "Totals use Decimal"


def run(python, project, *words, **environ):
    command = [python, "-m", "cuecard", *words] if python else [CUECARD, *words]
    done = subprocess.run(
        command, cwd=project, env=os.environ | environ, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def set_up(python, project, **environ):
    run(python, project, "init", "--host", "claude", "--yes", **environ)
    run(python, project, "learn", FACT, **environ)


def briefing(user, project):
    """Return what the installed hook prints at the start of a session."""
    hooks = json.loads((user / ".claude/settings.json").read_text())["hooks"]
    command = ["sh", "-c", hooks["SessionStart"][0]["hooks"][0]["command"]]
    environ = os.environ | {"HOME": str(user)}

    def send(_, payload):
        return subprocess.check_output(command, input=json.dumps(payload), text=True, env=environ)

    return FakeSession(send, project).start()


def recalled(user, project):
    """Return what the installed MCP server recalls."""
    server = json.loads((user / ".claude.json").read_text())["mcpServers"]["cuecard"]
    params = {"name": "recall", "arguments": {"query": "Decimal"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    command, environ = [server["command"], *server["args"]], os.environ | {"HOME": str(user)}
    return subprocess.check_output(command, input=request, text=True, cwd=project, env=environ)


def test_a_patch_upgrade_of_python_needs_no_command(user_home, home, project, tmp_path):
    def release(name):
        python = tmp_path / "Cellar" / name / "bin" / "python3"
        python.parent.mkdir(parents=True)
        shutil.copy(os.path.realpath(base_interpreter()), python)
        (python.parent.parent / "lib").symlink_to(Path(sys.base_prefix, "lib"))
        (tmp_path / "opt").unlink(missing_ok=True)
        (tmp_path / "opt").symlink_to(python.parent.parent)

    release("1")
    python, _ = install_copy(tmp_path / "venv", base=tmp_path / "opt/bin/python3")
    set_up(python, project)
    release("2")
    shutil.rmtree(tmp_path / "Cellar/1")
    assert FACT in briefing(user_home, project)
    lifecycle.stop(home)
    assert FACT in recalled(user_home, project)


def test_the_manager_and_any_command_mend_what_hooks_need(user_home, home, project, tmp_path):
    set_up(None, project)
    os.unlink(home.python)
    os.symlink(tmp_path / "removed", home.python)
    eventually(lambda: os.path.exists(home.python))
    shutil.rmtree(home.path("bin"))
    run(None, project, "list")
    assert FACT in briefing(user_home, project)


def test_a_reinstall_at_another_path_replaces_the_manager(user_home, home, project, tmp_path):
    first, _ = install_copy(tmp_path / "first")
    second, _ = install_copy(tmp_path / "second")
    set_up(first, project)
    shutil.rmtree(tmp_path / "first")
    assert FACT in run(second, project, "list").stdout
    assert FACT in recalled(user_home, project)
    assert lifecycle.running(home).fields["python"] == str(second)


def test_new_code_of_the_same_version_replaces_the_manager(home, project, tmp_path):
    python, folder = install_copy(tmp_path / "venv")
    set_up(python, project)
    before = lifecycle.running(home).pid
    run(python, project, "list")
    assert lifecycle.running(home).pid == before
    (folder / "clock.py").touch()
    run(python, project, "list")
    assert lifecycle.running(home).pid != before


def test_hooks_go_back_to_the_installation_that_is_left(user_home, home, project, tmp_path):
    set_up(None, project)
    newer, _ = install_copy(tmp_path / "newer", "99.0.0")
    run(newer, project, "list")
    shutil.rmtree(tmp_path / "newer")
    eventually(lambda: not lifecycle.running(home))
    assert FACT in recalled(user_home, project)
    assert FACT in briefing(user_home, project)
    assert lifecycle.running(home).version == package.__version__


def test_settings_travel_to_another_machine_and_back(user_home, project, tmp_path):
    def sync(source, target):
        shutil.copytree(source / ".claude", target / ".claude", dirs_exist_ok=True)
        shutil.copy(source / ".claude.json", target)

    other = tmp_path / "Zoë's home"
    set_up(None, project)
    sync(user_home, other)
    try:
        set_up(None, project, HOME=str(other))
        assert FACT in briefing(other, project)
    finally:
        run(None, project, "manager", "stop", HOME=str(other))
    sync(other, user_home)
    shutil.rmtree(other)
    assert FACT in briefing(user_home, project)
    assert FACT in recalled(user_home, project)


def test_the_next_command_says_once_that_hooks_lead_elsewhere(user_home, project):
    set_up(None, project)
    assert run(None, project, "list").stderr == ""
    settings = user_home / ".claude/settings.json"
    settings.write_text(settings.read_text().replace("~/", "/Users/someone/"))
    assert run(None, project, "list", CLAUDECODE="1").stderr == ""
    assert "cuecard init --host claude" in run(None, project, "list").stderr
    assert run(None, project, "list").stderr == ""


def test_stop_never_signals_a_process_that_only_has_the_managers_id(home, monkeypatch):
    monkeypatch.setattr(lifecycle, "HUNG_AFTER_S", 0.2)
    home.create()
    with subprocess.Popen(["sleep", "60"], cwd=home.root) as stranger:
        write_fields(home.lock, pid=stranger.pid)
        lock = try_lock(home.lock)
        try:
            with pytest.raises(lifecycle.NoManagerError, match="another container"):
                lifecycle.stop(home, grace_s=0.1)
            assert stranger.poll() is None
        finally:
            os.close(lock)
            stranger.kill()


def test_stop_works_where_the_managers_id_means_another_process(client, home):
    manager = psutil.Process(client.manager_start().pid)
    with subprocess.Popen(["sleep", "60"]) as stranger:
        Path(home.lock).write_text(f"pid={stranger.pid}\n")
        client.manager_stop()
        stranger.kill()
    assert stranger.returncode == -signal.SIGKILL
    eventually(lambda: not manager.is_running() or manager.status() == psutil.STATUS_ZOMBIE)


@pytest.mark.parametrize(("kind", "warns"), [("nfs4", True), ("fuse.sshfs", True), ("ext4", False)])
def test_doctor_warns_of_a_home_on_a_network(kind, warns, user_home, project, monkeypatch):
    mounts = [("/", "nfs"), (str(user_home.resolve()), kind), ("/elsewhere", "cifs")]
    found = [SimpleNamespace(mountpoint=at, fstype=type, opts="rw") for at, type in mounts]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: found)
    checks = examine(Home(), project, Diagnosis(checks=[])).checks
    assert any("network file system" in check.detail for check in checks) == warns
