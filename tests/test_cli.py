import os

from cuecard import __version__
from tests.formats.snapshot import public_names
from tests.support.program import through_manager
from tests.support.repositories import git
from tests.support.sessions import FakeSession


def test_a_card_goes_through_its_life(cuecard):
    check = '{"type": "glob_exists", "target": "README.md"}'
    card = cuecard(
        "learn", "Use pnpm [bold]", "--type", "convention", "--impact", "0.8", "--tag", "js",
        "--on-command", "npm install", "--check", check,
    )["id"]  # fmt: skip
    assert cuecard("recall", "pnpm")["cards"][0]["checks"][0]["target"] == "README.md"
    assert cuecard("preview", "--command", "npm install x")["cards"][0]["id"] == card
    edited = cuecard("edit", card, "--detail", "Ask\x1b[2J first", "--tag", "")
    assert (edited["revision"], edited["tags"], edited["on_command"]) == (2, [], ["npm install"])
    assert cuecard.run("show", card).stdout.startswith(f"[{card}] Use pnpm [bold]\nAsk first\n")
    assert f"[{card}] rule from user" in cuecard.run("brief").stdout
    assert cuecard("forget", card)["status"] == "retired"
    assert cuecard("list", "--status", "all")["total"] == 1


def test_refusals_exit_1_with_one_line_and_bad_usage_exits_2(cuecard):
    for arguments, cause in [
        (["show", "nope"], "no card 'nope'"),
        (["learn", "x", "--impact", "2"], "impact"),
        (["learn", "x", "--check", "{"], "--check is not JSON"),
        (["config", "set", "recall.cap", "1"], "no setting"),
    ]:
        done = cuecard.run(*arguments, "--json")
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
        assert cause in done.stderr
    assert cuecard.run("learn").returncode == cuecard.run("mcp", "--compat", "x").returncode == 2


def test_sessions_runs_and_pause(cuecard, home, project):
    session = FakeSession(through_manager(home), project, "codex")
    session.start()
    (listed,) = cuecard("sessions")["sessions"]
    assert (listed["id"], listed["host"], listed["role"]) == (session.id, "codex", None)
    cuecard("run", "start", "Ship it", "--session", session.id)
    state = cuecard("run", "checkpoint", "Built", "--phase", "REVIEW", "--next", "Tag")
    assert (state["phase"], state["last_checkpoint"]) == ("REVIEW", "Built")
    assert cuecard("brief")["run"]["active_run"] == state["active_run"]
    assert cuecard("pause")["paused"] is True
    assert session.start("compact") == ""
    assert cuecard("resume")["project"] == listed["project"]
    assert git(project, "status", "--porcelain", "--ignored") == ""


def test_in_an_agents_shell_the_agents_rules_apply(cuecard, client):
    shell = {"env": os.environ | {"CLAUDECODE": "1"}}
    learned = cuecard("learn", "Everywhere", "--scope", "user", **shell)
    assert (client.show(learned["id"]).origin, learned["draft"]) == ("agent", True)
    assert "Only the user" in cuecard.run("config", "set", "paused", "false", **shell).stderr


def test_every_command_takes_json_and_the_basics_need_no_manager(cuecard, client):
    names = public_names()
    commands = {name for name in names if name.startswith("cuecard") and " -" not in name}
    groups = {name.rpartition(" ")[0] for name in commands}
    assert {name for name in commands - groups if f"{name} --json" not in names} == {"cuecard mcp"}
    assert cuecard.run("--version").stdout == f"cuecard {__version__}\n"
    typing = {"_CUECARD_COMPLETE": "complete_bash", "COMP_WORDS": "cuecard lea", "COMP_CWORD": "1"}
    assert cuecard.run(env=os.environ | typing).stdout.split() == ["learn"]
    assert not client.manager_status().running


def test_the_list_tells_guards_rules_and_imports_apart(cuecard, project):
    (project / "AGENTS.md").write_text("## Development\n\n```sh\nmake dev\n```\n")
    cuecard("import", "AGENTS.md")
    cuecard("learn", "Write plain messages")
    cuecard("learn", "Never force a push", "--on-command", "git push -f", "--guard")
    rows = cuecard.run("list").stdout.splitlines()[1:]
    assert [row.split()[1] for row in rows] == ["guard", "rule", "imported"]
    assert "make dev" in rows[2]
    rules = cuecard("list", "--rules")
    assert (rules["total"], len(rules["cards"])) == (2, 2)
