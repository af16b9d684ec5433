"""Rules that travel through branches, worktrees and a remote."""

import pytest

from tests.team.conftest import database, postgres, shared_postgres, url  # noqa: F401
from tests.team.members import settle


@pytest.mark.parametrize("folder", [None, "docs/rules"])
def test_a_clone_hears_of_the_cards_once_and_gets_them_after_agreeing(person, folder):
    ada = person("ada")
    ada.share(folder)
    ada.learn("Deploy with make ship")
    ada.learn("Never force-push", on_command=["git push --force"], guard=True)
    ada.push()
    bo = person("bo")
    assert "make ship" not in bo.start()
    assert "`cuecard share`" in bo.notice
    assert (bo.start().count("make ship"), bo.notice, bo.cards("all")) == (0, "", [])
    assert (bo.share(dry_run=True).guards, bo.cards()) == (1, [])
    assert bo.share().taken == 2
    assert "make ship" in bo.start()
    assert all(card.is_rule for card in bo.cards())
    session = bo.session()
    session.before("git push --force")
    assert session.reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert bo.is_clean()


def test_rules_are_added_edited_retired_and_reverted_by_pulls(ada, bo, rule):
    def exchanged():
        bo.push()
        ada.pull()
        return ada.start()

    new = bo.learn("Use pnpm")
    bo.edit(rule, summary="Deploy with make release")
    assert "make release" in exchanged()
    assert "1 new, 1 edited" in ada.notice
    ada.start()
    assert ada.notice == ""
    bo.edit(rule, summary="Deploy with make ship")
    assert "make ship" in exchanged()
    bo.forget(new)
    assert "pnpm" not in exchanged()
    bo.git("rm", "-q", bo.file(rule))
    assert "Deploy" not in exchanged()
    assert ada.is_clean()
    assert ada.summaries("draft") == []


def test_edits_of_different_fields_merge(ada, bo, rule):
    ada.edit(rule, impact=0.9)
    ada.push()
    bo.edit(rule, detail="It takes a minute.")
    bo.commit()
    assert bo.pull()
    assert [(card.impact, card.detail) for card in bo.cards("all")] == [(0.9, "It takes a minute.")]


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("winner", ["ada", "bo", "git"])
def test_a_conflict_keeps_both_texts_until_it_is_reviewed(ada, bo, rule, winner, style):
    ada.edit(rule, summary="Deploy with ada")
    ada.push()
    bo.edit(rule, summary="Deploy with bo")
    bo.commit()
    bo.git("config", "merge.conflictStyle", style)
    assert not bo.pull()
    assert "<<<" not in bo.start()
    assert "`cuecard review`" in bo.notice
    [draft] = bo.cards("draft")
    assert (bo.summaries(), draft.summary) == (["Deploy with bo"], "Deploy with ada")
    if winner == "git":
        bo.file(rule).write_text(ada.file(rule).read_text().replace("ada", "git"))
    else:
        bo.edit(draft.id, status="active" if winner == "ada" else "retired")
    bo.push()
    ada.pull()
    assert ada.summaries() == bo.summaries() == [f"Deploy with {winner}"]
    assert bo.cards("draft") == []


@pytest.mark.parametrize("away", [["switch", "-c", "topic"], ["stash", "-u"]])
def test_own_work_stays_in_force_when_git_takes_its_files_away(ada, rule, away):
    ada.learn("Use pnpm")
    ada.edit(rule, summary="Deploy with make release")
    ada.git(*away)
    if "topic" in away:
        ada.commit()
        ada.git("switch", "main")
    for _ in range(2):
        assert ada.summaries() == ["Deploy with make release", "Use pnpm"]
        assert ada.is_clean()
        ada.restart()
    ada.git(*(["merge", "topic"] if "topic" in away else ["stash", "pop"]))
    assert [card.revision for card in ada.cards("all")] == [2, 1]


def test_a_teammates_branch_is_in_force_only_while_it_is_checked_out(ada, bo, rule):
    bo.edit(rule, summary="Deploy by hand")
    bo.commit()
    bo.git("push", "-q", "origin", "HEAD:topic")
    ada.git("fetch", "-q")
    for branch, summary in (("topic", "Deploy by hand"), ("main", "Deploy with make ship")):
        ada.git("switch", branch)
        assert [card.summary for card in ada.cards("all")] == [summary]
        assert ada.is_clean()


def test_a_change_is_written_only_to_the_worktree_where_it_was_made(ada, rule, tmp_path):
    main, other = ada.project, tmp_path / "other"
    ada.git("worktree", "add", "-q", "-b", "topic", other)
    ada.move_to(other)
    ada.learn("Use pnpm")
    ada.edit(rule, summary="Deploy with make release")
    for worktree in (main, other, main):
        ada.move_to(worktree)
        ada.start()
        assert (ada.summaries(), ada.notice) == (["Deploy with make release", "Use pnpm"], "")
        assert ada.is_clean() == (worktree == main)


def test_a_pull_that_meets_an_edit_on_another_branch_goes_to_review(ada, bo, rule):
    ada.git("switch", "-c", "topic")
    ada.edit(rule, summary="Deploy with ada")
    ada.commit()
    ada.git("switch", "main")
    ada.start()
    bo.edit(rule, summary="Deploy with bo")
    bo.push()
    ada.pull()
    assert (ada.summaries(), ada.summaries("draft")) == (["Deploy with bo"], ["Deploy with ada"])


def test_a_rule_that_both_have_saved_is_one_card(person, rule):
    bo = person("bo")
    bo.learn("Deploy with make ship", detail="It migrates first.")
    bo.share()
    assert len(bo.cards("all")) == 1
    assert bo.is_clean()


@pytest.mark.parametrize("first", ["server", "git"])
def test_team_sync_and_the_folder_do_not_echo(ada, bo, rule, url, first):  # noqa: F811
    for each in (ada, bo):
        each.connect(url)

    def exchanged():
        ada.push()
        if first == "server":
            settle(ada, bo)
            assert bo.start()
            assert bo.is_clean()
        assert bo.pull()
        bo.start()
        settle(ada, bo)
        assert ada.is_clean()
        assert bo.is_clean()
        assert (ada.cards("draft"), bo.cards("draft")) == ([], [])

    guard = ada.learn("Never force-push", on_command=["git push --force"], guard=True)
    ada.edit(rule, summary="Deploy with make release")
    exchanged()
    assert bo.card(guard).guard
    assert bo.card(rule).is_rule
    ada.edit(guard, summary="Do not force-push")
    exchanged()
    assert bo.card(guard).summary == "Do not force-push"
    assert (ada.card(rule).revision, ada.card(guard).revision) == (2, 2)

    ada.edit(rule, summary="Second")
    ada.push()
    ada.sync()
    ada.edit(rule, summary="Third")
    settle(ada, bo)
    bo.pull()
    assert "Third" in bo.summaries()
    assert bo.cards("draft") == []
