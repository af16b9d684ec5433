"""What is shared, with whom, and what stays on the machine."""

import pytest

from cuecard.core import Caller
from cuecard.errors import ConflictError, InvalidError, NotFoundError, RefusedError
from cuecard.learnings import api as learnings
from cuecard.schema.cards import Learn
from cuecard.schema.fixes import Fix
from cuecard.schema.projects import Pause
from cuecard.schema.team import Connect, ShareRole
from cuecard.team import api as team
from cuecard.upkeep import projects
from tests.support.repositories import git, make_repository
from tests.support.waiting import eventually
from tests.team.members import make_clone, settle


def test_connect_shares_the_active_cards_of_this_project_only(member, tmp_path, on_server):
    ada = member("ada")
    ada.learn("Shared on purpose")
    ada.learn("PRIVATE habit", scope="user")
    ada.forget(ada.learn("PRIVATE and retired"))
    ada.edit(ada.learn("PRIVATE draft"), status="draft")
    ada.put("fix", "PRIVATE fix", origin="capture", fix=Fix(failed="a", signature="b", worked="c"))
    ada.put("local", "PRIVATE sandbox", origin="import", source="web/CLAUDE.local.md")
    ada.put("memory", "PRIVATE memory", scope="role", role="tester", kind="memory")
    other = make_clone(tmp_path / "other", "https://git.example.org/acme/PRIVATE")
    learnings.learn(ada.app.call(Caller("user", str(other))), Learn(summary="PRIVATE project"))

    state = ada.connect()

    assert (state.status, state.shared, state.pushed, state.pending) == ("ok", 1, 1, 0)
    assert "Shared on purpose" in on_server()
    assert "private" not in on_server().lower()


def test_an_accepted_fix_is_shared_without_its_trail(ada, on_server):
    fix = Fix(failed="make TRAIL", signature="b", worked="c", accepted=True)
    ada.put("fix", "Install first", origin="capture", fix=fix, source="/home/TRAIL")
    ada.sync()
    assert "Install first" in on_server()
    assert "TRAIL" not in on_server()


def test_a_card_reaches_a_teammates_hook_by_itself_and_shows_its_author(ada, bo):
    ada.app.start()
    bo.app.start()
    eventually(lambda: bo.status().status == "ok")
    card = ada.learn("Push only from main", on_command=["git push"])

    # Far below the heartbeat, so only a notification can have brought it.
    told = eventually(lambda: bo.session().before("git push"), timeout=10)

    assert f"[{card}]" in told
    assert "from teammate" in told
    assert "Author: ada" in told
    eventually(lambda: ada.card(card).author == "ada")
    assert ada.card(card).origin == "user"


def test_sync_counts_what_moved_since_the_last_one(ada, bo):
    ada.learn("One thing")
    assert ada.status().pending == 1
    assert (ada.sync().pushed, bo.sync().pulled) == (1, 1)
    assert (ada.sync().pushed, bo.sync().pulled, bo.sync().pushed) == (0, 0, 0)
    assert (ada.status().pushed, bo.status().pulled) == (1, 1)


def test_many_cards_cross_in_several_batches(ada, bo):
    with ada.app.core.store.write():
        for number in range(1050):
            ada.put(f"c{number}", f"Card {number} 日本語 \0 '; --")
    assert (ada.sync().pushed, bo.sync().pulled) == (1050, 1050)
    assert bo.summaries() == ada.summaries()


def test_clones_find_each_other_however_the_origin_is_spelt(member, ada, tmp_path):
    ada.learn("Found")
    ada.sync()
    same = member("bo", make_clone(tmp_path / "x", "https://me:pw@git.example.org/Acme/shop"))
    other = member("cy", make_clone(tmp_path / "y", "https://git.example.org/acme/till"))
    assert (same.connect().pulled, other.connect().pulled) == (1, 0)


def test_a_repository_without_a_remote_is_found_by_its_first_commit(member, tmp_path):
    ada = member("ada", make_repository(tmp_path / "first"))
    ada.learn("Found")
    ada.connect()
    git(tmp_path, "clone", "-q", ada.project, "second")
    assert member("bo", tmp_path / "second").connect().pulled == 1
    assert member("cy", make_repository(tmp_path / "third")).connect().pulled == 0


def test_a_fork_is_another_project_unless_it_is_named(member, tmp_path):
    source = make_repository(tmp_path / "source")
    for name in ("ada", "bo"):
        git(tmp_path, "clone", "-q", source, f"of-{name}")
        git(tmp_path / f"of-{name}", "remote", "set-url", "origin", f"git@example.org:{name}/shop")
    ada, bo = member("ada", tmp_path / "of-ada"), member("bo", tmp_path / "of-bo")
    ada.learn("Upstream's")
    name = ada.connect().project
    assert bo.connect().pulled == 0
    assert bo.connect(project=name).pulled == 1
    assert bo.connect().project == name


def test_a_plain_folder_needs_a_name(member, tmp_path):
    (tmp_path / "notes").mkdir()
    ada = member("ada", tmp_path / "notes")
    with pytest.raises(InvalidError, match="--project NAME"):
        ada.connect()
    assert ada.connect(project="notes").project == "notes"


def test_two_projects_of_one_machine_cannot_be_one_shared_project(ada, url, tmp_path):
    second = Caller("user", str(make_repository(tmp_path / "second")))
    with pytest.raises(ConflictError, match="cuecard project link"):
        team.connect(
            ada.app.call(second), Connect(url=url, author="ada", project=ada.status().project)
        )
    assert team.team_status(ada.app.call(second)).status == "not_configured"


def test_one_id_may_name_a_card_in_each_of_two_projects(member, ada, bo, tmp_path):
    cy = member("cy", make_clone(tmp_path / "till", "git@git.example.org:acme/till"))
    ada.put("L-1", "The shop's")
    cy.put("L-1", "The till's")
    cy.connect()
    settle(ada, bo, cy)
    assert (bo.summaries(), cy.summaries()) == (["The shop's"], ["The till's"])


@pytest.mark.parametrize("elsewhere", [{"project": "pother"}, {"scope": "user", "project": None}])
def test_the_team_cannot_reach_a_card_of_another_project_or_scope(ada, bo, elsewhere):
    mine = bo.put("L-1", "Not the team's", **elsewhere)
    ada.put("L-1", "The team's")
    ada.sync()
    assert [card.id for card in bo.sync().skipped] == ["L-1"]
    ada.forget("L-1", purge=True)
    ada.sync()
    assert bo.sync().skipped == []
    assert bo.card("L-1") == mine


def test_only_the_user_connects_and_disconnects(ada, url):
    with pytest.raises(RefusedError):
        team.connect(ada.app.call(ada.agent), Connect(url=url, author="agent"))
    with pytest.raises(RefusedError):
        team.disconnect(ada.app.call(ada.agent))
    with pytest.raises(RefusedError):
        team.share_role(ada.app.call(ada.agent), ShareRole(role="tester"))
    assert ada.status().author == "ada"


def test_a_paused_project_exchanges_nothing_until_it_resumes(ada, bo, on_server):
    projects.pause(bo.app.call(bo.user), Pause(paused=True))
    bo.app.start()
    bo.learn("Written in the pause")
    ada.learn("Sent in the pause")
    ada.sync()
    thread = bo.app.team.service.sync_of(bo.status().server).thread
    assert thread.wait(thread.request())
    with pytest.raises(RefusedError, match="paused"):
        bo.sync()
    assert (bo.status().status, bo.summaries()) == ("paused", ["Written in the pause"])
    assert "Written in the pause" not in on_server()

    projects.pause(bo.app.call(bo.user), Pause(paused=False))
    eventually(lambda: len(bo.cards()) == 2 and "Written in the pause" in on_server(), timeout=10)


def test_disconnecting_keeps_the_cards_on_both_sides(ada, bo, card, on_server):
    bo.learn("Never sent")
    state = team.disconnect(bo.app.call(bo.user))
    assert (state.status, state.pending) == ("not_configured", 1)
    with pytest.raises(ConflictError, match="team connect"):
        bo.sync()
    ada.sync()
    assert bo.card(card).status == ada.card(card).status == "active"
    assert "Never sent" not in on_server()


def test_a_role_crosses_only_when_both_sides_ask_for_it(ada, bo, on_server):
    ada.app.roles.registry.put("tester", "Doubt everything.")
    ada.put("m1", "Flaky login", scope="role", role="tester", project=None, kind="memory")
    ada.sync()
    assert "tester" not in on_server()
    with pytest.raises(NotFoundError):
        team.share_role(bo.app.call(bo.user), ShareRole(role="tester"))

    assert team.share_role(ada.app.call(ada.user), ShareRole(role="tester")).roles == ["tester"]
    bo.sync()
    assert (bo.app.roles.registry.ids(), bo.card("m1")) == ([], None)
    team.share_role(bo.app.call(bo.user), ShareRole(role="tester"))
    assert bo.app.roles.registry.get("tester").persona == "Doubt everything."
    assert (bo.card("m1").shelf, bo.card("m1").origin) == ("role:tester", "teammate")

    team.unshare_role(bo.app.call(bo.user), "tester")
    bo.forget("m1", purge=True)
    settle(bo, ada)
    assert ada.card("m1")


def test_the_teams_persona_never_replaces_ours_unasked(ada, bo):
    for each, persona in ((ada, "Doubt everything."), (bo, "Trust everything.")):
        each.app.roles.registry.put("tester", persona)
        team.share_role(each.app.call(each.user), ShareRole(role="tester"))
    role = bo.app.roles.registry.get("tester")
    assert (role.persona, role.proposed_persona) == ("Trust everything.", "Doubt everything.")

    team.share_role(bo.app.call(bo.user), ShareRole(role="tester", replace_persona=True))
    team.share_role(ada.app.call(ada.user), ShareRole(role="tester"))
    assert ada.app.roles.registry.get("tester").proposed_persona == "Trust everything."
