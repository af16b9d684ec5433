"""Reminders to save a rule."""

import pytest

from cuecard.editing.api import edit
from cuecard.noticing.reminders import REMINDERS
from cuecard.schema.cards import CardEdit

RULE = "Run `make schema` after changing a model."


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_rule_and_a_request_get_their_reminders(new_session, host):
    session = new_session(host)
    session.start()
    assert REMINDERS["rule"] in session.prompt("we don't mock the database")
    assert REMINDERS["request"] in session.prompt("put that in AGENTS.md")
    assert session.prompt("now run the tests") == ""


def test_reminders_are_capped_until_a_compaction(session):
    given = [bool(session.prompt(f"we don't mock service {n}")) for n in "abcdefg"]
    assert given == [True] * 5 + [False] * 2
    session.start("compact")
    assert session.prompt("we don't mock the database")


@pytest.mark.parametrize(("key", "value"), [("capture.reminders", 0), ("capture.enabled", False)])
def test_reminders_can_be_muted(app, session, key, value):
    app.core.settings.set(key, value)
    assert session.prompt("we don't mock the database") == ""
    assert session.write("CLAUDE.md", RULE) == ""


@pytest.mark.parametrize(
    ("host", "path"),
    [
        ("claude", "CLAUDE.md"),
        ("claude", "api/AGENTS.md"),
        ("claude", ".claude/projects/shop/memory/feedback_schema.md"),
        ("codex", "AGENTS.md"),
        ("gemini", "GEMINI.md"),
    ],
)
def test_a_rule_added_to_an_instruction_file_gets_a_reminder(new_session, host, path):
    session = new_session(host)
    session.start()
    assert session.write(path, f"# Rules\n\n- {RULE}\n").count(REMINDERS["edit"]) == 1


def test_a_shell_write_gets_it_too(session):
    assert REMINDERS["edit"] in session.shell("echo '- Never edit the lockfile' >> AGENTS.md")


def test_other_edits_get_none(session, project):
    (project / "AGENTS.md").write_text(RULE)
    assert session.write("AGENTS.md", f"# Rules\n{RULE}") == ""
    assert session.write("README.md", RULE) == ""
    assert session.write("CLAUDE.md", "# Shop\n\nThis is the web shop of the company.") == ""
    typo = {"old_string": RULE.replace("after", "aftre"), "new_string": RULE}
    call = {"tool_name": "Edit", "tool_input": typo | {"file_path": f"{project}/CLAUDE.md"}}
    assert session.event("PostToolUse", tool_response={}, **call) == ""


def test_a_host_that_loads_the_file_gets_the_rule_only_at_the_act(
    session, new_session, project, learn
):
    session.prompt("Go on")
    session.write("CLAUDE.md", f"- {RULE}\n")
    (project / "CLAUDE.md").write_text(f"- {RULE}\n")
    learned = learn(session.caller, RULE, on_edit=[{"files": ["models/*.py"]}])
    later = new_session()
    assert learned.id not in later.start()
    assert learned.id in later.write("models/order.py")


def test_an_agent_may_add_matches_to_an_imported_rule_but_not_remove_them(
    app, user, session, learn
):
    imported = app.core.cards.revise(learn(user, RULE, on_file=["a"]).id, {"origin": "import"})
    agent = app.call(session.caller)
    assert edit(agent, imported.id, CardEdit(on_file=["a", "b"])).id == imported.id
    assert edit(agent, imported.id, CardEdit(on_file=["b"])).status == "draft"
