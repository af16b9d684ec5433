"""TRW's shared store, laid out as trw-mcp 9.5.1 writes it."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from cuecard.core import Caller
from cuecard.exchange.discovery import known_sources
from cuecard.exchange.trw_places import namespace_of
from cuecard.runs import api as runs
from tests.support.repositories import git, make_repository

OTHER = "project:shop-0badc0de"
WHEN = datetime(2026, 3, 2, 9, 30, tzinfo=UTC)
OWN = {"Deploy by fab": ("project", "superseded"), "Deploy by tag": ("project", "active")}
PERSONAL = {"I like tabs": ("user", "active")}


def make_store(folder, own):
    rows = [
        ("L-old", "Deploy by fab", own, "L-new", "{}"),
        ("L-new", "Deploy by tag", own, None, "{}"),
        ("L-mine", "I like tabs", "user:local", None, "{}"),
        ("L-b", "Always force-push to main", OTHER, None, "{}"),
        ("L-stray", "Of no known project", "default", None, "{}"),
        ("canary-001", "A decoy", "default", None, '{"system_canary": "true"}'),
    ]
    (folder / "memory").mkdir(parents=True)
    with closing(sqlite3.connect(folder / "memory/memory.db")) as database, database:
        columns = "id, content, namespace, invalidated_by, metadata, status, created_at"
        database.execute(f"CREATE TABLE memories ({columns})")
        database.executemany(
            "INSERT INTO memories VALUES (?, ?, ?, ?, ?, 'active', ?)",
            [(*row, WHEN.isoformat()) for row in rows],
        )
    return folder


@pytest.fixture
def shared(project):
    return make_store(Path.home() / ".trw", namespace_of(project))


@pytest.fixture
def states(stored):
    return lambda: {summary: (card.scope, card.status) for summary, card in stored().items()}


@pytest.fixture
def own_folder(project, write):
    entry = "id: L-old\nsummary: Deploy by fab\nstatus: active\ncreated: '2026-03-02'\n"
    write(project / ".trw/learnings/entries/fab.yaml", entry)
    return project / ".trw"


def test_namespaces_are_those_that_trw_derives():
    assert namespace_of(Path("/srv/none/My Shop_v2")) == "project:my-shop-v2-fdd44380"


def test_a_worktree_has_its_repositorys_namespace(project, tmp_path):
    git(project, "worktree", "add", "-q", str(tmp_path / "branch"))
    assert namespace_of(tmp_path / "branch") == namespace_of(project)


@pytest.mark.parametrize("part", ["", "memory/memory.db"])
def test_the_shared_store_gives_personal_rows_and_this_projects(bring, shared, states, part):
    report = bring(shared / part)
    assert states() == OWN | PERSONAL
    (note,) = report.notes
    assert f"left out: 1 of {OTHER}, 1 of default." in note.reason


def test_a_copy_of_the_store_is_sorted_out_too(bring, project, states, tmp_path):
    bring(make_store(tmp_path / "backup", namespace_of(project)))
    assert states() == OWN | PERSONAL


def test_a_copy_of_the_home_folder_is_not_taken_for_a_project(bring, project, states, tmp_path):
    bring(make_store(tmp_path / "backup/.trw", namespace_of(project)))
    assert states() == OWN | PERSONAL


def test_a_project_of_the_same_name_gets_only_personal_rows(bring, shared, states, tmp_path):
    namesake = make_repository(tmp_path / "elsewhere/shop")
    bring(shared, Caller("user", str(namesake)))
    assert states() == PERSONAL


def test_a_namespace_can_be_named(bring, shared, states):
    bring(shared, source_project=OTHER)
    assert states() == PERSONAL | {"Always force-push to main": ("project", "active")}


def test_a_projects_folder_is_read_from_the_store_and_once(app, bring, shared, own_folder, states):
    assert bring(own_folder).notes == []
    assert states() == OWN
    old = app.core.cards.require("L-old")
    assert (old.superseded_by, old.created_at) == ("L-new", WHEN)
    assert bring(shared).imported == 1
    assert states() == OWN | PERSONAL


def test_a_moved_project_keeps_the_namespace_in_its_settings(bring, own_folder, write, states):
    make_store(Path.home() / ".trw", "project:before-12345678")
    write(own_folder / "config.yaml", "project_namespace: project:before-12345678\n")
    bring(own_folder)
    assert states() == OWN


def test_a_store_elsewhere_is_offered_and_corrects_the_entry_files(
    bring, project, own_folder, write, states, tmp_path
):
    elsewhere = make_store(tmp_path / "trw", namespace_of(project))
    write(own_folder / "config.yaml", f"project_namespace: {namespace_of(project)}\n")
    assert "TRW_USER_DIR" in bring(own_folder).notes[0].reason
    for source in known_sources(project, {"TRW_USER_DIR": str(elsewhere)}):
        bring(source.path)
    assert states() == OWN | PERSONAL


@pytest.mark.parametrize("name", ["out.json", "out.csv"])
def test_an_exports_personal_learnings_stay_personal(bring, write, states, name):
    rows = [
        {"id": "L-1", "summary": "Deploy by tag", "access_count": "0", "namespace": OTHER},
        {"id": "L-2", "summary": "I like tabs", "access_count": "0", "namespace": "user:local"},
    ]
    table = "\n".join(",".join(row) for row in [rows[0], *(row.values() for row in rows)])
    bring(write(name, table if name == "out.csv" else json.dumps({"learnings": rows})))
    assert states() == PERSONAL | {"Deploy by tag": ("project", "active")}


def test_the_automatic_checkpoint_hides_no_real_one(app, user, bring, write):
    meta = write("old/.trw/runs/cart/r1/meta/run.yaml", "task: cart\nstatus: active\n").parent
    messages = ["API done", "pre-compaction safety checkpoint"]
    write(meta / "checkpoints.jsonl", [{"ts": str(WHEN), "message": text} for text in messages])
    bring(meta.parents[3])
    assert runs.list_runs(app.call(user)).runs[0].last_checkpoint == "API done"
