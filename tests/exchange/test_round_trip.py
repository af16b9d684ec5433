from contextlib import closing

import pytest

from cuecard.app import App
from cuecard.core import Caller
from cuecard.edge.home import Home
from cuecard.editing import api as editing
from cuecard.errors import ConflictError
from cuecard.exchange import api as exchange
from cuecard.learnings import api as learnings
from cuecard.runs import api as runs
from cuecard.schema.briefing import Search
from cuecard.schema.cards import Card, CardEdit, Learn
from cuecard.schema.exchange import Export, Import
from cuecard.schema.knowledge import Consolidation
from cuecard.schema.runs import SaveCheckpoint, StartRun
from tests.support.repositories import git, make_repository


@pytest.fixture
def new_machine(tmp_path, clock):
    with closing(App(Home(tmp_path / "new-home"), clock)) as app:
        yield app


def export(app, caller, path, **options):
    return exchange.export_to(app.call(caller), Export(path=str(path), **options))


def take(app, caller, path):
    return exchange.import_from(app.call(caller), Import(path=str(path)))


def learn(app, caller, summary, **fields):
    return learnings.learn(app.call(caller), Learn(summary=summary, **fields)).id


def everything(app):
    """All that is stored, apart from the project's id and place, which differ by machine."""
    stored = [card for shelf in app.core.cards.shelves() for card in app.core.cards.each(shelf)]
    all_runs = [
        run for project in app.core.projects.ids() for run in app.runs.runs.store.newest(project)
    ]
    return (
        {
            c.id: [v.model_dump(exclude={"project"}) for v in (*app.core.cards.history(c.id), c)]
            for c in stored
        },
        [(role, app.roles.consolidations.of(role.id)) for role in app.roles.registry.list()],
        [run.model_dump(exclude={"project", "worktree"}) for run in all_runs],
        [app.runs.runs.store.checkpoints(run.id) for run in all_runs],
    )


@pytest.mark.parametrize("format", ["jsonl", "markdown"])
def test_a_new_machine_gets_the_same_of_everything(app, user, clock, new_machine, tmp_path, format):
    check = {"type": "grep_absent", "target": "*.py", "pattern": r"float\("}
    first = learn(app, user, "Totals use floats", tags=["no", "1.50"], checks=[check], impact=0.9)
    clock.advance(hours=1)
    second = learn(app, user, "Totals use Decimal", supersedes=first, on_error=["a b\nKeyError: x"])
    editing.edit(
        app.call(user), second, CardEdit(detail="---\n# Why\n\nCents.", feedback="helpful")
    )
    editing.edit(app.call(Caller("agent", user.cwd)), second, CardEdit(impact=0.1))
    learn(app, user, "Never push", guard=True, on_command=["git push"], scope="user")
    twin = learn(app, user, "A twin to be")
    editing.edit(
        app.call(user), twin, CardEdit(summary="Totals use Decimal", detail="---\n# Why\n\nCents.")
    )
    app.roles.registry.put("客服", "First persona")
    app.roles.registry.put("客服", "You help customers.")
    own = {"scope": "role", "role": "客服", "created_at": clock(), "updated_at": clock()}
    memory = {"tier": "consolidated", "inputs": ["m1"], "consolidation": "w1"}
    plan = {"status": "paused", "steps": [{"id": "1", "title": "null"}], "importance": 0}
    app.core.cards.put(
        Card(id="m1", kind="memory", summary="In", memory={}, status="archived", **own)
    )
    app.core.cards.put(Card(id="M1", kind="memory", summary="Out", memory=memory, **own))
    app.core.cards.put(Card(id="persona", kind="plan", summary="Plan", plan=plan, **own))
    app.roles.consolidations.put(
        Consolidation(id="w1", role="客服", inputs=["m1"], requested_at=clock())
    )
    runs.start(app.call(user), StartRun(task="New cart"))
    for message in ("API done", "UI done"):
        runs.checkpoint(app.call(user), SaveCheckpoint(message=message, phase="IMPLEMENT"))

    exported = export(app, user, tmp_path / "out", format=format, all=True)
    there = Caller("user", str(make_repository(tmp_path / "elsewhere")))
    report = take(new_machine, there, tmp_path / "out")
    assert (report.imported, report.roles, report.runs) == (exported.exported, 1, 1) == (8, 1, 1)
    assert (report.skipped, report.notes) == ([], [])
    assert take(new_machine, there, tmp_path / "out").merged == 8
    assert everything(new_machine) == everything(app)
    app.core.recall.wait_for_keywords(30)
    found = [
        {
            (card.id, card.score)
            for card in learnings.recall(machine.call(caller), Search(query="decimal")).cards
        }
        for machine, caller in ((app, user), (new_machine, there))
    ]
    assert found[0] == found[1] != set()
    assert runs.list_runs(new_machine.call(there), 10, 0).runs[0].worktree == there.cwd


@pytest.mark.parametrize("format", ["jsonl", "markdown"])
def test_other_projects_wait_for_their_clones(app, user, new_machine, tmp_path, format):
    def clone(name):
        git(make_repository(tmp_path / name), "remote", "add", "origin", "git@example.org:a/blog")
        return Caller("user", str(tmp_path / name))

    learn(app, user, "Of the shop")
    learn(app, clone("blog"), "Of the blog")
    assert export(app, user, tmp_path / "one", format=format).exported == 1
    export(app, user, tmp_path / "all", format=format, all=True)
    there = Caller("user", str(make_repository(tmp_path / "new-shop")))
    take(new_machine, there, tmp_path / "all")
    assert take(new_machine, there, tmp_path / "all").imported == 0
    for caller, summary in ((there, "Of the shop"), (clone("new-blog"), "Of the blog")):
        assert [card.summary for card in editing.list_cards(new_machine.call(caller)).cards] == [
            summary
        ]


def test_two_clones_merge_their_markdown_without_conflict(
    app, user, project, clock, new_machine, tmp_path
):
    def publish(app, caller):
        export(app, caller, f"{caller.cwd}/cards", format="markdown")
        git(caller.cwd, "add", ".")
        git(caller.cwd, "commit", "-qm", "Cards")
        return git(caller.cwd, "show", "--name-only", "--format=").split()

    ours, theirs = learn(app, user, "Ours to edit"), learn(app, user, "Theirs to retire")
    learn(app, user, "A guard", guard=True, on_command=["rm -rf"])
    publish(app, user)
    git(tmp_path, "clone", "-q", project, "clone")
    mate = Caller("user", str(tmp_path / "clone"))
    take(new_machine, mate, tmp_path / "clone/cards")
    clock.advance(hours=1)
    editing.forget(new_machine.call(mate), theirs)
    added = learn(new_machine, mate, "Added by them")
    editing.edit(app.call(user), ours, CardEdit(summary="Edited"))
    editing.edit(app.call(user), theirs, CardEdit(feedback="helpful"))
    assert publish(new_machine, mate) == sorted([f"cards/{added}.md", f"cards/{theirs}.md"])
    assert publish(app, user) == [f"cards/{ours}.md"]
    git(project, "pull", "-q", "--no-rebase", "--no-edit", mate.cwd)
    assert "Import the folder" in export(app, user, project / "cards").notes[0].reason
    take(app, user, project / "cards")
    summaries = {card.summary for card in editing.list_cards(app.call(user)).cards}
    assert summaries == {"Edited", "Added by them", "A guard"}
    export(app, user, project / "cards")
    assert git(project, "status", "--porcelain") == ""


def test_a_markdown_folder_holds_nothing_private_or_purged(app, user, tmp_path):
    kept, purged = learn(app, user, "Kept", detail="Because."), learn(app, user, "Purged")
    learn(app, user, "Personal", scope="user")
    editing.edit(app.call(user), learn(app, user, "Draft"), CardEdit(status="draft"))
    withdrawn = {"status": "draft"}, {"scope": "user"}
    shared_once = [(learn(app, user, f"Shared, then {edit}"), edit) for edit in withdrawn]
    export(app, user, tmp_path / "out", format="markdown")
    editing.forget(app.call(user), purged, purge=True)
    for card_id, edit in shared_once:
        editing.edit(app.call(user), card_id, CardEdit(**edit))
    export(app, user, tmp_path / "out")
    (file,) = (tmp_path / "out").iterdir()
    assert file.name == f"{kept}.md"
    assert file.read_text().endswith("---\n\n# Kept\n\nBecause.\n")


def test_a_hand_edit_is_taken_and_a_merge_conflict_is_not(app, user, tmp_path):
    card_id, folder = learn(app, user, "Port 80"), tmp_path / "out"
    export(app, user, folder, format="markdown")
    file = folder / f"{card_id}.md"
    file.write_text(file.read_text().replace("Port 80", "Port 81"))
    assert take(app, user, folder).updated == 1
    file.write_text(file.read_text() + "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n")
    assert "conflict" in take(app, user, folder).skipped[0].reason
    assert app.core.cards.require(card_id).summary == "Port 81"


def test_an_export_replaces_no_other_file(app, user, project):
    with pytest.raises(ConflictError, match="stays"):
        export(app, user, project / "README.md")
