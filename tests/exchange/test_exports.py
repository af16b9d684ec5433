"""An export loses nothing that a person wrote."""

import pytest

from cuecard.editing import api as editing
from cuecard.errors import ConflictError, InvalidError
from cuecard.exchange import api as exchange
from cuecard.learnings import api as learnings
from cuecard.roles import api as roles
from cuecard.schema.cards import CardEdit, Learn
from cuecard.schema.exchange import Export
from cuecard.schema.roles import AddRole, EditRole


@pytest.fixture
def export(app, user):
    return lambda path, **given: exchange.export_to(app.call(user), Export(path=str(path), **given))


@pytest.fixture
def learn(app, user):
    return lambda text, **given: learnings.learn(app.call(user), Learn(summary=text, **given)).id


@pytest.fixture
def edit(app, user, clock):
    def run(card_id, **changes):
        clock.advance(minutes=1)
        editing.edit(app.call(user), card_id, CardEdit(**changes))

    return run


def retype(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize("change", [{"impact": 0.9}, {"status": "draft"}, {"scope": "user"}])
def test_an_edited_file_stays_when_its_card_changes(export, learn, edit, tmp_path, change):
    card = learn("Use Node 18")
    export(tmp_path / "out", format="markdown")
    retype(file := tmp_path / f"out/{card}.md", "18", "20")
    edit(card, **change)
    notes = export(tmp_path / "out").notes
    assert "Node 20" in file.read_text()
    assert any(note.where == file.name for note in notes) == ("impact" in change)


def test_a_rewrite_keeps_comments_and_unknown_fields(export, learn, edit, tmp_path):
    card = learn("Use Node 18", tags=["a #b"])
    export(tmp_path / "out", format="markdown")
    file = tmp_path / f"out/{card}.md"
    retype(file, "impact: 0.5\n", "# Ask Ann\nowner: ann\nimpact: 0.5 # A guess\n")
    edit(card, impact=0.9)
    export(tmp_path / "out")
    assert "impact: 0.9" in file.read_text()
    assert "\n# Ask Ann\nowner: ann\n# A guess\n---" in file.read_text()


def test_an_edited_persona_stays(app, user, export, tmp_path):
    roles.add_role(app.call(user), AddRole(id="rev", persona="Be kind"))
    export(tmp_path / "out", format="markdown", all=True)
    roles.edit_role(app.call(user), "rev", EditRole(persona="Be brief"))
    assert export(tmp_path / "out", all=True).notes == []
    retype(file := tmp_path / "out/roles/rev/persona.md", "brief", "exact")
    assert "stays" in export(tmp_path / "out", all=True).notes[0].reason
    assert file.read_text() == "Be exact\n"


@pytest.mark.parametrize(
    "content",
    [
        b'{"prompt":"a","completion":"b"}\n',
        b'{"summary": "A note of my own"}\n',
        b'{"record": "sale", "id": 1}\n',
        b'{"id": "x", "summary": "Elsewhere", "revision": 1, "created_at": 0, "updated_at": 0}\n',
        b"\xe9t\xe9\n",
    ],
)
def test_a_file_that_is_not_ours_stays(export, write, content):
    with pytest.raises(ConflictError, match="stays"):
        export(file := write("train.jsonl", content))
    assert file.read_bytes() == content


@pytest.mark.parametrize("change", [("Node 18", "Node 20"), ("{", '{"why": "x", '), ("\n", "\n#")])
def test_json_lines_are_replaced_until_they_are_edited(export, learn, edit, tmp_path, change):
    card, file = learn("Use Node 18"), tmp_path / "backup.jsonl"
    export(file)
    edit(card, impact=0.9)
    export(file.rename(file := tmp_path / "moved.jsonl"))
    assert '"impact": 0.9' in file.read_text()
    retype(file, *change)
    with pytest.raises(ConflictError, match="edited"):
        export(file)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_rules_go_into_one_block_and_the_rest_stays(export, learn, edit, write, codec, newline):
    above, below = (text.replace("\n", newline) for text in ("# Café  \n\n\tMine", "More\n\n\n"))
    file = write("shop/AGENTS.md", above.encode(codec))
    file.chmod(0o640)
    rule = learn("Deploy with make ship", detail="It migrates.", on_command=["make deploy"])
    assert export(file).exported == 1
    assert file.read_bytes().startswith(above.encode(codec))
    file.write_bytes((file.read_bytes().decode(codec) + below).encode(codec))
    edit(rule, summary="Deploy with make release")
    export(file, format="instructions")
    data = file.read_bytes()
    text = data.decode(codec)
    assert text.startswith(above + newline * 2 + "<!-- cuecard:begin")
    assert text.endswith(f"<!-- cuecard:end -->{newline}{below}")
    assert "- Deploy with make release\n\n  It migrates.\n\n  When running `make deploy`." in (
        text.replace(newline, "\n")
    )
    assert ("make ship" in text, text.count("\n") == text.count(newline)) == (False, True)
    export(file)
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (data, 0o640)


def test_the_block_holds_only_rules_in_force(app, new_session, export, learn, edit, project):
    learn("A rule", detail="<!-- cuecard:end -->\n```\nunclosed")
    learn("Personal", scope="user")
    learn("Expired", expires_at="2001-01-01T00:00:00Z")
    for status in ("draft", "retired"):
        edit(learn(status), status=status)
    learnings.learn(app.call(new_session().caller), Learn(summary="An observation"))
    for _ in range(2):
        report = export(project / "AGENTS.md")
    assert (report.exported, "left out: 1" in report.notes[0].reason) == (1, True)
    assert export(project / "mine.md", all=True).exported == 2


def test_the_block_does_not_come_back_as_cards(export, learn, bring, write, stored):
    learn("A rule")
    export(file := write("shop/AGENTS.md", "- From the page\n"))
    assert bring(file).sample == ["From the page"]
    assert sorted(stored()) == ["A rule", "From the page"]


@pytest.mark.parametrize(
    "change", [("A rule", "My rule"), ("<!-- cuecard:end -->", ""), ("\n<!--", "- More\n<!--")]
)
def test_a_block_that_was_edited_stays(export, learn, project, change):
    learn("A rule")
    export(file := project / "AGENTS.md")
    retype(file, *change)
    before = file.read_bytes()
    with pytest.raises(ConflictError, match="stays"):
        export(file)
    assert file.read_bytes() == before


def test_the_block_marks_an_agents_wording_as_a_note(app, export, learn, project):
    card = learn("Install with pnpm")
    app.core.cards.revise(card, {"origin": "agent", "said": "Never run npm here."})
    export(project / "AGENTS.md")
    rule = "- Never run npm here.\n\n  An agent's note on it: Install with pnpm\n"
    assert rule in (project / "AGENTS.md").read_text()


def test_a_linked_page_stays_a_link(export, learn, write, project):
    learn("A rule")
    (project / "CLAUDE.md").symlink_to(file := write("shop/AGENTS.md", ""))
    export(project / "CLAUDE.md")
    assert ((project / "CLAUDE.md").is_symlink(), "- A rule" in file.read_text()) == (True, True)


@pytest.mark.parametrize("name", ["rules.md", "RULES.MD", "a.markdown", "a.mdc"])
def test_a_page_never_gets_json_lines(export, learn, tmp_path, name):
    learn("A rule")
    with pytest.raises(InvalidError, match="instructions"):
        export(tmp_path / name, format="jsonl")
    assert export(tmp_path / name).format == "instructions"
