"""Hosted databases: behind a transaction pooler, and suspended while nobody works."""

import psycopg
import pytest

from cuecard.errors import CuecardError
from cuecard.team import connection, sync_thread
from tests.support.real_parts import require
from tests.support.waiting import eventually
from tests.team.postgres import find_pgbouncer, transaction_pooler

LEFT_BEHIND = """
    SELECT current_setting('statement_timeout'),
        current_setting('idle_in_transaction_session_timeout'),
        (SELECT count(*) FROM pg_listening_channels()),
        (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())
"""


@pytest.fixture
def pooled(postgres, database, monkeypatch):
    require(find_pgbouncer(), "PgBouncer")
    monkeypatch.setattr(sync_thread, "POLL_S", 0.1)
    monkeypatch.setattr(sync_thread, "HEARTBEAT_S", 600)
    with transaction_pooler(postgres, database) as url:
        yield url


def left_behind(url):
    with psycopg.connect(url) as other_application:
        return other_application.execute(LEFT_BEHIND).fetchone()


def test_cards_arrive_through_a_pooler_and_its_other_clients_notice_nothing(pooled, member):
    ada, bo = member("ada"), member("bo")
    for each in (ada, bo):
        each.connect(pooled)
        each.app.start()

    ada.learn("Deploy with make ship")

    eventually(lambda: bo.summaries() == ["Deploy with make ship"])
    assert left_behind(pooled) == ("0", "0", 0, 0)


def test_a_failed_migration_leaves_no_lock_in_the_pool(pooled, member, tmp_path, monkeypatch):
    (tmp_path / "001_cards.sql").write_text("SELECT 1 / 0")
    monkeypatch.setattr(connection, "MIGRATIONS", tmp_path)

    with pytest.raises(CuecardError, match="division by zero"):
        member("ada").connect(pooled)

    assert left_behind(pooled) == ("0", "0", 0, 0)


def test_an_unused_manager_lets_the_database_sleep_and_then_catches_up(
    ada, bo, postgres, database, monkeypatch
):
    rests = []
    original = sync_thread.SyncThread._listen

    def listen(self, server, timeout):
        if server is None and timeout is None:
            rests.append(self)
        return original(self, server, timeout)

    monkeypatch.setattr(sync_thread, "REST_AFTER_S", 0.3)
    monkeypatch.setattr(sync_thread, "HEARTBEAT_S", 0.05)
    bo.app.start()
    thread = bo.app.team.service._running()[0].thread
    monkeypatch.setattr(sync_thread.SyncThread, "_listen", listen)
    eventually(lambda: postgres.hang_up(database) or thread in rests)

    card = ada.learn("Written while Bo was away")
    ada.sync()
    assert bo.card(card) is None

    bo.session().start()
    eventually(lambda: bo.card(card))
