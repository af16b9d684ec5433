"""A Markdown export is made to be committed, so nothing personal may be in it."""

import pytest

from cuecard.editing import api as editing
from cuecard.exchange import api as exchange
from cuecard.schema.exchange import Export


@pytest.fixture
def exported(app, user, tmp_path):
    """All the text of a Markdown export."""

    def run(**options):
        folder = tmp_path / "cards"
        exchange.export_to(app.call(user), Export(path=str(folder), format="markdown", **options))
        return "".join(file.read_text() for file in folder.rglob("*") if file.is_file())

    return run


def test_personal_sources_stay_out(bring, write, project, exported):
    (project / "CLAUDE.local.md").write_text("- My PRIVATE sandbox is on port 9\n")
    assert "personal" in bring(project / "CLAUDE.local.md").notes[0].reason
    write("memory/me.md", "---\ndescription: A PRIVATE beginner\ntype: user\n---\n")
    bring(write("memory/MEMORY.md", "- Deploy on Mondays\n").parent)

    assert "Deploy on Mondays" in exported()
    assert "PRIVATE" not in exported()
    assert exported(all=True).count("PRIVATE") == 2


def test_a_draft_that_was_turned_down_stays_out(app, user, bring, write, exported):
    draft = {"id": "guess", "summary": "A PRIVATE guess", "status": "draft"}
    bring(write("notes.jsonl", [draft, {"id": "old", "summary": "Once true"}]))
    for card in ("guess", "old"):
        editing.forget(app.call(user), card, purge=False)
    assert "Once true" in exported()
    assert "PRIVATE" not in exported()


def test_paths_and_evidence_of_this_machine_need_all(bring, write, exported):
    fix = {"failed": "make TRAIL", "signature": "b", "worked": "c", "accepted": True}
    bring(write("FOLDER/notes.jsonl", [{"summary": "Install first", "fix": fix}]))
    assert "Install first" in exported()
    assert not any(word in exported() for word in ("TRAIL", "FOLDER"))
    assert all(word in exported(all=True) for word in ("TRAIL", "FOLDER"))
