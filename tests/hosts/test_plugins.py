import json
import os
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.hostlab import run_command
from tests.hosts.samples import load
from tests.support.repositories import git

CARD = "Releases are cut from the stable branch"


@pytest.fixture
def plugins(workplace):
    workplace.client.learn(CARD, impact=1)
    made = workplace.cuecard("plugin", workplace.user / "plugins")["plugins"]
    return {plugin["name"]: plugin for plugin in made}


@pytest.mark.real_host
@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_plugin_delivers_alone_and_once_beside_the_hooks_of_init(workplace, plugins, host):
    script = " && ".join(map(shlex.join, plugins[host]["install"]))
    if host == "gemini":
        # It asks whether the user trusts the extension's folder.
        script = f"echo y | {script} --consent"
    run_command(host, ["sh", "-c", script], project=workplace.project, home=workplace.user)
    alone = workplace.run(host).main[0].text
    assert alone.count(CARD) == 1
    # Codex names a skill's file, and the others give its description.
    assert ("cuecard/SKILL.md" if host == "codex" else "How to work with Cuecard") in alone

    workplace.cuecard("init", "--host", host)
    assert workplace.run(host).main[0].text.count(CARD) == 1
    assert {session["host"] for session in workplace.cuecard("sessions")["sessions"]} == {host}


def test_the_molecule_hook_works_where_its_adaptor_puts_it(workplace, plugins):
    plugin = Path(plugins["molecule"]["path"])
    assert {"name", "version", "description"} <= set(
        yaml.safe_load((plugin / "plugin.yaml").read_text())
    )
    claude_dir = workplace.user / ".claude"
    shutil.copytree(plugin / "hooks", claude_dir / "hooks")
    fragment = (plugin / "settings-fragment.json").read_text()
    hooks = json.loads(fragment.replace("${CLAUDE_DIR}", str(claude_dir)))["hooks"]
    workplace.cuecard("manager", "stop")
    shutil.rmtree(workplace.home.path("bin"))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
    printed = subprocess.check_output(
        ["sh", "-c", hooks["SessionStart"][0]["hooks"][0]["command"]],
        input=json.dumps(load("claude/SessionStart-startup") | {"cwd": str(workplace.project)}),
        env={"HOME": str(workplace.user), "CUECARD_HOME": workplace.home.root, "PATH": path},
        text=True,
    )
    assert CARD in printed


def test_the_molecule_plugin_names_the_adaptor_that_registers_hooks(plugins, tmp_path, monkeypatch):
    registry = tmp_path / "molecule/plugins_registry"
    registry.mkdir(parents=True)
    (registry / "builtins.py").write_text("AgentskillsAdaptor = lambda *given: ('skills', given)")
    monkeypatch.syspath_prepend(registry.parent)
    adaptor = runpy.run_path(f"{plugins['molecule']['path']}/adapters/claude_code.py")
    assert adaptor["get_adaptor"]("cuecard", "claude_code") == (
        "skills",
        ("cuecard", "claude_code"),
    )


def test_a_folder_that_holds_other_files_is_refused(workplace):
    result = workplace.cuecard.run("plugin", workplace.project)
    assert (result.returncode, "holds other files" in result.stderr) == (1, True)
    assert git(workplace.project, "status", "--porcelain") == ""
