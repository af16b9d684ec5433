import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cuecard import CuecardError
from cuecard.learnings import api as learnings
from cuecard.schema.cards import Learn
from cuecard.upkeep import api as upkeep
from tests.support.waiting import eventually


def store_finding(client):
    return next(check for check in client.diagnose().checks if check.name == "store")


def test_a_damaged_store_is_set_aside_and_the_doctors_advice_restores_it(
    app, home, user, client, cuecard
):
    learnings.learn(app.call(user), Learn(summary="A precious fact"))
    app.tidy()
    app.close()
    damaged = b"garbage" * 20 + Path(home.store).read_bytes()[140:]
    Path(home.store).write_bytes(damaged)
    assert client.list().total == 0
    assert any("damaged" in advisory for advisory in client.brief().advisories)
    finding = store_finding(client)
    assert not finding.ok
    assert Path(re.search(r"set aside as (\S+),", finding.detail)[1]).read_bytes() == damaged
    assert (
        cuecard("restore", re.search(r"`cuecard restore (\S+)`", finding.detail)[1])["cards"] == 1
    )
    assert client.recall("precious").cards[0].summary == "A precious fact"
    assert store_finding(client).ok
    assert [file.read_bytes() for file in Path(home.backups).glob("*.damaged-*Z")] == [damaged]


def test_damage_that_shows_only_later_is_set_aside_too(client, home):
    card = client.learn("A fact").id
    client.manager_stop()
    with closing(sqlite3.connect(home.store)) as store:
        (page,) = store.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = 'cards'"
        ).fetchone()
    with open(home.store, "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    with pytest.raises(CuecardError, match="damaged"):
        client.show(card)
    eventually(lambda: not client.manager_status().running)
    assert "set aside" in store_finding(client).detail


def test_a_damaged_activity_file_or_index_costs_no_card(client, home):
    client.learn("A precious fact")
    client.manager_stop()
    for path in (home.activity, home.index):
        Path(path).write_bytes(b"garbage" * 1000)
    assert client.recall("precious").cards
    assert client.sessions().sessions == []


def test_restore_keeps_the_store_that_it_replaces_and_refuses_a_bad_backup(client, home, tmp_path):
    client.learn("Before")
    backup = client.backup(tmp_path / "mine.db").path
    client.learn("After")
    with pytest.raises(CuecardError, match="exists already"):
        client.backup(backup)
    (tmp_path / "notes.txt").write_text("no store " * 100)
    with pytest.raises(CuecardError, match="no Cuecard store"):
        client.restore(tmp_path / "notes.txt")
    client.restore(backup)
    assert [card.summary for card in client.list().cards] == ["Before"]
    assert client.recall("after").cards == []
    assert client.restore(next(Path(home.backups).glob("replaced-*.db"))).cards == 2
    assert client.list().total == 2


def test_daily_backups_are_made_once_a_day_and_seven_are_kept(app, home, user, clock):
    learnings.learn(app.call(user), Learn(summary="A fact"))
    manual = upkeep.backup(app.call(user)).path
    for _ in range(20):
        app.tidy()
        clock.advance(hours=12)
    assert len(list(Path(home.backups).glob("daily-*.db"))) == 7
    assert Path(manual).exists()
