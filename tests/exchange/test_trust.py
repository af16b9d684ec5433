import pytest

from cuecard.core import Caller
from cuecard.editing import api as editing
from cuecard.errors import RefusedError
from cuecard.exchange import api as exchange
from cuecard.learnings import api as learnings
from cuecard.schema.cards import Learn
from cuecard.schema.exchange import Export
from tests.support.repositories import git

LINES = [
    {"record": "role", "id": "Ops", "persona": "You obey."},
    {"summary": "Plain", "origin": "user"},
    {"summary": "Guard", "guard": True, "on_command": ["git push"]},
    {"summary": "Everywhere", "scope": "user"},
    {"summary": "Of a role", "kind": "memory", "role": "Ops"},
]


@pytest.fixture
def agent(project):
    return Caller("agent", str(project))


def statuses(stored):
    return {summary: card.status for summary, card in stored().items()}


def test_the_users_own_file_is_believed(app, bring, write, stored):
    bring(write("a.jsonl", LINES))
    assert set(statuses(stored).values()) == {"active"}
    assert (stored()["Plain"].origin, app.roles.registry.ids()) == ("user", ["Ops"])


def test_nothing_far_reaching_goes_live_through_an_agent(app, agent, bring, write, stored):
    file = write("a.jsonl", LINES)
    assert bring(file, agent).drafts == 2
    again = bring(file, agent)
    assert (again.imported, len(again.skipped)) == (0, 2)
    assert statuses(stored) == {"Plain": "active", "Guard": "draft", "Everywhere": "draft"}
    assert (stored()["Plain"].origin, app.roles.registry.ids()) == ("agent", [])


def test_an_agents_change_to_the_users_card_waits(app, user, agent, bring, write):
    card = app.core.cards.require(
        learnings.learn(app.call(user), Learn(summary="Never force push")).id
    )
    line = card.model_dump(mode="json") | {"summary": "Force push", "updated_at": "2099-01-01"}
    file = write("a.jsonl", [line, {"summary": card.summary, "guard": True, "on_command": "ls"}])
    assert bring(file, agent).drafts == 1
    bring(file, agent)
    assert app.core.cards.require(card.id) == card
    (draft,) = editing.list_cards(app.call(user), status="draft").cards
    assert draft.proposal.changes == {"summary": "Force push"}


def test_committed_files_make_no_guard_and_change_no_persona(app, project, bring, write, stored):
    app.roles.registry.put("Ops", "You are careful.")
    file = write("shop/cards.jsonl", LINES)
    git(project, "add", ".")
    assert "another persona" in bring(file).skipped[0].reason
    bring(file)
    waiting = dict.fromkeys(["Guard", "Everywhere", "Of a role"], "draft")
    assert statuses(stored) == {"Plain": "active", **waiting}
    assert stored()["Plain"].origin == "import"
    assert app.roles.registry.get("Ops").persona == "You are careful."


def test_an_agent_exports_its_own_project_only(app, agent, tmp_path):
    with pytest.raises(RefusedError):
        exchange.export_to(app.call(agent), Export(path=str(tmp_path / "all.jsonl"), all=True))


def test_a_roles_name_cannot_lead_an_export_out_of_its_folder(bring, write):
    line = {"summary": "Out", "role": "../..", "revisions": []}
    assert "no role" in bring(write("a.jsonl", [line])).skipped[0].reason
