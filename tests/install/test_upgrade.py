"""A home that an earlier release set up works with this one, and needs no second `init`.

Each archive in `homes/` is what that release's `init --yes` wrote for all hosts: their settings
under `user/`, and the receipt and the stub under `state/`, with `@ROOT@` for the folder above both.
"""

import json
import os
import subprocess
import sys
import tarfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import cuecard as package
from cuecard import Client, client
from cuecard.edge import lifecycle
from cuecard.edge.files import write_fields
from cuecard.edge.home import Home, base_interpreter
from tests.support.cli_in_process import InProcess
from tests.support.installations import PACKAGE, install_copy
from tests.support.sessions import FakeSession
from tests.support.waiting import eventually

ARCHIVES = sorted(Path(__file__).with_name("homes").glob("*.tar.gz"))


class OldHome:
    """An unpacked archive, whose hooks and MCP server run exactly as its settings spell them."""

    def __init__(self, archive, root):
        self.version = archive.name.removesuffix(".tar.gz")
        self.user, self.home = root / "user", Home(root / "state")
        with tarfile.open(archive) as files:
            for member in files:
                path = root / member.name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(files.extractfile(member).read().replace(b"@ROOT@", bytes(root)))
        os.symlink(base_interpreter(), self.home.python)
        self.launch_with(sys.executable, PACKAGE)
        self._environ = {"HOME": str(self.user), "PATH": os.defpath}

    def launch_with(self, python, folder):
        edge = folder / "edge"
        write_fields(self.home.launcher, version=self.version, python=python, package=edge)

    def settings(self):
        return {path: path.read_bytes() for path in self.user.rglob("*") if path.is_file()}

    def send_hook(self, host, payload):
        hooks = json.loads((self.user / ".claude/settings.json").read_text())["hooks"]
        command = hooks[payload["hook_event_name"]][0]["hooks"][0]["command"]
        return subprocess.check_output(
            ["sh", "-c", command], input=json.dumps(payload), text=True, env=self._environ
        )

    @contextmanager
    def mcp(self, cwd):
        server = json.loads((self.user / ".claude.json").read_text())["mcpServers"]["cuecard"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [server["command"], *server["args"]]
        with subprocess.Popen(command, cwd=cwd, env=self._environ, **pipes) as relay:

            def call(tool, **arguments):
                params = {"name": tool, "arguments": arguments}
                request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
                print(json.dumps(request), file=relay.stdin, flush=True)
                result = json.loads(relay.stdout.readline())["result"]
                assert not result.get("isError"), result
                return result["content"][0]["text"]

            yield call


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name)
def old(request, tmp_path_factory, monkeypatch):
    old = OldHome(request.param, tmp_path_factory.mktemp("old"))
    monkeypatch.setenv("HOME", str(old.user))
    monkeypatch.setenv("CUECARD_HOME", old.home.root)
    yield old
    lifecycle.stop(old.home, grace_s=3)


def test_its_settings_are_up_to_date_and_can_be_removed(old, project):
    cuecard, before = InProcess(project), old.settings()
    checks = json.loads(cuecard.run("doctor", "--json").stdout)["checks"]
    ours = [c for c in checks if c["name"].endswith(("installed", "hook runs", "MCP server"))]
    assert len(ours) == 7 + 6 + 1
    # Only an event from OpenCode shows that it has loaded a plugin.
    assert [check["name"] for check in ours if not check["ok"]] == ["opencode: hook runs"]
    cuecard("init", "--yes")
    renewed = {path.name for path, text in before.items() if path.read_bytes() != text}
    assert renewed == {"mcp.json", "cuecard.js"}, "Cursor's project, and OpenCode 2's plugin"
    cuecard("uninstall")
    assert not old.settings()


def test_its_stub_and_relay_start_and_use_this_manager(old, project):
    with old.mcp(project) as call:
        call("learn", summary="Totals use Decimal")
        assert Client(project).manager_status().version == package.__version__
        assert "Totals use Decimal" in FakeSession(old.send_hook, project).start()


def test_its_running_manager_gives_way_and_open_sessions_go_on(old, project, tmp_path):
    old.launch_with(*install_copy(tmp_path / "installation", old.version))
    session, new = FakeSession(old.send_hook, project), Client(project)
    with old.mcp(project) as call:
        call("learn", summary="Totals use Decimal")
        assert "Totals use Decimal" in session.start()
        assert new.manager_status().version == old.version

        new.learn("Use pnpm here", on_command=["npm install"])
        assert new.manager_status().version == package.__version__
        assert "Use pnpm here" in session.shell("npm install")
        assert "Totals use Decimal" in call("recall", query="Decimal totals")


def test_a_manager_whose_files_are_upgraded_makes_way_without_a_command(old, project, tmp_path):
    python, folder = install_copy(tmp_path / "installation")
    old.launch_with(python, folder)
    with old.mcp(project) as call:
        call("learn", summary="Totals use Decimal")
        edge = folder / "edge" / "__init__.py"
        edge.write_text(edge.read_text().replace(package.__version__, "99.0.0"))
        eventually(lambda: not lifecycle.running(old.home))
        assert "Totals use Decimal" in call("recall", query="Decimal totals")
    assert lifecycle.running(old.home).version == "99.0.0"


def test_the_classes_that_made_up_the_first_client_can_still_be_imported():
    parts = "Card Console Context Exchange Knowledge Project Reaction Review Role Run Service Team"
    for part in parts.split():
        assert issubclass(Client, getattr(client, f"{part}Calls"))
