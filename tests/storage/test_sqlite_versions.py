"""An SQLite that cannot do the job is named, at the start or by the doctor."""

import sqlite3

import pytest

from cuecard.errors import UnavailableError
from cuecard.learnings import api as learnings
from cuecard.recall.index import Indexer
from cuecard.schema.cards import Learn
from cuecard.storage.opening import open_store
from cuecard.upkeep import api as upkeep
from tests.support.waiting import eventually


def test_the_start_names_the_version_that_is_needed(home, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.26.0")
    with pytest.raises(UnavailableError, match=r"needs SQLite 3\.31 or later.* has 3\.26\.0"):
        open_store(home)


def test_the_doctor_fails_while_indexing_fails(app, user, monkeypatch):
    def failures():
        return [check.detail for check in upkeep.diagnose(app.call(user)).checks if not check.ok]

    def refuse(*_):
        raise sqlite3.OperationalError("syntax error")

    learnings.learn(app.call(user), Learn(summary="Use pnpm"))
    with monkeypatch.context() as broken:
        broken.setattr(Indexer, "index_keywords", refuse)
        app.start()
        eventually(lambda: any("indexing fails (syntax error)" in text for text in failures()))
    eventually(lambda: not any("indexing" in text for text in failures()))
