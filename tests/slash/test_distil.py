import os

import pytest

from cuecard.core import Caller
from cuecard.editing.api import edit
from cuecard.history.api import scan_history
from cuecard.hosts.history import host_folders
from cuecard.schema.cards import CardEdit
from cuecard.schema.history import ScanHistory
from tests.support.transcripts import PastSession

CORRECTION = "Why did you commit to main? I told you to open a branch"


@pytest.fixture
def draft(app, session, notice):
    session.prompt("always use pnpm in this repo")
    session.stop()
    return app.core.cards.newest(app.call(session.caller).shelves, status="draft")[0].id


def rules(project, count):
    lines = [f"- Run `tool{n} check` before you publish part {n}." for n in range(count)]
    (project / "AGENTS.md").write_text("\n".join(["# Rules", "", *lines]))


def test_drafts_and_past_corrections_become_rules_with_one_marker(
    app, user, user_home, project, session, command, learn, card, notice, draft
):
    PastSession(user_home, project).prompt(CORRECTION).say("Sorry")
    scan_history(app.call(user), ScanHistory(folders=host_folders(os.environ)))
    session.prompt("/cuecard:distil")
    batch = command("distil")
    assert [each["id"] for each in batch["drafts"]] == [draft]
    assert any("open a branch" in each["text"] for each in batch["corrections"])

    assert learn("Install with pnpm", on_command=["npm"], guard=True, supersedes=draft) == draft
    branch = learn("Commit on a branch", on_command=["git commit"])
    assert not notice()
    assert not session.shell("npm i; git commit")
    assert [each["id"] for each in command("distil", "next")["drafted"]] == [draft, branch]
    shown = notice()
    assert f'[{draft}] "Install with pnpm". It stops npm once.' in shown
    assert f'[{branch}] "Commit on a branch". On: git commit.' in shown

    session.prompt("[cue:keep]")
    assert all(card(id).is_rule and card(id).status == "active" for id in (draft, branch))
    assert "nothing to distil" in command("distil")["next"]
    assert card(learn("An ordinary note")).status == "active"


def test_the_agent_writes_matches_for_the_instruction_file(app, project, session, command, card):
    rules(project, 1)
    session.prompt("/cuecard:distil")
    (rule,) = command("distil")["instructions"]
    edit(app.call(session.caller), rule["id"], CardEdit(on_command=["npm publish"]))
    assert command("distil", "next")["drafted"] == []
    assert rule["id"] in session.shell("npm publish")
    assert not card(rule["id"]).speaks_for_user


def test_a_run_is_bounded_and_the_next_goes_on_where_it_ended(project, session, command):
    rules(project, 40)
    session.prompt("/cuecard:distil")
    broken_off = command("distil")
    batches = [command("distil"), command("distil", "next"), command("distil", "next")]
    assert batches[0] == broken_off
    assert command("distil", "next")["left"] == 4
    session.prompt("/cuecard:distil")
    batches.append(command("distil"))
    offered = [rule["id"] for batch in batches for rule in batch["instructions"]]
    assert len(offered) == len(set(offered)) == 40


def test_an_agent_that_was_not_asked_imports_nothing(app, project, session, command):
    rules(project, 1)
    session.prompt("Fix the build")
    assert "nothing to distil" in command("distil")["next"]
    assert not app.core.cards.shelves()


def test_a_link_out_of_the_project_is_not_followed(app, project, session, command):
    rules(project.parent, 1)
    (project / "AGENTS.md").symlink_to(project.parent / "AGENTS.md")
    session.prompt("/cuecard:distil")
    command("distil")
    assert not app.core.cards.shelves()


def test_the_users_own_rule_is_not_rewritten(user, session, command, learn, card, draft):
    own = learn("Prices are in cents", user)
    session.prompt("/cuecard:distil")
    command("distil")
    assert learn("Prices are in euros", supersedes=own) != own
    assert (card(own).summary, card(own).status) == ("Prices are in cents", "active")


def test_it_works_in_a_host_without_hooks(project, command, learn, card, draft):
    agent = Caller("agent", str(project))
    assert command("distil", caller=agent)["drafts"]
    worded = learn("Install with pnpm", agent, supersedes=draft)
    assert command("distil", "next", agent)["left"] == 0
    assert (card(worded).status, card(worded).is_rule) == ("active", False)
