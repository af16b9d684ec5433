import pytest

from cuecard.learnings.api import learn as learn_operation
from cuecard.schema.cards import Learn


@pytest.fixture
def session(new_session):
    session = new_session()
    session.start()
    return session


@pytest.fixture
def learn(app):
    def save(caller, summary, **fields):
        return learn_operation(app.call(caller), Learn(summary=summary, **fields))

    return save


@pytest.fixture
def card(app):
    return lambda learned: app.core.cards.get(getattr(learned, "id", learned))


@pytest.fixture
def notice(session):
    """What the user is shown at the session's next hook."""

    def next_hook():
        session.after("true")
        return session.reply.get("systemMessage", "")

    return next_hook
