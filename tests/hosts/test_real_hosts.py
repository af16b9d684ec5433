"""After `cuecard init`, what a real host sends to its model."""

import json

import pytest

from tests.hostlab import mcp, read, run_command, shell, subagent
from tests.support.repositories import git

pytestmark = pytest.mark.real_host

BRIEFED = "Releases are cut from the stable branch"
PROMPTED = "The zephyr invoice exporter needs the legacy timezone table"
ON_COMMAND = "Pushing needs a signed tag"
ON_FILE = "Columns are only ever appended"
ON_ERROR = "Start the queue emulator beforehand"
GUARD = "Wiping loses the fixtures"
BY_TOOL = "Seeds live in the fixtures folder"
LATER = "Rollbacks go through the canary cluster"
PROMPT = "Why does the zephyr invoice exporter need the legacy timezone table?"
ERROR = "BrokerError: queue broker refused the handshake"


def save_cards(workplace):
    """One rule, and a bulk import, whose cards can arrive only on their own cue."""
    cued = [
        {"summary": PROMPTED},
        {"summary": ON_COMMAND, "on_command": ["git tag"]},
        {"summary": ON_FILE, "on_file": ["*.sql"]},
        {"summary": ON_ERROR, "on_error": [ERROR]},
        {"summary": GUARD, "on_command": ["touch wiped"], "guard": True},
    ]
    topics = ["lint", "docs", "logs", "icons", "fonts", "locales", "caching", "retries", "metrics"]
    others = [{"summary": f"{topic.title()} belong to team {n}"} for n, topic in enumerate(topics)]
    source = workplace.user / "cards.jsonl"
    source.write_text("".join(f"{json.dumps(card)}\n" for card in cued + others))
    workplace.cuecard("import", str(source))
    workplace.client.learn(BRIEFED)
    (workplace.project / "build.sh").write_text(f"echo '{ERROR}' >&2; exit 3\n")
    git(workplace.project, "add", "build.sh")
    git(workplace.project, "commit", "-m", "Add the build")


STEPS = [
    shell("git tag --list"),
    read("schema.sql"),
    shell("sh build.sh"),
    shell("touch wiped"),
    subagent("true"),
    mcp("cuecard/learn", {"summary": BY_TOOL}),
]


def assert_each_card_arrived_once_on_its_cue(session):
    def first_request_with(text):
        return next((n for n, request in enumerate(session.main) if text in request.text), None)

    cards = [BRIEFED, PROMPTED, ON_COMMAND, ON_FILE, ON_ERROR, GUARD]
    assert [first_request_with(card) for card in cards] == [0, 0, 1, 2, 3, 4]
    assert [session.main[-1].text.count(card) for card in cards] == [1] * 6
    assert session.subagent[-1].text.count(BRIEFED) == 1


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot", "opencode", "opencode2"])
def test_saved_learnings_reach_the_model(workplace, host):
    name = host.removesuffix("2")
    workplace.cuecard("init", "--host", name, "--yes")
    save_cards(workplace)

    session = workplace.run(host, PROMPT, steps=STEPS)
    assert_each_card_arrived_once_on_its_cue(session)
    assert git(workplace.project, "status", "--porcelain") == ""
    assert workplace.client.recall(BY_TOOL).cards[0].summary == BY_TOOL
    assert name in workplace.client.diagnose().hosts_fired

    workplace.client.learn(LATER, impact=1)
    resumed = workplace.run(host, resume=True).main[0].text
    assert (resumed.count(LATER), resumed.count(BRIEFED)) == (1, 1)


def test_copilot_delivers_once_when_it_also_runs_claude_codes_hooks(workplace):
    workplace.cuecard("init", "--host", "copilot", "--host", "claude", "--scope", "project")
    save_cards(workplace)
    assert_each_card_arrived_once_on_its_cue(workplace.run("copilot", PROMPT, steps=STEPS))
    assert {session["host"] for session in workplace.cuecard("sessions")["sessions"]} == {"copilot"}


def test_claude_code_calls_our_tools_unasked_only_once_they_are_approved(workplace):
    def saved_cards_after(flag):
        workplace.cuecard("init", "--host", "claude", flag)
        command = ["claude", "-p", "Save it", "--permission-mode", "default"]
        steps = [mcp("cuecard/learn", {"summary": BY_TOOL})]
        run_command("claude", command, project=workplace.project, home=workplace.user, steps=steps)
        return workplace.cuecard("list")["total"]

    assert [saved_cards_after("--no-approve"), saved_cards_after("--approve")] == [0, 1]


def test_codex_keeps_trusting_the_users_hook_that_moves_up_on_uninstall(workplace):
    workplace.cuecard("init", "--host", "codex")
    path = workplace.user / ".codex" / "hooks.json"
    settings = json.loads(path.read_text())
    mine = {"hooks": [{"type": "command", "command": "echo MY-OWN-HOOK"}]}
    settings["hooks"]["SessionStart"].append(mine)
    path.write_text(json.dumps(settings))
    assert not workplace.doctor()["codex: trusted"]
    workplace.run("codex")
    assert workplace.doctor()["codex: trusted"]

    workplace.cuecard("uninstall")
    assert json.loads(path.read_text()) == {"hooks": {"SessionStart": [mine]}}
    assert "MY-OWN-HOOK" in workplace.run("codex", trust=False).main[0].text
    assert (path.parent / "config.toml").read_text().count("trusted_hash") == 1
