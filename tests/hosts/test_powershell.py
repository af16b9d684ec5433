"""The hook commands for Windows, run by the real PowerShell."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from cuecard.edge.deploy import deploy
from cuecard.edge.home import Home
from cuecard.hosts.commands import hook_command
from tests.support.real_parts import require

TOOLS = Path(__file__).parents[2] / ".tools" / "powershell" / "bin"
RULE = "Prices are in € (naïve, 注意)"


@pytest.fixture
def run(project):
    program = shutil.which("pwsh") or shutil.which("pwsh", path=TOOLS)
    require(program, "PowerShell")

    def run(command):
        event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(project)}
        words = [program, "-NoProfile", "-NonInteractive", "-Command", command]
        return subprocess.run(words, input=json.dumps(event), capture_output=True, text=True)

    return run


def test_a_hook_delivers_the_briefing(run, client, home):
    client.config_set("recall.model", "")
    client.learn(RULE)
    done = run(hook_command(home, "claude", shell="powershell"))
    assert (done.returncode, done.stderr) == (0, "")
    assert RULE in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def test_a_path_stays_text(run, tmp_path):
    home = Home(tmp_path / "O'Brien’s $(New-Item made) `n; & home")
    deploy(home)
    Path(home.hook_script).write_text("import sys; print(sys.argv[1:])")
    assert run(hook_command(home, "gemini", shell="powershell")).stdout == "['gemini']\n"


@pytest.mark.parametrize("gone", ["hook_script", "python"])
def test_a_hook_fails_open(run, tmp_path, gone):
    home = Home(tmp_path / "home")
    deploy(home)
    Path(getattr(home, gone)).unlink()
    done = run(hook_command(home, "claude", shell="powershell"))
    assert (done.returncode, done.stdout) == (0, "")
