"""What a person changes in a file reaches its cards, and an import can be taken back."""

import json

import pytest

from cuecard.editing import api as editing
from cuecard.errors import ConflictError, NotFoundError, RefusedError
from cuecard.exchange import api as exchange
from cuecard.learnings import api as learnings
from cuecard.schema.cards import CardEdit, Learn
from cuecard.schema.exchange import Export, UndoImport


@pytest.fixture
def edit(app, user, clock):
    def run(card_id, **changes):
        clock.advance(minutes=1)
        editing.edit(app.call(user), card_id, CardEdit(**changes))

    return run


@pytest.fixture
def undo(app, user):
    return lambda **given: exchange.undo_import(app.call(user), UndoImport(**given))


def retype(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize("format", ["markdown", "jsonl"])
@pytest.mark.parametrize(
    ("field", "first", "second"),
    [("summary", "Node 18", "Node 20"), ("status", "active", "retired")],
)
def test_a_value_that_is_changed_back_is_taken(
    app, user, bring, tmp_path, format, field, first, second
):
    card = learnings.learn(app.call(user), Learn(summary="Node 18")).id
    request = Export(path=str(path := tmp_path / "out"), format=format)
    exchange.export_to(app.call(user), request)
    file = path / f"{card}.md" if format == "markdown" else path
    for old, new in [(first, second), (second, first)] * 2:
        retype(file, old, new)
        if format == "markdown":
            assert exchange.export_to(app.call(user), request).notes
        else:
            with pytest.raises(ConflictError):
                exchange.export_to(app.call(user), request)
        assert bring(path).updated == 1
        assert getattr(app.core.cards.require(card), field) == new


def test_an_edit_in_the_file_and_one_here_are_both_kept(app, user, bring, edit, tmp_path):
    card = learnings.learn(app.call(user), Learn(summary="Node 18")).id
    request = Export(path=str(tmp_path / "out"), format="markdown")
    exchange.export_to(app.call(user), request)
    retype(file := tmp_path / f"out/{card}.md", "Node 18", "Node 20")
    edit(card, impact=0.9)
    bring(tmp_path / "out")
    assert exchange.export_to(app.call(user), request).notes == []
    assert "impact: 0.9" in file.read_text()
    assert "# Node 20" in file.read_text()


@pytest.mark.parametrize("header", ["id,summary", "summary"])
@pytest.mark.parametrize("name", ["a.csv", "other.csv"])
def test_an_emptied_cell_is_taken_or_reported(bring, write, stored, header, name):
    row = f"{header},on_command,guard\n" + "x1," * ("id" in header) + "Do not push,{}\n"
    bring(write("a.csv", row.format("git push,yes")))
    report = bring(write(name, row.format(",")))
    card = stored()["Do not push"]
    if name == "a.csv":
        assert (report.updated, card.guard, card.on_command) == (1, False, [])
    else:
        assert "keeps its own guard, on_command" in report.notes[0].reason


def test_lists_merge_by_item(bring, write, stored, edit):
    bring(write("a.jsonl", [{"id": "a", "summary": "A", "tags": ["x", "y", "z"]}]))
    edit("a", tags=["x", "y", "mine"])
    bring(write("a.jsonl", [{"id": "a", "summary": "A", "tags": ["y", "z", "new"]}]))
    assert stored()["A"].tags == ["y", "new", "mine"]


PNPM, VPN = "Use pnpm here,npm breaks the lockfile,npm install", "Deploys need the VPN,,"


@pytest.mark.parametrize("number", ["{}", "{}.", "R-{:03}"])
@pytest.mark.parametrize(
    "rows",
    [
        ["Back up first,,", PNPM, VPN],
        [VPN, PNPM],
        [PNPM, "Back up first,,", VPN],
        ["Back up first,,", PNPM.replace("here", "here too"), VPN.replace("the", "the new")],
    ],
)
def test_renumbered_rows_do_not_mix(bring, write, stored, edit, number, rows):
    def sheet(rows):
        lines = [f"{number.format(at)},{row}" for at, row in enumerate(rows, 1)]
        return write("a.csv", "\n".join(["id,summary,detail,on_command", *lines]))

    bring(sheet([PNPM, VPN]))
    edit(pnpm := stored()["Use pnpm here"].id, on_file=["package.json"])
    bring(sheet(rows))
    cards = stored().values()
    assert sorted(f"{c.summary},{c.detail},{''.join(c.on_command)}" for c in cards) == sorted(rows)
    assert [(card.id, "pnpm" in card.summary) for card in cards if card.on_file] == [(pnpm, True)]
    assert bring(sheet(rows)).merged == len(rows)


def test_a_row_that_is_rewritten_in_place_is_its_card(bring, write, stored):
    for text in ("One", "Something else"):
        bring(write("a.csv", f"id,summary\n1,{text}\n2,Two\n"))
    assert {text: card.id for text, card in stored().items()} == {"Something else": "1", "Two": "2"}


def test_imports_are_undone_last_first_and_can_be_made_again(bring, write, stored, undo):
    first, second = [{"id": "a", "summary": "Port 80"}], [{"id": "a", "summary": "Port 81"}]
    bring(write("a.jsonl", first))
    for _ in range(2):
        bring(file := write("a.jsonl", [*second, {"summary": "More"}]))
        bring(file)
        assert undo(dry_run=True).removed == 1
        assert sorted(stored()) == ["More", "Port 81"]
        report = undo()
        assert (report.removed, report.restored, list(stored())) == (1, 1, ["Port 80"])
    assert (undo().removed, stored()) == (1, {})
    with pytest.raises(NotFoundError):
        undo()
    assert bring(file).imported == 2


def test_an_undo_keeps_what_is_not_the_imports(app, user, bring, write, stored, edit, undo):
    learnings.learn(app.call(user), Learn(summary="Mine"))
    file = write("a.jsonl", [{"summary": text, "tags": ["x"]} for text in ("Mine", "Edited", "B")])
    bring(file)
    bring(write("b.jsonl", [{"summary": "Later"}]))
    edit(edited := stored()["Edited"].id, on_command=["make"])
    assert [remark.where for remark in undo(path=str(file)).kept] == [edited]
    assert {text: card.tags for text, card in stored().items()} == {
        "Mine": [],
        "Edited": ["x"],
        "Later": [],
    }


def test_an_undo_removes_roles_and_runs(app, bring, write, stored, undo):
    times = {"created_at": "2026-01-01T00:00:00Z", "updated_at": "2026-01-01T00:00:00Z"}
    lines = [
        {"record": "role", "id": "rev", "persona": "Be kind"},
        {"record": "run", "id": "r", "task": "Ship", **times},
        {"summary": "A skill", "kind": "skill", "role": "rev"},
    ]
    assert bring(write("a.jsonl", lines)).skipped == []
    report = undo()
    assert (report.removed, report.roles, report.runs) == (1, 1, 1)
    assert (stored(), app.roles.registry.ids(), app.runs.runs.store.get("r")) == ({}, [], None)


def test_an_agent_cannot_undo(app, new_session):
    with pytest.raises(RefusedError):
        exchange.undo_import(app.call(new_session().caller), UndoImport())


def test_the_command_undoes_an_import(cuecard, write):
    cuecard("import", str(write("a.jsonl", [{"summary": "A"}])))
    assert json.loads(cuecard.run("import", "--undo", "--json").stdout)["removed"] == 1
    assert cuecard("list", "--status", "all")["total"] == 0
