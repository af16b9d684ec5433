import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from cuecard import Client, CuecardError
from cuecard.edge import lifecycle, wire
from cuecard.edge.home import Home
from tests.support.installations import install_copy
from tests.support.program import hook_command, through_stub
from tests.support.sessions import FakeSession
from tests.support.waiting import eventually


def starts(home):
    return Path(home.log).read_text().count("started as process")


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_status_starts_nothing_and_stop_ends_the_process(client, home):
    assert not client.manager_status().running
    assert not os.path.exists(home.root)
    pid = client.manager_start().pid
    assert client.manager_status().pid == pid
    assert not client.manager_stop().running
    eventually(lambda: has_ended(pid))
    assert not client.manager_status().running


def test_twenty_hooks_on_a_cold_machine_start_one_manager(home, project, client):
    hook_command(home)
    sessions = [FakeSession(through_stub(home), project) for _ in range(20)]
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(FakeSession.start, sessions))
    pid = client.manager_start().pid
    managers = [
        p.pid for p in psutil.process_iter(["cmdline"]) if home.root in (p.info["cmdline"] or ())
    ]
    assert (starts(home), managers) == (1, [pid])


def test_the_manager_is_detached_private_and_holds_no_model_key(client, home, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:1")
    client.learn("A fact")
    manager = psutil.Process(client.manager_status().pid)
    assert "ANTHROPIC_API_KEY" not in manager.environ()
    assert manager.environ()["HTTPS_PROXY"] == "http://127.0.0.1:1"
    assert (manager.cwd(), manager.children()) == (home.root, [])
    assert manager.ppid() != os.getpid()
    assert os.getsid(manager.pid) != os.getsid(0)
    paths = [Path(home.root), *(p for p in Path(home.root).rglob("*") if not p.is_symlink())]
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_a_killed_manager_is_replaced_and_tokens_survive(client):
    card = client.learn("A fact").id
    before = client.manager_status()
    os.kill(before.pid, signal.SIGKILL)
    assert client.show(card).summary == "A fact"
    after = client.manager_status()
    assert after.pid != before.pid
    assert after.rabi_url.partition("/t/")[2] == before.rabi_url.partition("/t/")[2]


def test_it_exits_when_idle_and_a_fixed_port_is_kept(client):
    first = client.manager_start()
    client.config_set("manager.port", first.url.rpartition(":")[2])
    client.config_set("manager.idle_minutes", 0.01)
    eventually(lambda: not client.manager_status().running)
    assert client.manager_start().url == first.url


def test_it_exits_when_its_home_is_deleted(client, home):
    pid = client.manager_start().pid
    shutil.rmtree(home.root)
    eventually(lambda: has_ended(pid))
    assert not os.path.exists(home.root)


def test_a_missed_deadline_replaces_nothing_but_ten_silent_seconds_do(client, home, project):
    pid = client.manager_start().pid
    session = FakeSession(through_stub(home), project)
    os.kill(pid, signal.SIGSTOP)
    assert session.before("ls") == ""
    os.kill(pid, signal.SIGCONT)
    eventually(lambda: not lifecycle.is_locked(home.path("revive.lock")))
    assert client.manager_status().pid == pid
    os.kill(pid, signal.SIGSTOP)
    eventually(lambda: session.before("ls") == "" and has_ended(pid), timeout=60)
    assert client.manager_start().pid != pid
    assert starts(home) == 2


def test_a_hung_manager_is_replaced_at_most_once_a_minute(client, monkeypatch):
    first = client.manager_start().pid
    monkeypatch.setattr(lifecycle, "HUNG_AFTER_S", 2)
    os.kill(first, signal.SIGSTOP)
    second = client.manager_start().pid
    assert second != first
    os.kill(second, signal.SIGSTOP)
    with pytest.raises(CuecardError, match="does not answer"):
        client.manager_start()
    os.kill(second, signal.SIGCONT)
    assert client.manager_start().pid == second


def test_a_newer_client_replaces_the_manager_once_and_an_older_one_uses_it(
    client, home, project, tmp_path
):
    python, _ = install_copy(tmp_path / "new", "99.0.0")
    command = hook_command(home)
    client.learn("From the old version")
    newer = [python, "-m", "cuecard", "learn"]
    for text in ("From the new version", "Again"):
        subprocess.run([*newer, text], cwd=project, check=True, capture_output=True)
    assert client.list().total == 3
    assert (client.manager_status().version, starts(home)) == ("99.0.0", 2)
    client.manager_stop()
    assert client.manager_start().version == "99.0.0"
    assert hook_command(home) == command


def test_it_works_from_odd_paths_and_a_home_too_long_for_a_socket(tmp_path):
    home = Home(tmp_path / ("l'été 家 " * 12).strip() / "cuecard")
    project = tmp_path / "Zoë's 项目 folder"
    project.mkdir()
    client = Client(project, home=home.root)
    try:
        client.learn("用 pnpm，不要用 npm")
        socket = client.manager_status().socket
        assert stat.S_IMODE(os.stat(os.path.dirname(socket)).st_mode) == 0o700
        assert "用 pnpm，不要用 npm" in FakeSession(through_stub(home), project).start()
    finally:
        client.manager_stop()
    assert not os.path.exists(os.path.dirname(socket))


def test_cuecard_url_names_a_manager_and_never_starts_one(
    client, home, project, tmp_path, monkeypatch
):
    client.learn("A fact")
    status = client.manager_status()
    monkeypatch.setenv("CUECARD_URL", status.url)
    assert "A fact" in FakeSession(through_stub(home), project).start()
    monkeypatch.setenv("CUECARD_URL", f"unix://{status.socket}")
    elsewhere = Client(project, home=tmp_path / "unused")
    assert elsewhere.list().total == 1
    client.manager_stop()
    with pytest.raises(CuecardError, match="CUECARD_URL"):
        elsewhere.list()
    assert not (tmp_path / "unused").exists()


def test_a_denied_client_names_the_tools_and_replaces_nothing(client, home, monkeypatch):
    def denied(*_, **__):
        raise PermissionError(1, "Operation not permitted")

    pid = client.manager_start().pid
    with monkeypatch.context() as sandbox:
        sandbox.setattr(wire, "request", denied)
        with pytest.raises(CuecardError, match=r"sandboxed.*MCP tools"):
            client.learn("A fact")
    assert (client.manager_status().pid, starts(home)) == (pid, 1)


def test_the_log_is_bounded_and_masked(home):
    home.create()
    script = (
        "import logging; from cuecard.edge.home import Home; from cuecard.manager.log import *;"
        "start_log(Home());"
        "[logging.error('%s postgres://u:%s@h', 'x' * 5000, 'hunter2') for _ in range(1000)]"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    logs = b"".join(path.read_bytes() for path in Path(home.root).glob("manager.log*"))
    assert 1_000_000 < len(logs) <= 2_000_000
    assert b"hunter2" not in logs
