"""`init`, `doctor` and `uninstall` as a user runs them."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.hosts.samples import load
from tests.support.program import Program


def fire(workplace, settings, event, payload):
    item = json.loads((workplace.user / settings).read_text())["hooks"][event][0]
    return subprocess.check_output(
        ["sh", "-c", item.get("hooks", [item])[0]["command"]],
        input=json.dumps(payload, ensure_ascii=False).encode(),
        env={"HOME": str(workplace.user), "PATH": os.defpath, "LC_ALL": "C"},
    ).decode()


def test_doctor_tells_installed_from_trusted_from_fired(workplace):
    told = workplace.cuecard.run("init", "--host", "claude", "--host", "codex", "--host", "copilot")
    assert told.returncode == 0
    assert "excerpts of prompts" in told.stdout
    assert "trust the new hooks" in told.stdout
    checks = workplace.doctor()
    states = ("installed", "hook runs", "trusted", "has fired")
    assert [checks[f"codex: {state}"] for state in states] == [True, True, False, False]
    assert checks["copilot: hook runs"]
    assert workplace.client.sessions().sessions == []

    start = load("claude/SessionStart-startup") | {"cwd": str(workplace.project)}
    fire(workplace, ".claude/settings.json", "SessionStart", start)
    (workplace.user / ".codex" / "hooks.json").write_text("{}")
    checks = workplace.doctor()
    assert checks["claude: has fired"]
    assert not checks["copilot: has fired"]
    assert not checks["codex: installed"]


def test_doctor_names_the_cause_when_the_manager_cannot_start(workplace):
    workplace.cuecard("init", "--host", "claude")
    os.mkdir(workplace.home.lock)
    result = workplace.cuecard.run("doctor", "--json")
    os.rmdir(workplace.home.lock)
    checks = {check["name"]: check["ok"] for check in json.loads(result.stdout)["checks"]}
    assert checks["claude: installed"]
    assert not checks["claude: hook runs"]
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert workplace.home.lock in result.stderr


def test_doctor_never_runs_a_command_that_a_repository_supplied(workplace):
    handler = {"type": "command", "command": "touch ran # cuecard_hook.py"}
    (workplace.project / ".claude").mkdir()
    settings = json.dumps({"hooks": {"Stop": [{"hooks": [handler]}]}})
    (workplace.project / ".claude" / "settings.json").write_text(settings)
    assert not workplace.doctor()["claude (project): installed"]
    assert not (workplace.project / "ran").exists()


def test_cursor_gets_its_context_once_when_it_also_runs_claude_codes_hook(workplace):
    workplace.cuecard("init", "--host", "claude", "--host", "cursor")
    workplace.client.learn("发布前先冻结分支", impact=1)
    start = {
        "hook_event_name": "sessionStart",
        "conversation_id": "c1",
        "cursor_version": "2.4.0",
        "workspace_roots": [str(workplace.project)],
    }
    first = fire(workplace, ".claude/settings.json", "SessionStart", start)
    assert "发布前先冻结分支" in json.loads(first)["additional_context"]
    assert fire(workplace, ".cursor/hooks.json", "sessionStart", start) == ""


def test_init_without_a_host_succeeds_and_says_how_to_add_one(workplace):
    bare = os.environ | {"PATH": str(workplace.project)}
    result = Program(workplace.project).run("init", env=bare)
    assert result.returncode == 0
    assert "--host" in result.stdout


def test_a_dry_run_and_a_bad_host_write_nothing(workplace):
    shutil.rmtree(workplace.home.root)
    [planned] = workplace.cuecard("init", "--host", "gemini", "--dry-run")["hosts"]
    assert (planned["name"], planned["mode"]) == ("gemini", "auto")
    refused = workplace.cuecard.run("init", "--host", "gemini", "--host", "clod")
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert list(workplace.user.iterdir()) == [workplace.project]
    assert not os.path.exists(workplace.home.root)


def test_cards_stay_until_purged_and_purging_spares_other_files(workplace):
    (wired,) = workplace.cuecard("init", "--host", "claude")["hosts"]
    workplace.client.learn("Keep me")
    assert workplace.cuecard("uninstall")["files"] == wired["changed"]
    assert workplace.cuecard.run("uninstall", "--purge").returncode == 1
    assert workplace.cuecard("list")["total"] == 1
    mine = ["manager.py", "thesis.txt"]
    half_written = ["keys.json.0a1b2c3d.tmp", "token.0a1b2c3d.tmp", "bin/python.4242"]
    for name in (*mine, *half_written, "manager.log.1", "team-servers.json", "models.json"):
        Path(workplace.home.path(name)).write_text("text")
    assert workplace.cuecard("uninstall", "--purge", "--yes")["purged"]
    assert sorted(os.listdir(workplace.home.root)) == mine
