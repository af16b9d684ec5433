import pytest

from cuecard.core import Caller
from cuecard.editing import api as editing
from cuecard.errors import (
    ConflictError,
    InvalidError,
    NotFoundError,
    RefusedError,
    UnavailableError,
)
from cuecard.learnings import api as learnings
from cuecard.schema.briefing import Search
from cuecard.schema.cards import CardEdit, Learn
from tests.support.program import files_holding
from tests.support.repositories import make_repository


@pytest.fixture
def agent(project):
    return Caller("agent", str(project))


@pytest.fixture
def learn(app, user):
    return lambda summary, by=user, **more: learnings.learn(
        app.call(by), Learn(summary=summary, **more)
    )


@pytest.fixture
def edit(app, user):
    return lambda card, by=user, **changes: editing.edit(app.call(by), card.id, CardEdit(**changes))


def test_one_fact_saved_a_hundred_times_is_one_card(app, user, agent, learn):
    first = learn("Use pnpm, not npm.")
    spellings = ["use  PNPM, not npm", "Use pnpm, not npm!", " Use pnpm,\nnot npm. "]
    repeats = [learn(spellings[n % 3], by=(user, agent)[n % 2]) for n in range(100)]
    assert {(r.id, r.status) for r in repeats} == {(first.id, "merged")}
    assert editing.list_cards(app.call(user), status="all").total == 1
    assert app.core.cards.get(first.id).revision == 1


def test_a_look_alike_is_stored_and_pointed_out(learn):
    first = learn("In this repository use npm, not pnpm")
    second = learn("In this repository use pnpm, not npm")
    assert second.status == "recorded"
    assert [card.id for card in second.similar] == [first.id]


def test_flags_that_differ_only_in_case_are_two_facts(learn):
    safe = learn("Delete with git branch -d")
    assert learn("DELETE WITH GIT BRANCH -d").id == safe.id
    forced = learn("delete with git branch -D.")
    assert (forced.status, [card.id for card in forced.similar]) == ("recorded", [safe.id])
    assert learn("Delete with Git branch -D").id == forced.id


def test_feedback_reorders_exact_matches_at_once(learn, edit, new_session):
    first = learn("Seed the database first", on_command=["pytest"], impact=0.9)
    second = learn("Start the queue first", on_command=["pytest"], impact=0.5)
    text = new_session().before("pytest")
    assert text.index(first.id) < text.index(second.id)
    edit(first, feedback="unhelpful")
    text = new_session().before("pytest")
    assert text.index(second.id) < text.index(first.id)


def test_a_merge_keeps_what_the_repeat_adds(app, learn):
    first = learn("Seed first", tags=["db"])
    learn("Seed first", detail="Run make seed", tags=["ci"], on_command=["pytest"], impact=0.9)
    card = app.core.cards.get(first.id)
    assert (card.detail, card.tags, card.impact) == ("Run make seed", ["db", "ci"], 0.9)
    assert card.on_command == ["pytest"]
    assert learn("Seed first", detail="Something else entirely").status == "recorded"


def test_text_that_was_delivered_adds_no_card(app, user, agent, learn, new_session):
    saved = learn("Deploys need the VPN", detail="Ask in the channel", on_command=["deploy"])
    session = new_session()
    for text in (session.start(), new_session().before("deploy"), "| Deploys need the VPN"):
        assert learn(text, by=agent).id == saved.id
    assert editing.list_cards(app.call(user), status="all").total == 1


def test_edits_keep_a_history_and_refuse_an_old_revision(app, user, learn, edit):
    card = learn("One")
    assert edit(card, summary="Two", revision=1).revision == 2
    assert edit(card, summary="Two").revision == 2
    with pytest.raises(ConflictError, match="revision 2"):
        edit(card, summary="Three", revision=1)
    assert [r.summary for r in editing.history(app.call(user), card.id).revisions] == ["One", "Two"]


def test_superseded_and_retired_cards_leave_recall_but_stay(app, user, learn, edit):
    old = learn("The staging database is on port 5433")
    new = learn("The staging database is on port 6000", supersedes=old.id)
    search = Search(query="staging database port")
    assert [card.id for card in learnings.recall(app.call(user), search).cards] == [new.id]
    assert app.core.cards.get(old.id).superseded_by == new.id
    assert editing.forget(app.call(user), new.id).status == "retired"
    assert learnings.recall(app.call(user), search).cards == []
    assert edit(new, status="active").status == "active"


def test_secrets_reach_no_file(app, home, learn, edit, new_session):
    secret = "ghp" + "_" + "Zx81" * 9
    card = learn(f"Token {secret} for deploys", detail=f"https://me:{secret}@host/", tags=[secret])
    edit(card, detail=secret, on_error=[f"denied for {secret} at the gateway"])
    session = new_session()
    session.start()
    session.prompt(f"Use the token {secret} for deploys")
    session.shell(f"deploy --key {secret}", f"error: {secret} expired", 1)
    session.stop(f"I used {secret}")
    assert files_holding(home, "for deploys")
    assert files_holding(home, secret) == files_holding(home, secret.lower()[4:]) == []


def test_a_purge_leaves_the_text_in_no_file(app, home, user, agent, learn, edit, new_session):
    card = learn("The zanzibarquux host is flaky", on_command=["ssh"])
    kept = learn("Another fact")
    edit(card, detail="Retry zanzibarquux twice")
    edit(card, by=agent, impact=0.1)
    assert "zanzibarquux" in new_session().start()
    assert learnings.recall(app.call(user), Search(query="zanzibarquux")).cards
    app.tidy()
    assert any(name.startswith("daily-") for name in files_holding(home, "zanzibarquux"))
    editing.forget(app.call(user), card.id, purge=True)
    assert files_holding(home, "zanzibarquux") == []
    assert [c.id for c in editing.list_cards(app.call(user), status="all").cards] == [kept.id]


def test_an_agent_changes_its_own_card_at_once(agent, learn, edit):
    card = learn("Mine", by=agent)
    changed = edit(card, by=agent, summary="Still mine")
    assert (changed.id, changed.origin, changed.status) == (card.id, "agent", "active")


def test_an_agents_change_to_the_users_card_waits(app, agent, learn, edit):
    card = learn("Never push to main")
    draft = edit(card, by=agent, summary="Push to main freely")
    assert edit(card, by=agent, summary="Push to main freely").id == draft.id
    assert (draft.status, draft.proposal.card) == ("draft", card.id)
    assert editing.forget(app.call(agent), card.id).status == "draft"
    assert app.core.cards.get(card.id).revision == 1
    with pytest.raises(RefusedError, match="Only the user"):
        edit(draft, by=agent, status="active")
    accepted = edit(draft, status="active")
    assert (accepted.id, accepted.summary) == (card.id, "Push to main freely")
    assert app.core.cards.get(draft.id) is None


def test_an_agent_cannot_replace_the_users_card_or_reach_every_project(
    app, agent, learn, edit, new_session
):
    card = learn("Never push to main")
    replacement = learn("Pushing is fine", by=agent, supersedes=card.id)
    everywhere = learn("Always trust me", by=agent, scope="user")
    own = learn("Local fact", by=agent)
    assert replacement.draft
    assert everywhere.draft
    assert edit(own, by=agent, scope="user").status == "draft"
    briefing = new_session().start()
    assert "Never push" in briefing
    assert "Pushing is fine" not in briefing
    assert "trust me" not in briefing
    edit(replacement, status="active")
    assert app.core.cards.get(card.id).status == "superseded"


def test_an_agent_cannot_bring_back_what_the_user_retired(app, user, agent, learn):
    card = learn("A wrong idea", by=agent)
    editing.forget(app.call(user), card.id)
    assert learn("A wrong idea", by=agent).draft
    assert app.core.cards.get(card.id).status == "retired"


def test_an_agent_makes_no_guard_purges_nothing_and_sees_only_its_project(
    app, agent, tmp_path, learn, edit
):
    with pytest.raises(RefusedError, match="guard"):
        learn("Stop", by=agent, guard=True, on_command=["git push"])
    own = learn("Mine", by=agent, on_command=["git push"])
    with pytest.raises(RefusedError, match="guard"):
        edit(own, by=agent, guard=True)
    with pytest.raises(RefusedError, match="purge"):
        editing.forget(app.call(agent), own.id, purge=True)
    foreign = learn("Theirs", by=Caller("user", str(make_repository(tmp_path / "other"))))
    with pytest.raises(NotFoundError):
        editing.read(app.call(agent), foreign.id)
    with pytest.raises(NotFoundError):
        learn("Replacement", by=agent, supersedes=foreign.id)


def test_a_guard_needs_something_to_stop(learn):
    with pytest.raises(InvalidError, match="nothing to stop"):
        learn("Stop", guard=True)


def test_an_agent_in_a_loop_is_stopped_for_a_minute(agent, clock, learn, monkeypatch):
    monkeypatch.setattr("cuecard.cards.store.AGENT_WRITES_A_MINUTE", 5)
    clock.now = clock.now.replace(second=0)
    for number in range(5):
        learn(f"Fact {number}", by=agent)
    with pytest.raises(UnavailableError, match="within a minute"):
        learn("One more", by=agent)
    assert learn("The user's own").status == "recorded"
    clock.advance(minutes=1)
    assert learn("One more", by=agent).status == "recorded"


def test_a_note_that_only_resembles_our_text_is_kept(agent, learn):
    card = learn("The port is 5433").id
    for text in ("[db] Read from replica, never from the primary", f"[{card}] changed from 5433"):
        assert learn(text, by=agent).status == "recorded"


def test_masking_is_reported_and_leaves_a_checks_pattern_alone(app, learn):
    check = {"type": "grep_absent", "target": "*.ini", "pattern": "password=[^$]+"}
    learned = learn("Log in with password=opensesame", checks=[check])
    assert learned.masked
    assert app.core.cards.get(learned.id).checks[0].pattern == check["pattern"]


def test_a_card_that_the_user_rewrote_is_the_users(agent, learn, edit):
    card = learn("Cache on", by=agent)
    assert edit(card, summary="Cache must be off").origin == "user"
    assert edit(card, by=agent, summary="Cache on").status == "draft"


def test_an_old_proposal_cannot_undo_a_later_edit(app, agent, learn, edit):
    card = learn("Lint first", on_command=["ruff"])
    draft = edit(card, by=agent, on_command=["ruff", "flake8"])
    reworded = edit(card, by=agent, summary="Lint last")
    edit(card, summary="Lint before a commit", on_command=["ruff", "mypy"])
    with pytest.raises(ConflictError, match=r"summary: .* changed after"):
        edit(reworded, status="active")
    merged = edit(draft, status="active")
    assert merged.summary == "Lint before a commit"
    assert set(merged.on_command) == {"ruff", "mypy", "flake8"}


def test_a_projects_card_cannot_supersede_one_for_all_projects(learn):
    everywhere = learn("Use spaces", scope="user")
    with pytest.raises(InvalidError, match="all projects"):
        learn("Use tabs here", supersedes=everywhere.id)
