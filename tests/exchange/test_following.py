"""After one import, the cards of an instruction file follow it."""

import pytest

from cuecard.editing import api as editing
from cuecard.exchange import api as exchange
from cuecard.learnings import api as learnings
from cuecard.schema.cards import CardEdit, Learn
from cuecard.schema.exchange import UndoImport
from tests.support.repositories import git
from tests.support.sessions import FakeSession, in_process

EU = "Deploy to the eu-west region only"


def page(*rules):
    return "## Ops\n- Log in UTC\n" + "".join(f"- {rule}\n" for rule in rules) + "- Tag releases\n"


@pytest.fixture
def active(app, user):
    """The active cards by their rule, after a command has looked at the files."""
    cards = lambda: editing.list_cards(app.call(user)).cards  # noqa: E731
    return lambda: {card.summary.rpartition(" › ")[2]: card for card in cards()}


@pytest.fixture
def rule(app, user, bring, write, active):
    """The id of an imported rule to which the user has added a match."""
    bring(write("shop/CLAUDE.md", page(EU)))
    editing.edit(app.call(user), card := active()[EU].id, CardEdit(on_command=["make deploy"]))
    return card


@pytest.mark.parametrize(
    "edited",
    [
        page("Deploy to the us-east region only"),
        page(f"{EU}, because the customers' data must stay where their contracts say it is"),
        page("Back up first", "Deploy only to the us-east region"),
        page() + "## Cloud\n- Deploy to the us-east region only\n",
        page() + f"## Cloud\n- {EU}\n",
    ],
)
def test_an_edited_rule_is_a_revision_with_its_matches(app, write, new_session, rule, edited):
    write("shop/CLAUDE.md", edited)
    session = new_session("codex")
    briefing = session.start()
    card = app.core.cards.require(rule)
    assert card.summary.rpartition(" › ")[2] in edited
    assert (card.revision, card.status, card.on_command) == (3, "active", ["make deploy"])
    assert briefing.count("Deploy") == 1
    assert "CLAUDE.md changed with it" in session.reply["systemMessage"]
    assert "Deploy" not in new_session("claude").start()


def test_a_second_import_also_revises(app, user, bring, write, stored):
    bring(file := write("rules.txt", page(EU, "Use pnpm")))
    file.write_text(page("Deploy to the us-east region only"))
    assert bring(file, dry_run=True).model_dump(include={"updated", "retired"}) == {
        "updated": 1,
        "retired": 1,
    }
    report = bring(file)
    assert (report.imported, report.updated, report.retired, len(stored())) == (0, 1, 1, 4)


def test_cards_of_an_earlier_release_are_taken_up(app, bring, write, active, rule):
    for table in ("imports", "source_items"):
        app.core.store.execute(f"DELETE FROM {table}")
    bring(write("shop/CLAUDE.md", page("Deploy to the us-east region only")))
    assert active()["Deploy to the us-east region only"].id == rule


def test_a_deleted_rule_is_retired_until_it_is_back(write, active, rule):
    write("shop/CLAUDE.md", page("Back up first"))
    assert sorted(active()) == ["Back up first", "Log in UTC", "Tag releases"]
    assert active()["Back up first"].on_command == []
    write("shop/CLAUDE.md", page(EU))
    assert (active()[EU].id, len(active())) == (rule, 3)


def test_the_old_wording_can_come_back_beside_the_new(write, active, rule):
    write("shop/CLAUDE.md", page(us := EU.replace("eu-west", "us-east")))
    active()
    write("shop/CLAUDE.md", page(us, EU))
    assert (active()[us].id, EU in active()) == (rule, True)


@pytest.mark.parametrize("change", [{"status": "retired"}, {"summary": "My words"}, "purge"])
def test_a_change_made_here_outlasts_other_edits_of_the_file(
    app, user, write, active, rule, change
):
    if change == "purge":
        editing.forget(app.call(user), rule, purge=True)
    else:
        editing.edit(app.call(user), rule, CardEdit(**change))
    write("shop/CLAUDE.md", page(EU, "Back up first"))
    assert (EU in active(), "Back up first" in active()) == (False, True)


@pytest.mark.parametrize("order", [1, -1])
def test_a_rule_lives_while_any_file_has_it(bring, write, active, rule, order):
    bring(write("shop/AGENTS.md", "- Other"))
    for name, text in [("CLAUDE.md", page()), ("AGENTS.md", f"- Other\n## Ops\n- {EU}")][::order]:
        write(f"shop/{name}", text)
        active()
    assert active()[EU].id == rule
    write("shop/AGENTS.md", "- Other")
    assert EU not in active()


def test_a_card_of_the_users_own_is_not_retired_with_its_line(app, user, bring, write, active):
    learnings.learn(app.call(user), Learn(summary="Use pnpm"))
    bring(write("shop/CLAUDE.md", "- Use pnpm\n- Log in UTC"))
    write("shop/CLAUDE.md", "- Log in UTC")
    assert "Use pnpm" in active()


def test_a_guard_ends_only_when_the_user_agrees(app, user, write, active, rule):
    def drafts():
        return editing.list_cards(app.call(user), status="draft").cards

    editing.edit(app.call(user), rule, CardEdit(guard=True))
    for text, waiting in ((page(), 1), (page(EU), 0), (page(), 1)):
        write("shop/CLAUDE.md", text)
        assert (active()[EU].guard, len(drafts())) == (True, waiting)
    editing.edit(app.call(user), drafts()[0].id, CardEdit(status="active"))
    assert EU not in active()


@pytest.mark.parametrize("harm", ["missing", "conflict", "link", "bytes"])
def test_a_file_that_cannot_be_read_changes_nothing(project, write, active, rule, harm):
    before = active()
    (project / "CLAUDE.md").unlink()
    if harm == "link":
        (project / "CLAUDE.md").symlink_to(write("private.md", "- Not for the store"))
    elif harm != "missing":
        write("shop/CLAUDE.md", b"- \xe9" if harm == "bytes" else "<<<<<<< a\n=======\n>>>>>>> b\n")
    assert active() == before


def test_a_file_in_a_folder_of_rules_is_renamed_and_deleted(project, bring, write, active):
    write("shop/.cursor/rules/other.mdc", "- Log in UTC")
    file = write("shop/.cursor/rules/a.mdc", f"- {EU}")
    bring(file.parent)
    before = active()
    file = file.rename(file.with_name("b.mdc"))
    assert active() == before
    file.unlink()
    assert list(active()) == ["Log in UTC"]


def test_a_session_gets_the_rules_of_its_own_worktree(app, project, tmp_path, new_session, rule):
    git(project, "add", ".")
    git(project, "commit", "-m", "Rules")
    git(project, "worktree", "add", other := tmp_path / "other")
    (other / "CLAUDE.md").write_text(page("Deploy to the us-east region only"))
    for _ in range(2):
        assert "us-east" in FakeSession(in_process(app), other, "codex").start()
        assert "eu-west" in new_session("codex").start()


def test_the_users_own_file_is_followed_from_any_project(app, user_home, tmp_path, bring, write):
    bring(file := write(user_home / ".claude/CLAUDE.md", page(EU)))
    file.write_text(page("Deploy to the us-east region only"))
    (tmp_path / "elsewhere").mkdir()
    assert "us-east" in FakeSession(in_process(app), tmp_path / "elsewhere", "codex").start()


def test_an_undo_takes_back_what_followed_too(app, user, bring, write, active):
    bring(write("shop/CLAUDE.md", page(EU)))
    write("shop/CLAUDE.md", page("Deploy to the us-east region only", "Back up first"))
    assert exchange.undo_import(app.call(user), UndoImport()).removed == 4
    write("shop/CLAUDE.md", page(EU))
    assert active() == {}
