"""The commands that `init` installs, typed in the real hosts."""

import pytest

from cuecard.hosts import HOSTS
from cuecard.hosts.slash_commands import COMMANDS
from tests.hostlab import mcp, run_host, shell
from tests.support.program import warm_up

pytestmark = pytest.mark.real_host
ALL = ["claude", "codex", "gemini", "copilot", "opencode"]
RULE = "Staging is wiped every Monday"


@pytest.fixture
def run(host, client, cuecard, home, project, user_home):
    client.config_set("recall.model", "")
    client.config_set("briefing.github", False)
    cuecard("init", "--host", host, "--yes")
    warm_up(home)

    def play(prompt, *steps, command="", **options):
        if command and host == "opencode":
            options["args"] = ["--command", f"cuecard-{command}"]
        elif command:
            prompt = f"{HOSTS[host].commands.typed.format(name=command)} {prompt}".strip()
        return run_host(
            host, project=project, home=user_home, prompt=prompt, steps=steps, **options
        )

    return play


@pytest.mark.parametrize("host", ALL)
def test_remember_and_why(host, run, client):
    matched = {"summary": "Keep nothing on staging", "said": RULE, "on_command": ["ls staging"]}
    first = run(RULE, mcp("cuecard/learn", matched), command="remember").main[0].text
    (card,) = client.list(status="all").cards
    assert (card.summary, card.is_rule, card.on_command) == (RULE, True, ["ls staging"])
    # Copilot CLI opens a skill only in its terminal interface.
    assert (COMMANDS["remember"].prompt() in first) == (host != "copilot")
    # The other commands are not offered to the model, so it cannot start one.
    assert COMMANDS["distil"].description not in first

    asked = run("", shell("ls staging"), mcp("cuecard/command", {"name": "why"}), command="why")
    assert COMMANDS["why"].text in asked.main[0].text
    assert "matches the command: ls staging" in asked.main[-1].text
    # The host is known by its name for itself, and its hooks have been seen to work.
    assert "if no hook has briefed you" not in asked.main[-1].text


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_distil_and_review_end_in_one_marker(host, run, client, project):
    (project / "AGENTS.md").write_text("- Write a changeset before you open a pull request.\n")
    run("always use pnpm in this repo")
    (draft,) = client.list(status="draft").cards
    worded = {"summary": "Install with pnpm", "on_command": ["npm"], "supersedes": draft.id}
    distilled = run(
        "",
        mcp("cuecard/command", {"name": "distil"}),
        mcp("cuecard/learn", worded),
        mcp("cuecard/command", {"name": "distil", "about": "next"}),
        command="distil",
    )
    (imported,) = client.list().cards
    assert imported.id in distilled.main[-1].text
    assert "[cue:keep] keeps all" in distilled.main[-1].text
    assert client.show(draft.id).status == "draft"

    reviewed = run("", mcp("cuecard/command", {"name": "review"}), command="review")
    assert "Install with pnpm" in reviewed.main[-1].text
    run("[cue:keep]", resume=True)
    kept = client.show(draft.id)
    assert (kept.summary, kept.status, kept.is_rule) == ("Install with pnpm", "active", True)


@pytest.mark.parametrize("host", ["claude", "gemini"])
def test_the_user_sees_a_receipt(host, run, client):
    card = client.learn(RULE, on_command=["ls"])
    session = run("Look around", shell("ls"))
    receipt = f"Cuecard gave the agent [{card.id}] {RULE}"
    assert receipt in session.stdout + session.stderr
    assert receipt not in session.main[-1].text
