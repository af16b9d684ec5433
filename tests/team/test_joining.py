"""`CUECARD_TEAM_URL`, and the commands as a user runs them."""

import os

import pytest

from cuecard.errors import ConflictError, NotFoundError
from cuecard.schema.team import Sync
from cuecard.team import api as team
from cuecard.team import service
from tests.support.program import Program, files_holding, through_manager
from tests.support.sessions import FakeSession
from tests.team.members import make_clone


@pytest.fixture
def in_ci(monkeypatch, url):
    """Sets the variable. The tests' machine may be too busy for the real waits."""
    monkeypatch.setattr(service, "_FIRST_ANSWER_S", 30)
    monkeypatch.setattr(service, "_FIRST_CARDS_S", 30)
    return lambda: monkeypatch.setenv("CUECARD_TEAM_URL", url)


def test_the_first_briefing_of_a_fresh_machine_has_the_cards(member, ada, card, in_ci, url):
    in_ci()
    ci = member("ci")
    assert f"[{card}]" in ci.session().start()
    learned = ci.learn("Found in the pipeline")
    assert ci.sync().pushed == 1
    ada.sync()
    assert ada.card(learned).author == "owner"
    assert files_holding(ci.home, url) == []


def test_the_variable_shares_no_project_and_does_not_name_it(
    member, ada, in_ci, tmp_path, postgres, database, on_server
):
    postgres.sql("postgres", f"ALTER DATABASE {database} SET log_statement = 'all'")
    in_ci()
    cy = member("cy", make_clone(tmp_path / "side", "git@git.example.org:cy/moonlight"))
    cy.learn("A moonlight plan")
    with pytest.raises(NotFoundError, match="Nobody has shared"):
        cy.sync()
    assert cy.status().status == "not_configured"
    log = (postgres.folder / "log").read_text()
    assert "FROM cuecard.shelves" in log
    assert "moonlight" not in log + on_server()


def test_the_variable_uploads_no_card_from_before_it(member, card, in_ci, on_server):
    cy = member("cy")
    old = cy.learn("An OLD note")
    in_ci()
    cy.restart()
    cy.edit(old, detail="Edited since")
    state = cy.sync()
    assert (state.pulled, state.pushed, state.pending) == (1, 0, 0)
    assert "OLD" not in on_server()
    assert cy.connect().pushed == 1


def test_a_joined_project_says_when_the_variable_is_gone(member, card, url):
    cy = member("cy")
    with pytest.raises(ConflictError):
        team.sync(cy.app.call(cy.agent), Sync(url=url))
    assert cy.sync(url=url).pulled == 1
    cy.restart()
    assert cy.status().status == "failing"
    assert "CUECARD_TEAM_URL" in cy.status().detail


def test_a_hung_server_leaves_a_fresh_machine_its_briefing(member, ada, url, postgres, monkeypatch):
    monkeypatch.setenv("CUECARD_TEAM_URL", f"{url}&connect_timeout=3600")
    postgres.freeze()
    ci = member("ci")
    local = ci.put("local", "Known without the team")
    assert local.summary in ci.session().start()
    assert ci.status().status == "syncing"


def test_the_commands_of_a_new_user_and_of_ci(ada, card, url, home, tmp_path, monkeypatch):
    cuecard = Program(make_clone(tmp_path / "mine"))
    monkeypatch.setenv("CUECARD_TEAM_NAME", "pipeline")
    cuecard("config", "set", "recall.model", "")
    assert "team connect" in cuecard.run("team", "status").stdout

    joined = cuecard("team", "sync", env=os.environ | {"CUECARD_TEAM_URL": url})
    assert joined.items() >= {"pushed": 0, "pulled": 1, "pending": 0, "conflicts": 0}.items()
    assert joined["author"] == "pipeline"
    assert f"[{card}]" in FakeSession(through_manager(home), cuecard.cwd).start()

    assert cuecard("team", "disconnect")["status"] == "not_configured"
    cuecard("learn", "Run the linter first")
    said = cuecard.run("team", "connect", "-", "--as", "Cy Ng", input=f"{url}\n").stdout
    assert "Sharing 2 cards: sent 1" in said
    assert ada.sync().pulled == 1
