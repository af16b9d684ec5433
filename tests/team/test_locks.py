"""The order of locks: a command that changes a server holds nothing that a writer needs."""

import threading

import pytest

from cuecard.team.address import SavedUrls
from cuecard.team.sync_state import FROM_ENVIRONMENT, Shares
from cuecard.team.sync_thread import SyncThread
from cuecard.threads import run_aside

PATIENCE_S = 20


@pytest.fixture
def signal_on(monkeypatch):
    """Returns an event that is set when a method is called."""

    def patch(owner, name):
        called, original = threading.Event(), getattr(owner, name)

        def method(*arguments, **options):
            called.set()
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, method)
        return called

    return patch


def test_a_writer_can_use_the_team_while_connect_waits_for_the_store(member, signal_on):
    ada = member("ada")
    project = ada.put("one", "Deploy with make ship").project
    saving = signal_on(SavedUrls, "save")
    ada.status()

    with ada.app.core.store.write():
        connecting = run_aside(ada.connect, "connect")
        assert saving.wait(PATIENCE_S)
        # On a thread of its own, so that a deadlock fails this test and does not hang it.
        health = run_aside(lambda: ada.app.team.service.health(project), "health")
        assert health.result(PATIENCE_S).status == "not_configured"
        assert not connecting.done()

    assert connecting.result(PATIENCE_S).pushed == 1


def test_a_writer_can_use_the_team_while_a_stopping_thread_waits_for_the_store(
    member, card, url, signal_on
):
    cy = member("cy")
    cy.sync(url=url)
    team, project = cy.app.team.service, cy.card(card).project
    writing, stopping = signal_on(Shares, "update"), signal_on(SyncThread, "stop")

    with cy.app.core.store.write():
        team.require_sync(FROM_ENVIRONMENT).thread.request()
        assert writing.wait(PATIENCE_S)
        changing = run_aside(lambda: team.use_environment_url(f"{url}&connect_timeout=9"), "url")
        assert stopping.wait(PATIENCE_S)
        health = run_aside(lambda: team.health(project), "health")
        assert health.result(PATIENCE_S).pulled == 1
        assert not changing.done()

    changing.result(PATIENCE_S)
    assert cy.sync().status == "ok"
