import json
import os
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest

from cuecard.edge.home import Home
from cuecard.errors import ConflictError, InvalidError
from cuecard.hosts import HOSTS
from cuecard.hosts.settings.userfile import UserFile
from cuecard.install.init import install
from cuecard.install.places import choose_places, installed_places, project_root
from cuecard.install.uninstall import remove_entries

THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./mine.sh"}]}


@dataclass
class Machine:
    user: Path
    project: Path
    home: Home
    environ: dict

    def init(self, *names, project=None, **options):
        return install(self.home, choose_places(names, project, self.environ), **options)

    def uninstall(self):
        return remove_entries(self.home, installed_places(self.home, self.project, self.environ))

    def write(self, name, content):
        path = self.user / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content, indent=4) if isinstance(content, dict) else content
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def read(self, name):
        return json.loads((self.user / name).read_bytes())

    def snapshot(self):
        return {
            path: (path.lstat().st_mode, path.is_file() and path.read_bytes())
            for path in self.user.rglob("*")
        }


@pytest.fixture
def machine(tmp_path):
    user = tmp_path / "dev's 家"
    (user / "app" / ".git").mkdir(parents=True)
    (user / "app" / ".git" / "HEAD").touch()
    home = Home(tmp_path / "it's 卡 home")
    home.create()
    return Machine(user, user / "app", home, {"HOME": str(user), "PATH": str(tmp_path / "bin")})


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("lived_in", [False, True])
def test_init_twice_then_uninstall_restores_every_byte(machine, scope, lived_in):
    prefix = "app/" if scope == "project" else ""
    if lived_in:
        mine = {"permissions": {"allow": ["Bash(ls)"]}, "hooks": {"PreToolUse": [THEIRS]}}
        machine.write("dotfiles/claude.json", mine).chmod(0o640)
        machine.write(f"{prefix}.claude/CLAUDE.md", "mine")
        os.symlink(
            machine.user / "dotfiles/claude.json", machine.user / f"{prefix}.claude/settings.json"
        )
        machine.write(f"{prefix}.gemini/settings.json", '\ufeff{\r\n\t"a": 1 // mine\r\n}')
        machine.write(f"{prefix}.codex/config.toml", 'model = "x" # mine')
        machine.write(f"{prefix}.codex/hooks.json", "")
        machine.write(f"{prefix}.cursor/hooks.json", '{"version":1,"hooks":{ }}')
    before = machine.snapshot()
    project = machine.project if scope == "project" else None

    first = machine.init(*HOSTS, project=project, approve=True)
    wired = machine.snapshot()
    assert first.errors == []
    assert [host.mode for host in first.hosts] == [
        "auto" if host.hooks else "manual-suggest" for host in HOSTS.values()
    ]
    assert all("cuecard_" in Path(f).read_text() for host in first.hosts for f in host.files)
    assert all(wired[path][0] == mode for path, (mode, _) in before.items())

    for approve in (True, None):
        again = machine.init(*HOSTS, project=project, approve=approve)
        assert [host.changed for host in again.hosts] == [[]] * len(HOSTS)
    assert machine.snapshot() == wired

    assert machine.uninstall().errors == []
    assert machine.snapshot() == before


def test_a_dry_run_names_the_files_and_writes_nothing(machine):
    before = machine.snapshot()
    [codex] = machine.init("codex", dry_run=True).hosts
    assert [Path(path).name for path in codex.files] == ["hooks.json", "config.toml"]
    assert codex.changed == [*codex.files, *codex.command_files]
    assert machine.snapshot() == before
    assert os.listdir(machine.home.root) == []


def test_a_later_uninstall_removes_only_our_entries(machine):
    machine.init("claude", approve=True)
    settings = machine.read(".claude/settings.json")
    settings["hooks"]["PreToolUse"].append(THEIRS)
    settings["hooks"]["Stop"][0]["hooks"].append(THEIRS["hooks"][0])
    settings["permissions"]["allow"].append("Read")
    machine.write(".claude/settings.json", settings)
    machine.write(".claude.json", machine.read(".claude.json") | {"numStartups": 7})
    machine.uninstall()
    assert machine.read(".claude/settings.json") == {
        "hooks": {"PreToolUse": [THEIRS], "Stop": [{"hooks": THEIRS["hooks"]}]},
        "permissions": {"allow": ["Read"]},
    }
    assert machine.read(".claude.json") == {"numStartups": 7}


def test_uninstall_works_without_the_receipt(machine):
    path = machine.write(".claude/settings.json", {"model": "x"})
    before = path.read_bytes()
    machine.init("claude", approve=True)
    os.unlink(machine.home.path("install.json"))
    machine.uninstall()
    assert path.read_bytes() == before
    assert machine.read(".claude.json") == {}


def test_uninstall_reaches_other_projects_and_folders_named_by_variables(machine):
    (machine.user / "other").mkdir()
    before = machine.snapshot()
    machine.init("gemini", project=machine.user / "other")
    machine.environ |= {
        "CLAUDE_CONFIG_DIR": str(machine.user / "work"),
        "CODEX_HOME": str(machine.user / "cx"),
    }
    files = [f for host in machine.init("claude", "codex").hosts for f in host.files]
    assert [os.path.relpath(file, machine.user) for file in files] == [
        "work/settings.json",
        "work/.claude.json",
        "cx/hooks.json",
        "cx/config.toml",
    ]
    machine.environ = {"HOME": str(machine.user)}
    machine.uninstall()
    assert machine.snapshot() == before


@pytest.mark.parametrize(
    ("host", "name", "content", "cause"),
    [
        ("claude", ".claude/settings.json", '{\n"a": 1,\n"b" 2}', "line 3"),
        ("claude", ".claude/settings.json", "{\n// mine\n}", "line 2: its host reads no comments"),
        ("claude", ".claude/settings.json", '{\n"hooks": []}', "an object for hooks (line 2)"),
        ("claude", ".claude/settings.json", '{"hooks": {"Stop": null}}', "a list for hooks.Stop"),
        ("claude", ".claude.json", "[]", "the top level (line 1)"),
        ("claude", ".claude.json", "[" * 100_000, "too deep"),
        ("claude", ".claude.json", b'{\n"a": "\xe9"}', "line 2"),
        ("claude", ".claude.json", "{}".encode("utf-16"), "UTF-16"),
        ("codex", ".codex/config.toml", "a = 1\nb = \n", "line 2"),
        ("codex", ".codex/config.toml", "a = 1\nb = [", "line 2"),
        ("codex", ".codex/config.toml", "mcp_servers = 1", "a table"),
        ("gemini", ".gemini/settings.json", "/* a\nb */ {\n,}", "line 3"),
        ("opencode", ".config/opencode/plugins/cuecard.js", "mine", "not our plugin"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_host_with_an_unusable_file_is_left_alone(machine, host, name, content, cause):
    path = machine.write(name, content)
    before = machine.snapshot()
    result = machine.init(host, "cursor")
    [error] = result.errors
    assert str(path) in error
    assert cause in error
    assert [wired.name for wired in result.hosts] == ["cursor"]
    assert {p: v for p, v in machine.snapshot().items() if ".cursor" not in p.parts} == before


def test_what_the_user_set_up_by_hand_stays(machine):
    server = {"command": "cuecard", "args": ["mcp", "--compat", "trw"]}
    machine.write(".claude.json", {"mcpServers": {"cuecard": server}})
    machine.write(".claude/settings.json", {"permissions": {"allow": ["mcp__cuecard"]}})
    before = machine.snapshot()
    machine.init("claude", approve=True)
    assert machine.read(".claude.json")["mcpServers"]["cuecard"] == server
    machine.uninstall()
    assert machine.snapshot() == before


def test_tools_are_approved_only_on_request_and_approval_can_be_withdrawn(machine):
    names = ("claude", "codex", "gemini")
    machine.init(*names)
    unapproved = machine.snapshot()
    assert "permissions" not in machine.read(".claude/settings.json")
    machine.init(*names, approve=True)
    codex = tomllib.loads((machine.user / ".codex/config.toml").read_text())
    assert machine.read(".claude/settings.json")["permissions"]["allow"] == ["mcp__cuecard"]
    assert machine.read(".gemini/settings.json")["mcpServers"]["cuecard"]["trust"] is True
    assert codex["mcp_servers"]["cuecard"]["default_tools_approval_mode"] == "approve"
    machine.init(*names, approve=False)
    assert machine.snapshot() == unapproved


def test_a_moved_home_replaces_the_old_commands(machine, tmp_path):
    machine.init("claude", "codex")
    machine.home = Home(tmp_path / "moved")
    machine.home.create()
    files = [f for host in machine.init("claude", "codex").hosts for f in host.files]
    assert not any("卡" in Path(file).read_text() for file in files)
    assert len(machine.read(".claude/settings.json")["hooks"]["Stop"]) == 1


def test_the_receipt_holds_nothing_from_the_users_files(machine):
    machine.write(".claude.json", {"primaryApiKey": "hunter2", "mcpServers": {}})
    machine.init("claude")
    assert os.listdir(machine.home.root) == ["install.json"]
    assert "hunter2" not in Path(machine.home.path("install.json")).read_text()


def test_a_file_that_changed_since_it_was_read_is_not_overwritten(machine):
    file = UserFile(machine.write(".claude.json", "{}"))
    machine.write(".claude.json", '{"newer": 1}')
    with pytest.raises(ConflictError):
        file.replace('{"ours": 1}')
    assert machine.read(".claude.json") == {"newer": 1}


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_leftover_hook_whose_program_is_gone_blocks_nothing(machine, shell):
    machine.init("claude")
    command = machine.read(".claude/settings.json")["hooks"]["Stop"][0]["hooks"][0]["command"]
    result = subprocess.run([shell, "-c", command], input=b"{}", capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")


def test_hosts_are_found_on_the_path_or_by_their_folder(machine):
    assert machine.init().hosts == []
    machine.write(".gemini/settings.json", {})
    machine.write("../bin/codex", "").chmod(0o755)
    assert [host.name for host in machine.init().hosts] == ["codex", "gemini"]


def test_the_project_is_the_checkout_and_never_the_home_folder(machine):
    (machine.user / ".git").mkdir()
    (machine.user / ".git" / "HEAD").touch()
    assert project_root(machine.project / "src", machine.environ) == machine.project
    assert project_root(machine.user / "notes", machine.environ) == machine.user / "notes"
    with pytest.raises(InvalidError, match="home folder"):
        machine.init("claude", project=machine.user)


def test_compat_stays_in_every_hosts_server_until_it_is_withdrawn(machine):
    def files_with(word):
        return {path for path, (_, data) in machine.snapshot().items() if data and word in data}

    machine.init(*HOSTS)
    plain = machine.snapshot()
    first = machine.init(*HOSTS, compat=["trw"])
    assert '"--compat", "trw"' in first.hosts[-1].steps[0]
    assert files_with(b'"trw"') == files_with(Path(machine.home.relay_script).name.encode())
    assert not any(host.changed for host in machine.init(*HOSTS).hosts)
    machine.init(*HOSTS, compat=[])
    assert machine.snapshot() == plain


def test_a_flag_added_by_hand_survives_a_moved_home(machine):
    machine.init("gemini")
    settings = machine.read(".gemini/settings.json")
    *words, script = settings["mcpServers"]["cuecard"]["args"]
    moved = f"/old/{Path(script).name}"
    settings["mcpServers"]["cuecard"]["args"] = [*words, moved, "--compat=reason8"]
    machine.write(".gemini/settings.json", settings)
    machine.init("gemini")
    arguments = machine.read(".gemini/settings.json")["mcpServers"]["cuecard"]["args"]
    assert arguments == [*words, script, "--compat", "reason8"]
