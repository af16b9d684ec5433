"""Servers that stop, hang or lose data, and machines that do."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cuecard.briefing import session_start
from cuecard.core import Caller
from cuecard.errors import NotFoundError, UnavailableError
from cuecard.schema.briefing import SessionStart
from cuecard.schema.projects import Link
from cuecard.storage.restore import restore_store
from cuecard.team import api as team
from cuecard.team import connection, sync_thread
from cuecard.team.address import OfflineError
from cuecard.upkeep import api as upkeep
from cuecard.upkeep import projects
from tests.support.repositories import make_repository
from tests.support.waiting import eventually
from tests.team.members import settle


def finding(member):
    return next(c for c in upkeep.diagnose(member.app.call(member.user)).checks if c.name == "team")


def health(member):
    return session_start.brief(member.app.call(member.user), SessionStart(verbose=True)).sync_health


def test_changes_made_offline_wait_and_go_out_by_themselves(ada, bo, postgres):
    assert (finding(ada).ok, health(ada)["status"]) == (True, "ok")
    postgres.stop()
    ada.learn("Written offline")
    ada.restart()
    ada.app.start()
    assert not finding(ada).ok
    assert "1 change to send" in finding(ada).detail
    assert health(ada).items() >= {"status": "offline", "degraded": True, "pending": 1}.items()
    brief = session_start.brief(ada.app.call(ada.user), SessionStart())
    assert "sync=offline" in brief.health_summary
    assert any("Team sync" in advisory for advisory in brief.advisories)

    postgres.start()

    eventually(lambda: ada.status().status == "ok")
    assert bo.sync().pulled == 1
    assert (finding(ada).ok, health(ada)["consecutive_failures"]) == (True, 0)


def test_a_hung_server_holds_up_no_hook_no_briefing_and_no_exit(
    ada, bo, card, postgres, monkeypatch
):
    monkeypatch.setattr(connection, "ANSWER_WITHIN_S", 3600)
    monkeypatch.setattr(sync_thread, "SILENT_AFTER_S", 0.1)
    bo.connect(f"{bo.url}&connect_timeout=3600")
    bo.restart()
    postgres.freeze()
    # One hangs in a query and the other in the handshake. Waiting for either would never end.
    for each in (ada, bo):
        each.app.start()
        each.learn("Written while it hangs")
    eventually(lambda: ada.status().status == "offline")
    for each in (ada, bo):
        assert f"[{card}]" in each.session().start()
        assert health(each)["status"] != "ok"
        each.restart()


def test_a_hung_query_is_given_up(ada, postgres, monkeypatch):
    ada.connect(f"{ada.url}&connect_timeout=1")
    monkeypatch.setattr(connection, "ANSWER_WITHIN_S", 0.1)
    postgres.freeze()
    with pytest.raises(OfflineError):
        ada.sync()


def test_stopping_the_manager_ends_a_command_that_waits_for_a_hung_server(client, url, postgres):
    client.config_set("recall.model", "")
    client.team_connect(url, "ada")
    postgres.freeze()
    with ThreadPoolExecutor() as threads:
        command = threads.submit(client.team_sync)
        eventually(lambda: client.team_status().status == "offline")
        client.manager_stop()
        assert "Team sync was stopped" in str(command.exception())


def test_a_server_restored_from_a_backup_gets_back_what_it_lost(
    member, ada, bo, postgres, database, on_server
):
    edited, retired, purged, contested = (ada.learn(f"Old {n}") for n in ("a", "b", "SECRET", "d"))
    settle(ada, bo)
    copy = postgres.new_database(template=database)
    ada.learn("Added after the backup")
    ada.edit(edited, summary="Edited after the backup")
    ada.edit(contested, summary="Lost with the backup")
    ada.forget(retired)
    ada.forget(purged, purge=True)
    ada.sync()

    postgres.replace(database, copy)
    # Bo noticed nothing, and takes the server past the position that Ada remembers.
    bo.edit(contested, summary="Edited after the restore")
    for number in range(8):
        bo.learn(f"Filler {number}")
    settle(bo, ada)

    cy = member("cy")
    cy.connect()
    assert ada.summaries() == bo.summaries() == cy.summaries()
    assert [summary for summary in cy.summaries() if "Filler" not in summary] == [
        "Added after the backup",
        "Edited after the backup",
        "Edited after the restore",
    ]
    assert ada.summaries("draft") == ["Lost with the backup"]
    assert "SECRET" not in on_server()


def test_a_recreated_server_is_filled_again_once_somebody_connects(
    member, ada, bo, card, postgres, database
):
    bo.learn("Only Bo has this")
    bo.sync()
    postgres.replace(database)
    with pytest.raises(UnavailableError, match="no Cuecard tables"):
        bo.sync()
    assert (bo.status().status, len(bo.cards())) == ("failing", 2)

    cy = member("cy")
    cy.connect()
    settle(bo, ada, cy)

    assert ada.summaries() == bo.summaries() == cy.summaries()
    assert (len(cy.cards()), cy.card(card).author, ada.status().conflicts) == (2, "ada", 0)


def test_a_project_deleted_on_the_server_is_reported_and_stays_here(ada, card, postgres, database):
    postgres.sql(database, "DELETE FROM cuecard.shelves")
    with pytest.raises(NotFoundError, match="no longer has"):
        ada.sync()
    assert not finding(ada).ok
    assert ada.connect().pushed == 1


def test_a_restored_store_rolls_nothing_back(ada, bo, card):
    purged, pending = ada.learn("Purged later"), ada.learn("Before")
    ada.sync()
    ada.edit(pending, impact=0.1)
    saved = upkeep.backup(ada.app.call(ada.user)).path
    ada.edit(pending, impact=0.5, summary="After")
    ada.edit(card, summary="Reworded later")
    ada.learn("Added later")
    ada.forget(purged, purge=True)
    settle(ada, bo)

    ada.app.close()
    restore_store(ada.home, Path(saved))
    ada.open()

    assert ada.sync().status == "ok"
    assert bo.sync().pulled == 0
    assert ada.summaries() == bo.summaries() == ["Added later", "After", "Reworded later"]
    assert ada.card(pending).impact == 0.5


def test_forgetting_the_project_purges_nothing_for_the_team(ada, bo, card):
    bo.app.start()
    projects.forget_project(bo.app.call(bo.user))
    assert (bo.status().status, bo.cards()) == ("not_configured", [])
    state = bo.connect()
    assert (state.pulled, state.pushed) == (1, 0)
    assert ada.sync().pulled == 0
    assert ada.card(card).status == "active"


def test_linking_the_project_to_another_takes_nothing_from_the_team(ada, bo, card, tmp_path):
    target = make_repository(tmp_path / "target")
    projects.link(bo.app.call(bo.user), Link(target=str(target)))
    assert (bo.status().status, len(bo.cards())) == ("not_configured", 1)
    assert bo.connect().pushed == 0
    assert ada.sync().pulled == 0
    assert ada.card(card).status == "active"


def test_a_moved_checkout_stays_shared(ada, bo):
    moved = shutil.move(bo.project, bo.project.with_name("moved"))
    assert team.team_status(bo.app.call(Caller("user", str(moved)))).status == "ok"
