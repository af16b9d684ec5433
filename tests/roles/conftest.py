import pytest

from cuecard.roles import api
from cuecard.schema.knowledge import NewKnowledge
from cuecard.schema.roles import Bind


@pytest.fixture
def roles(app):
    app.roles.registry.put("Reviewer", "You review code with care.")
    app.roles.registry.put("Writer", "You write plain prose.")


@pytest.fixture
def add(app, user, roles):
    """Adds a card that its one keyword calls up. A long one is too long to deliver whole."""

    def add(keyword, *, role="Reviewer", caller=user, long=False, **fields):
        content = f"Body-of-{len(keyword)}. " + "Filler text goes on. " * 60 * long
        given = {"title": f"Notes on {keyword}", "focus": "one subject", "keywords": [keyword]}
        return api.add_knowledge(
            app.call(caller), role, NewKnowledge(**given | {"content": content} | fields)
        )

    return add


@pytest.fixture
def bound(app, user, roles, new_session):
    """Makes a session that is bound to a role and has had its persona."""

    def bound(role="Reviewer", host="claude", **options):
        session = new_session(host, **options)
        api.bind(app.call(user), Bind(session=session.id, role=role))
        assert f"## Role: {role}" in session.prompt("Hello")
        return session

    return bound
