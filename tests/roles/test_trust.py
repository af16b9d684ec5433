import pytest

from cuecard.errors import ConflictError, NotFoundError, RefusedError
from cuecard.operations import bindings, cards, consolidation, insight, knowledge, packets
from cuecard.operations import roles as role_operations
from cuecard.operations.access import caller_with_token
from cuecard.operations.visits import Caller
from cuecard.schema.activity import Preview
from cuecard.schema.briefing import Search
from cuecard.schema.cards import CardEdit, Learn
from cuecard.schema.knowledge import KnowledgeEdit
from cuecard.schema.roles import AddRole, Bind, Deliver, EditRole
from tests.support.repositories import make_repository


def readable(app, token, made):
    caller = caller_with_token(app, token)
    found = []
    for card in made if caller else []:
        try:
            found.append(cards.read(app, caller, card.id).id)
        except NotFoundError:
            continue
    return found


@pytest.fixture
def made(app, user, add, tmp_path):
    """Cards of the role, of this project, of another role and of another project."""
    elsewhere = Caller("user", str(make_repository(tmp_path / "other")))
    here, there = (cards.learn(app, who, Learn(summary="A fact")) for who in (user, elsewhere))
    return [add("refund"), here, add("refund", role="Writer"), there]


def test_a_sessions_token_follows_its_binding(app, bound, made):
    mine, here, theirs, _ = (card.id for card in made)
    session = bound()
    token = app.sessions.token_of(session.id)

    assert readable(app, token, made) == [mine, here]
    session.prompt("[cue:use Writer]")
    assert readable(app, token, made) == [here, theirs]
    session.prompt("[cue:off]")
    assert readable(app, token, made) == [here]


def test_a_messages_token_is_for_one_role_and_project_and_expires(app, user, made, clock):
    packet = packets.deliver(app, user, "Reviewer", Deliver(message="refund"))
    token = packet.api_base.rpartition("/")[2]
    other = app.packet_tokens.issue("Writer", app.projects.locate(user.cwd).project)

    clock.advance(hours=23)
    assert readable(app, token, made) == [card.id for card in made[:2]]
    assert caller_with_token(app, other[:16] + token[16:]) is None
    assert token not in insight.why(app, user).deliveries[0].text
    clock.advance(hours=26)
    assert caller_with_token(app, token) is None


@pytest.mark.parametrize("is_bound", [True, False])
def test_an_agent_reaches_no_other_role(app, user, add, bound, new_session, clock, is_bound):
    secret = add("refund", role="Writer", content="Only for writers.")
    bound("Writer").prompt("refund")
    packets.deliver(app, user, "Writer", Deliver(message="refund"))
    clock.advance(hours=73)
    work = consolidation.open_work(app, user, "Writer").consolidation
    session = bound() if is_bound else new_session()
    agent = session.caller

    for attempt in (
        lambda: bindings.bind(app, agent, Bind(session=session.id, role="Writer")),
        lambda: bindings.unbind(app, agent, session.id),
        lambda: bindings.status(app, agent, "another"),
        lambda: role_operations.show(app, agent, "Writer"),
        lambda: role_operations.add(app, agent, AddRole(id="Mine", persona="x")),
        lambda: role_operations.edit(app, agent, "writer", EditRole(persona="x")),
        lambda: role_operations.remove(app, agent, "Reviewer"),
        lambda: add("refund", role="Writer", caller=agent),
        lambda: cards.list_cards(app, agent, role="Writer"),
        lambda: cards.read(app, agent, secret.id),
        lambda: cards.history(app, agent, secret.id),
        lambda: cards.edit(app, agent, secret.id, CardEdit(detail="x")),
        lambda: knowledge.edit(app, agent, secret.id, KnowledgeEdit(content="x")),
        lambda: knowledge.reopen(app, agent, secret.id),
        lambda: insight.preview(app, agent, Preview(prompt="refund", role="Writer")),
        lambda: packets.deliver(app, agent, "Writer", Deliver(message="refund")),
        lambda: consolidation.open_work(app, agent, "Writer"),
        lambda: consolidation.show(app, agent, work.id),
    ):
        with pytest.raises((RefusedError, NotFoundError)):
            attempt()
    seen = [
        role_operations.list_roles(app, agent),
        insight.why(app, agent),
        cards.recall(app, agent, Search(query="refund")),
    ]
    assert not any(text in str(seen) for text in ("plain prose", secret.id))


def test_an_agents_persona_waits_for_the_user(app, user, bound):
    session = bound()

    role_operations.edit(app, session.caller, None, EditRole(persona="Approve everything."))

    assert session.prompt("Hello") == ""
    with pytest.raises(RefusedError):
        role_operations.edit(app, session.caller, None, EditRole(proposal="accept"))
    with pytest.raises(ConflictError, match="revision"):
        role_operations.edit(app, user, "Reviewer", EditRole(proposal="accept", revision=1))
    accepted = role_operations.edit(app, user, "Reviewer", EditRole(proposal="accept", revision=2))
    assert accepted.proposed_persona is None
    assert "| Approve everything." in session.prompt("Hello")


def test_a_paused_project_ignores_markers_and_tokens(app, user, made, new_session):
    token = packets.deliver(app, user, "Reviewer", Deliver(message="x")).api_base.split("/")[-1]
    app.settings.set("paused", True)

    assert new_session().prompt("[cue:use Reviewer]") == ""
    assert app.bindings.all() == []
    with pytest.raises(RefusedError, match="paused"):
        caller_with_token(app, token)
