import os
import shutil

import pytest

from cuecard.editing import api as editing
from cuecard.errors import ConflictError, InvalidError
from cuecard.roles import api as roles
from cuecard.roles.skill_text import parse_skill
from cuecard.schema.cards import CardEdit
from cuecard.schema.roles import EditRole
from cuecard.upkeep import api as upkeep

SKILL = "---\ntitle: Handling refunds\nsummary: Check first.\nkeywords: refund, chargeback\n---\n"


@pytest.fixture
def folder(app, tmp_path):
    folder = tmp_path / "roles" / "Support"
    (folder / "skills").mkdir(parents=True)
    (folder / "persona.md").write_text("You help customers.")
    (folder / "skills" / "refunds.md").write_text(SKILL + "Look up the order.")
    (folder / "skills" / "README.md").write_text("Not a skill.")
    (tmp_path / "roles" / "NoPersona").mkdir()
    app.core.settings.set("roles.dir", str(folder.parent))
    return folder


def test_changes_by_hand_apply_on_the_next_cue(app, folder, new_session):
    session = new_session()
    text = session.prompt("[cue:use Support] a chargeback")
    assert "| You help customers." in text
    assert "| Look up the order." in text
    assert app.roles.registry.ids() == ["Support"]

    (folder / "persona.md").write_text("You calm customers.")
    assert "| You calm customers." in session.before("ls")
    (folder / "skills" / "refunds.md").write_text(SKILL + "Ask for the receipt.")
    assert "| Ask for the receipt." in session.before("echo refund")
    (folder / "skills" / "refunds.md").unlink()
    assert session.prompt("refund") == ""
    shutil.rmtree(folder)
    assert "Drop the earlier persona" in session.before("ls")
    assert "no longer exists" in session.prompt("[cue:status]")


def test_what_is_kept_by_hand_is_changed_only_by_hand(app, user, folder):
    [skill] = editing.list_cards(app.call(user), role="Support").cards

    for attempt in (
        lambda: editing.edit(app.call(user), skill.id, CardEdit(detail="x")),
        lambda: editing.forget(app.call(user), skill.id, purge=True),
        lambda: roles.edit_role(app.call(user), "Support", EditRole(persona="x")),
        lambda: roles.remove_role(app.call(user), "Support"),
    ):
        with pytest.raises(ConflictError, match="kept by hand"):
            attempt()
    (folder / "skills" / "refunds.md").write_text(SKILL + "Newer.")
    assert editing.read(app.call(user), skill.id).detail == "Newer."


def test_a_refused_request_does_not_lose_the_skills_that_it_first_saw(app, user, folder):
    with pytest.raises(ConflictError):
        roles.edit_role(app.call(user), "Support", EditRole(persona="x"))

    assert editing.list_cards(app.call(user), role="Support").total == 1


def test_a_bad_file_is_reported_and_costs_only_itself(app, user, folder, new_session):
    app.roles.registry.get("Support")
    (folder / "skills" / "refunds.md").write_bytes("café".encode("cp1252"))
    (folder / "skills" / "wide.md").write_bytes("# Wide\r\nText\r\n".encode("utf-16"))
    (folder / "persona.md").write_text("x" * 64_001)
    os.mkfifo(folder / "skills" / "pipe.md")

    text = new_session().prompt("[cue:use Support] refund, wide")

    assert "cannot be read" in text
    assert "| Look up the order." in text
    assert "| Wide" in text
    [finding] = [check for check in upkeep.diagnose(app.call(user)).checks if check.name == "roles"]
    assert "refunds.md is not valid UTF-8" in finding.detail


def test_secrets_in_files_are_masked(app, folder, new_session):
    key = "sk-ant-" + "a1B2c3D4" * 5
    (folder / "persona.md").write_text(f"Use {key}")
    (folder / "skills" / "refunds.md").write_text(f"{SKILL}Use {key}")

    text = new_session().prompt("[cue:use Support] refund")

    assert text.count("| Use ") == 2
    assert key not in text


def test_the_folder_must_be_absolute(app):
    with pytest.raises(InvalidError, match="absolute"):
        app.core.settings.set("roles.dir", "roles")


@pytest.mark.parametrize(
    "header",
    [
        "title: Refunds\nkeywords: refund, gift card",
        'Title: "Refunds"\nkeywords: ["refund", "gift card"]',
        "name: Refunds\nkeywords:\n  - refund\n  - 'gift card'",
        "title : >\n  Refunds\n# note\nkeywords: refund，gift card,",
    ],
)
def test_a_skills_header_is_read_as_people_write_it(header):
    skill = parse_skill(f"---\n{header}\n---\nBody.", "file")

    assert (skill.title, skill.keywords) == ("Refunds", ["refund", "gift card"])
    assert skill.content == skill.focus == "Body."
