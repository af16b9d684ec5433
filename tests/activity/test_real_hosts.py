"""What the real hosts send for a command, an attached file and a fork."""

import pytest

from tests.hostlab import mcp, run_command, run_host
from tests.support.program import warm_up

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
