import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cuecard.app import App
from cuecard.editing import api as editing
from cuecard.errors import NotFoundError, UnavailableError
from cuecard.learnings import api as learnings
from cuecard.schema.cards import CardEdit, Learn
from cuecard.storage.backups import copy_database
from cuecard.storage.restore import restore_store
from tests.support.program import files_holding
from tests.support.repositories import make_repository

DETAIL = 'Zanzibar Holdings pays "late", so its invoices need\nmanual approval from the treasurer'


@pytest.fixture
def learn(app, user):
    return lambda summary, **more: (
        learnings.learn(app.call(user), Learn(summary=summary, **more)).id
    )


@pytest.fixture
def purge(app, user):
    return lambda card_id, app=app: editing.forget(app.call(user), card_id, purge=True)


def back_up(app, name):
    return copy_database(app.core.store, Path(app.core.home.backups, name))


def trail_of(app, session):
    return app.core.activity.value("SELECT body FROM trails WHERE session = ?", (session.id,))


@pytest.mark.parametrize("lead", ["Note this: ", "word " * 50])
def test_the_detail_of_any_revision_leaves_the_excerpts(
    app, user, home, learn, purge, new_session, lead
):
    session = new_session()
    session.prompt(lead + DETAIL)
    session.prompt("Now add the quokka report to the export")
    card = learn("About a client", detail=DETAIL)
    editing.edit(app.call(user), card, CardEdit(detail="Ask first"))
    assert "Zanzibar" in trail_of(app, session)
    purge(card)
    assert files_holding(home, "Zanzibar") == []
    assert "quokka" in trail_of(app, session)


def test_a_common_word_takes_nothing_else_along(app, learn, purge, new_session, tmp_path):
    here, there = new_session(), new_session(cwd=make_repository(tmp_path / "other"))
    here.prompt("Write a test for the cart")
    there.prompt("Please run the linter and write a test")
    purge(learn("test"))
    purge(learn("run the linter"))
    assert "a test for" in trail_of(app, here)
    assert "run the linter" in trail_of(app, there)


def test_a_store_that_restore_set_aside_is_reached(app, home, clock, learn, purge):
    empty = back_up(app, "mine.db")
    cards = [learn("Zanzibar is a client")]
    with_one = back_up(app, "daily-2026-01-01.db")
    cards.append(learn("Timbuktu is another"))
    app.close()
    restore_store(home, with_one)
    with closing(App(home, clock)) as restored:
        for card in cards:
            purge(card, restored)
    assert files_holding(home, "Zanzibar") == files_holding(home, "Timbuktu") == []
    assert empty.exists()


@pytest.mark.parametrize("name", ["daily-2026-01-01.db", "../store.db.damaged-20260101T000000Z"])
def test_a_damaged_copy_loses_the_text_and_keeps_the_rest(app, home, learn, purge, name):
    card = learn("Zanzibar pays late", detail=" ".join(f"Zanzibar {n}" for n in range(2000)))
    learn("Timbuktu pays on time")
    damaged, whole = back_up(app, name), back_up(app, "daily-2026-01-02.db")
    with damaged.open("r+b") as file:
        file.write(os.urandom(200))
    purge(card)
    assert files_holding(home, "Zanzibar") == []
    assert b"Timbuktu pays on time" in damaged.read_bytes()
    assert b"Timbuktu pays on time" in whole.read_bytes()


def test_a_copy_out_of_reach_is_named_and_a_second_purge_finishes(app, home, learn, purge):
    card = learn("Zanzibar pays late")
    locked = back_up(app, "daily-2026-01-01.db")
    with closing(sqlite3.connect(locked, isolation_level=None)) as reader:
        reader.execute("BEGIN EXCLUSIVE")
        with pytest.raises(UnavailableError, match=r"daily-2026-01-01\.db.*again"):
            purge(card)
    assert [Path(file).name for file in files_holding(home, "Zanzibar")] == [locked.name]
    purge(card)
    assert files_holding(home, "Zanzibar") == []
    assert purge(card).status == "retired"
    with pytest.raises(NotFoundError):
        purge("unknown")
