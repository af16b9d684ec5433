import json
import threading

import pytest

from cuecard.core import Caller
from cuecard.errors import InvalidError, RefusedError
from cuecard.learnings import api as learnings
from cuecard.purging import purge_cards
from cuecard.reactions import api as reactions
from cuecard.schema.cards import Learn
from cuecard.schema.reactions import AudienceEdit, Persona
from cuecard.upkeep import projects
from tests.reactions.endpoint import ROLES, Status, usual
from tests.support.program import files_holding
from tests.support.repositories import git
from tests.support.waiting import eventually


@pytest.fixture
def learn(app, user):
    return lambda summary, **fields: (
        learnings.learn(app.call(user), Learn(summary=summary, **fields)).id
    )


@pytest.fixture
def edit(app, user):
    return lambda **fields: reactions.edit_audience(
        app.call(user), AudienceEdit(name="users", **fields)
    )


def personas(app, user):
    return reactions.show_audience(app.call(user), "users").personas


def test_a_pool_rests_on_the_projects_own_evidence(
    app, user, project, tmp_path, model, ask, learn, edit
):
    (project / "docs").mkdir()
    for name, text in {
        "README.md": "A till for bakeries",
        "docs/refunds.md": "Refunds take a day",
        "docs/private.md": "IGNORED",
        ".gitignore": "docs/private.md",
        "../outside.md": "OUTSIDE",
    }.items():
        (project / name).write_text(text)
    (project / "docs" / "link.md").symlink_to(tmp_path / "outside.md")
    (tmp_path / "support.txt").write_text("I cannot find the receipt", "utf-16")
    edit(files=["../support.txt"])
    card = learn("Bakers wear gloves at the till")
    learn("My landlord is called PERSONAL", scope="user")
    ask()
    for text in ("bakeries", "Refunds take", "find the receipt", "wear gloves"):
        assert text in model.pools[0].text
    assert not any(text in model.sent for text in ("IGNORED", "OUTSIDE", "PERSONAL"))
    sources = [str(tmp_path / "support.txt"), "README.md", "docs/refunds.md", f"card:{card}"]
    assert [(p.name, p.sources) for p in personas(app, user)] == [(r, sources) for r in ROLES]


def test_open_issues_are_evidence(app, project, model, ask, tmp_path, monkeypatch):
    git(project, "remote", "add", "origin", "https://github.com/acme/shop")
    items = {"totalCount": 1, "nodes": [{"number": 7, "title": "Totals confuse me"}]}
    reply = {"data": {"repository": {"issues": items, "pullRequests": items}}}
    gh = tmp_path / "gh"
    gh.write_text(f"#!/bin/sh\necho '{json.dumps(reply)}'")
    gh.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    app.core.settings.set("briefing.github", True)
    eventually(lambda: ask() and "Totals confuse me" in model.pools[-1].text)


def test_a_pool_is_reused_until_its_evidence_or_model_changes(app, project, model, ask):
    assert [ask().warm, ask("Other text").warm, ask(audience="Pilots").warm] == [False, True, False]
    (project / "README.md").write_text("Now for florists")
    assert [ask().warm, ask().warm] == [False, True]
    app.core.settings.set("reactions.model", "another")
    assert not ask().warm
    assert len(model.pools) == 4


def test_simultaneous_cold_calls_share_one_build(model, ask):
    threads = [threading.Thread(target=ask) for _ in range(4)]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    assert (len(model.pools), len(model.artifacts)) == (1, 4)


def test_a_source_that_is_not_in_the_evidence_is_dropped(app, user, model, ask):
    made_up = {"personas": [{"name": "Baker", "description": "Busy", "sources": ["survey.pdf"]}]}
    model.reply = lambda call: made_up if call.is_pool else usual(call)
    ask()
    assert [persona.sources for persona in personas(app, user)] == [[]] * 5


def test_general_readers_stand_in_until_the_model_builds_a_pool(model, ask, clock):
    model.reply = lambda call: "No." if call.is_pool else usual(call)
    assert "general readers stood in" in ask().notes[0]
    model.reply = usual
    clock.advance(hours=1)
    assert ask().readers[1].name == "Shopper"


def test_a_small_context_gets_less_evidence(project, model, ask):
    (project / "README.md").write_text("Bread. " * 2000)
    full = Status(400, "the request exceeds the available context size")
    model.reply = lambda call: full if len(call.text) > 4000 else usual(call)
    assert ask().readers[1].sources == ["README.md"]


def test_edited_personas_are_used_and_never_rebuilt(project, model, ask, edit):
    assert edit(personas=[Persona(name="Gran", description="Hates jargon")]).edited
    (project / "README.md").write_text("Changed")
    assert [reader.name for reader in ask().readers] == ["Typical reader", "Gran"]
    assert model.pools == []
    edit(personas=[])
    assert ask().readers[1].name == "Shopper"


def test_only_the_user_adds_evidence(app, project, edit):
    with pytest.raises(RefusedError):
        reactions.edit_audience(app.call(Caller("agent", str(project))), AudienceEdit(name="users"))
    with pytest.raises(InvalidError, match="missing, empty or not text"):
        edit(files=["nowhere.txt"])


@pytest.mark.parametrize("edited", [False, True])
def test_a_purged_card_lives_on_in_no_pool(app, home, user, model, ask, learn, edit, edited):
    card = learn("Zanzibar is our next market")
    learn("Receipts are printed twice")
    ask()
    if edited:
        edit(personas=[Persona(name="Gran", description="Hates jargon"), *personas(app, user)[:2]])
    app.tidy()
    assert "Zanzibar" in personas(app, user)[1].description
    purge_cards(app.core, [app.core.cards.require(card)])
    assert files_holding(home, "Zanzibar") == []
    assert [persona.name for persona in personas(app, user)] == ["Gran"] * edited


def test_a_card_purged_during_a_build_is_not_stored_with_it(app, home, model, ask, learn):
    card = app.core.cards.require(learn("Zanzibar is our next market"))
    model.reply = lambda call: (call.is_pool and purge_cards(app.core, [card]), usual(call))[1]
    ask()
    assert files_holding(home, "Zanzibar") == []


def test_forgetting_a_project_forgets_its_audiences(app, home, user, model, ask, edit):
    edit(description="Zanzibar's bakers")
    ask("Quince tart")
    projects.forget_project(app.call(user))
    assert files_holding(home, "Zanzibar") == files_holding(home, "Quince") == []
