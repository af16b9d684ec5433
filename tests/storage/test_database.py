import os
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from cuecard.storage.database import BusyError, Database
from tests.support.transactions import open_transaction


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path / "test.db", durable=True)) as database:
        database.rows("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE notes (text)")
        yield database


def add(database, text):
    return database.execute("INSERT INTO notes VALUES (?)", (text,))


def notes(database):
    return [row[0] for row in database.rows("SELECT text FROM notes ORDER BY rowid")]


def fail_halfway(database, called):
    with database.write():
        add(database, "half")
        database.after_commit(partial(called.append, "half"))
        raise ValueError("halfway")


def test_a_nested_write_that_fails_is_undone_alone(database):
    called = []
    with database.write():
        add(database, "before")
        database.after_commit(partial(called.append, "before"))
        with pytest.raises(ValueError, match="halfway"):
            fail_halfway(database, called)
        add(database, "after")
    assert (notes(database), called) == (["before", "after"], ["before"])


@pytest.mark.parametrize("flush", [True, False])
def test_a_nested_write_gets_the_disk_wait_that_it_asks_for(database, monkeypatch, flush):
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda file: flushed.append(os.fstat(file).st_ino))
    with database.write(flush=False), database.write(flush=flush):
        add(database, "nested")
    assert flushed == ([os.stat(f"{database.path}-wal").st_ino] if flush else [])


def test_deferred_writes_go_in_order_before_later_ones_and_fail_alone(database):
    with open_transaction(database), database.deadline(time.monotonic() + 60):
        for text in ("first", "second", "first"):
            assert database.write_or_defer(partial(add, database, text), key=text) is None
            database.write_or_defer(partial(fail_halfway, database, []))
        assert notes(database) == []
    add(database, "later")
    assert notes(database) == ["first", "second", "later"]
    with database.deadline(time.monotonic() + 60):
        assert database.write_or_defer(partial(add, database, "at once")) == 1


def test_closing_finishes_the_deferred_writes(database):
    with open_transaction(database), database.deadline(time.monotonic() + 60):
        database.write_or_defer(partial(add, database, "deferred"))
    database.close()
    with closing(Database(database.path, durable=True)) as reopened:
        assert notes(reopened) == ["deferred"]


def test_a_write_without_a_deadline_is_never_deferred(database):
    with ThreadPoolExecutor(1) as pool:
        with open_transaction(database):
            written = pool.submit(database.write_or_defer, partial(add, database, "patient"))
            with pytest.raises(TimeoutError):
                written.result(0.2)
        assert written.result() == 1


def test_a_deadline_holds_against_another_programs_lock(database):
    with closing(sqlite3.connect(database.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with database.deadline(time.monotonic() + 0.1):
            with pytest.raises(BusyError):
                add(database, "refused")
            database.write_or_defer(partial(add, database, "deferred"))
    add(database, "later")
    assert notes(database) == ["deferred", "later"]
