import pytest

from cuecard.learnings.api import learn as learn_operation
from cuecard.manager.mcp.commands import COMMAND, Command
from cuecard.schema.cards import Learn


@pytest.fixture
def session(new_session):
    session = new_session()
    session.start()
    return session


@pytest.fixture
def command(app, session):
    """Call the tool as the session's agent."""

    def call(name, about="", caller=session.caller):
        return COMMAND.run(app.call(caller), Command(name=name, about=about))

    return call


@pytest.fixture
def learn(app, session):
    def save(summary, caller=session.caller, **fields):
        return learn_operation(app.call(caller), Learn(summary=summary, **fields)).id

    return save


@pytest.fixture
def card(app):
    return app.core.cards.get


@pytest.fixture
def notice(session):
    """What the user is shown at the session's next hook."""

    def next_hook():
        session.after("true")
        return session.reply.get("systemMessage", "")

    return next_hook
