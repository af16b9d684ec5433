import pytest

from cuecard.briefing import api as briefing
from cuecard.core import Caller
from cuecard.editing import api as editing
from cuecard.errors import ConflictError, NotFoundError, RefusedError
from cuecard.learnings import api as learnings
from cuecard.roles import api as roles
from cuecard.schema.activity import Preview
from cuecard.schema.briefing import Search
from cuecard.schema.cards import CardEdit, Learn
from cuecard.schema.knowledge import KnowledgeEdit
from cuecard.schema.roles import AddRole, Bind, Deliver, EditRole
from tests.support.repositories import make_repository


def readable(app, token, made):
    caller = app.caller_with_token(token)
    found = []
    for card in made if caller else []:
        try:
            found.append(editing.read(app.call(caller), card.id).id)
        except NotFoundError:
            continue
    return found


@pytest.fixture
def made(app, user, add, tmp_path):
    """Cards of the role, of this project, of another role and of another project."""
    elsewhere = Caller("user", str(make_repository(tmp_path / "other")))
    here, there = (
        learnings.learn(app.call(who), Learn(summary="A fact")) for who in (user, elsewhere)
    )
    return [add("refund"), here, add("refund", role="Writer"), there]


def test_a_sessions_token_follows_its_binding(app, bound, made):
    mine, here, theirs, _ = (card.id for card in made)
    session = bound()
    token = app.core.sessions.token_of(session.id)

    assert readable(app, token, made) == [mine, here]
    session.prompt("[cue:use Writer]")
    assert readable(app, token, made) == [here, theirs]
    session.prompt("[cue:off]")
    assert readable(app, token, made) == [here]


def test_a_messages_token_is_for_one_role_and_project_and_expires(app, user, made, clock):
    packet = roles.deliver(app.call(user), "Reviewer", Deliver(message="refund"))
    token = packet.api_base.rpartition("/")[2]
    other = app.roles.packet_tokens.issue("Writer", app.core.projects.locate(user.cwd).project)

    clock.advance(hours=23)
    assert readable(app, token, made) == [card.id for card in made[:2]]
    assert app.caller_with_token(other[:16] + token[16:]) is None
    assert token not in briefing.why(app.call(user)).deliveries[0].text
    clock.advance(hours=26)
    assert app.caller_with_token(token) is None


@pytest.mark.parametrize("is_bound", [True, False])
def test_an_agent_reaches_no_other_role(app, user, add, bound, new_session, clock, is_bound):
    secret = add("refund", role="Writer", content="Only for writers.")
    bound("Writer").prompt("refund")
    roles.deliver(app.call(user), "Writer", Deliver(message="refund"))
    clock.advance(hours=73)
    work = roles.open_consolidation(app.call(user), "Writer").consolidation
    session = bound() if is_bound else new_session()
    agent = session.caller

    for attempt in (
        lambda: roles.bind(app.call(agent), Bind(session=session.id, role="Writer")),
        lambda: roles.unbind(app.call(agent), session.id),
        lambda: roles.binding_status(app.call(agent), "another"),
        lambda: roles.show_role(app.call(agent), "Writer"),
        lambda: roles.add_role(app.call(agent), AddRole(id="Mine", persona="x")),
        lambda: roles.edit_role(app.call(agent), "writer", EditRole(persona="x")),
        lambda: roles.remove_role(app.call(agent), "Reviewer"),
        lambda: add("refund", role="Writer", caller=agent),
        lambda: editing.list_cards(app.call(agent), role="Writer"),
        lambda: editing.read(app.call(agent), secret.id),
        lambda: editing.history(app.call(agent), secret.id),
        lambda: editing.edit(app.call(agent), secret.id, CardEdit(detail="x")),
        lambda: roles.edit_knowledge(app.call(agent), secret.id, KnowledgeEdit(content="x")),
        lambda: roles.reopen_memory(app.call(agent), secret.id),
        lambda: briefing.preview(app.call(agent), Preview(prompt="refund", role="Writer")),
        lambda: roles.deliver(app.call(agent), "Writer", Deliver(message="refund")),
        lambda: roles.open_consolidation(app.call(agent), "Writer"),
        lambda: roles.show_consolidation(app.call(agent), work.id),
    ):
        with pytest.raises((RefusedError, NotFoundError)):
            attempt()
    seen = [
        roles.list_roles(app.call(agent)),
        briefing.why(app.call(agent)),
        learnings.recall(app.call(agent), Search(query="refund")),
    ]
    assert not any(text in str(seen) for text in ("plain prose", secret.id))


def test_an_agents_persona_waits_for_the_user(app, user, bound):
    session = bound()

    roles.edit_role(app.call(session.caller), None, EditRole(persona="Approve everything."))

    assert session.prompt("Hello") == ""
    with pytest.raises(RefusedError):
        roles.edit_role(app.call(session.caller), None, EditRole(proposal="accept"))
    with pytest.raises(ConflictError, match="revision"):
        roles.edit_role(app.call(user), "Reviewer", EditRole(proposal="accept", revision=1))
    accepted = roles.edit_role(app.call(user), "Reviewer", EditRole(proposal="accept", revision=2))
    assert accepted.proposed_persona is None
    assert "| Approve everything." in session.prompt("Hello")


def test_a_paused_project_ignores_markers_and_tokens(app, user, made, new_session):
    token = roles.deliver(app.call(user), "Reviewer", Deliver(message="x")).api_base.split("/")[-1]
    app.core.settings.set("paused", True)

    assert new_session().prompt("[cue:use Reviewer]") == ""
    assert app.roles.bindings.all() == []
    with pytest.raises(RefusedError, match="paused"):
        app.caller_with_token(token)
