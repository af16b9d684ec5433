"""What the real hosts send for a command, an attached file, a `cd`, a one-off and a fork."""

import json

import pytest

from tests.hostlab import mcp, run_command, run_host, shell, write
from tests.support.program import warm_up
from tests.support.repositories import add_submodule

pytestmark = pytest.mark.real_host
PERSONA = "You are the pickiest reviewer in town."
TEMPLATE = "Remember: you are only reviewing, so do not edit any file. [cue:use Reviewer]"


@pytest.fixture
def play(host, client, cuecard, home, project, user_home):
    client.config_set("recall.model", "")
    cuecard("init", "--host", host, "--yes")
    client.role_add("Reviewer", PERSONA)
    warm_up(home)
    return lambda prompt, **more: run_host(
        host, project=project, home=user_home, prompt=prompt, **more
    )


@pytest.mark.parametrize(
    ("host", "file", "text", "prompt", "args"),
    [
        ("claude", ".claude/commands/look.md", TEMPLATE, "/look", []),
        ("gemini", ".gemini/commands/look.toml", f'prompt = "{TEMPLATE}"', "/look", []),
        ("gemini", "NOTES.md", f"Never run it twice.\n{TEMPLATE}", "Proofread @NOTES.md", []),
        ("opencode", ".opencode/commands/look.md", TEMPLATE, "now", ["--command", "look"]),
    ],
)
def test_a_template_or_an_attached_file_is_not_the_user(
    play, client, project, file, text, prompt, args
):
    (project / file).parent.mkdir(parents=True, exist_ok=True)
    (project / file).write_text(text)
    sent = play(prompt, args=args).main[0].text
    assert "only reviewing" in sent
    assert PERSONA not in sent
    assert client.project_show().cards == 0
    play("remember: staging is wiped every Monday")
    assert client.project_show().cards == 1


@pytest.mark.parametrize("host", ["copilot"])
def test_a_stop_hooks_reason_is_not_the_user(play, client, user_home, tmp_path):
    block = json.dumps({"decision": "block", "reason": TEMPLATE})
    once = {"type": "command", "bash": f"mkdir {tmp_path}/once && echo '{block}'; true"}
    hooks = {"version": 1, "hooks": {"agentStop": [once]}}
    (user_home / ".copilot" / "hooks" / "other.json").write_text(json.dumps(hooks))
    sent = play("remember: staging is wiped every Monday").main[-1].text
    assert "only reviewing" in sent
    assert PERSONA not in sent
    assert client.project_show().cards == 1


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_guard_holds_after_a_cd_into_a_submodule(play, client, project):
    add_submodule(project, "vendor/lib")
    client.learn("Ask before making that file", on_command=["touch guarded"], guard=True)
    steps = [shell("cd vendor/lib"), shell("touch guarded"), shell("touch other")]
    assert "guard stopped this call" in play("Tidy up", steps=steps).main[-1].text
    assert [file.name for name in ("guarded", "other") for file in project.rglob(name)] == ["other"]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_one_off_request_does_not_bury_the_work(play):
    steps = [write("voucher.py", "x = 1"), shell("cp voucher.py total.py")]
    play("Make the checkout accept vouchers", steps=steps)
    play("Write a one-line commit message for the diff")
    briefing = play("Where were we?").main[0].text
    for part in ("Goal: Make the checkout accept vouchers", "voucher.py", "total.py"):
        assert part in briefing
    assert "one-line commit message" not in briefing


@pytest.mark.parametrize("host", ["claude", "codex", "opencode"])
def test_a_fork_inherits_ledger_role_and_run(host, play, client, project, user_home):
    play("[cue:use Reviewer] Go", steps=[mcp("cuecard/run_start", {"task": "Accept vouchers"})])
    (parent,) = client.sessions().sessions
    if host == "opencode":
        fork = play("Go on", resume=True, args=["--fork"])
    else:
        play("An unrelated question")
        if host == "claude":
            fork = play("Go on", args=["--resume", parent.id, "--fork-session"])
        else:
            command = ["codex", "exec", "fork", parent.id, "Go on"]
            fork = run_command(host, command, project=project, home=user_home)
    newest = client.sessions().sessions[0]
    assert newest.id != parent.id
    assert (newest.role, client.run_status().session) == ("Reviewer", newest.id)
    assert fork.main[-1].text.count(PERSONA) == 1
    assert "Ignore it unless" not in fork.main[-1].text
