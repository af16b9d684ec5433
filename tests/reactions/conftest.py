import pytest

from cuecard.operations import reactions
from cuecard.schema.reactions import Ask
from tests.reactions.endpoint import Endpoint


@pytest.fixture(autouse=True)
def no_system_keyring(monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")


@pytest.fixture
def endpoint():
    with Endpoint() as running:
        yield running


@pytest.fixture
def model(app, endpoint):
    """The endpoint, set as the model of `app`."""
    app.settings.set("reactions.base_url", endpoint.url)
    app.settings.set("reactions.model", "mock")
    return endpoint


@pytest.fixture
def ask(app, user):
    def run(artifact="Payment failed. Try again.", **fields):
        return reactions.ask(app, user, Ask(artifact=artifact, **fields))

    return run
