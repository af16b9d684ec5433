import pytest

from cuecard.reactions import api as reactions
from cuecard.schema.reactions import Ask
from cuecard.settings import SettingsFile
from tests.reactions.endpoint import Endpoint
from tests.support.cli_in_process import InProcess


@pytest.fixture(autouse=True)
def no_system_keyring(monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")


@pytest.fixture
def cuecard(project):
    return InProcess(project)


@pytest.fixture
def quiet(home):
    """Written before any manager starts, so that none loads the embedding model."""
    home.create()
    settings = SettingsFile(home.settings)
    settings.set("recall.model", "")
    settings.set("briefing.github", False)
    return settings


@pytest.fixture
def endpoint():
    with Endpoint() as running:
        yield running


@pytest.fixture
def model(app, endpoint):
    """The endpoint, set as the model of `app`."""
    app.core.settings.set("reactions.base_url", endpoint.url)
    app.core.settings.set("reactions.model", "mock")
    return endpoint


@pytest.fixture
def ask(app, user):
    def run(artifact="Payment failed. Try again.", **fields):
        return reactions.ask(app.call(user), Ask(artifact=artifact, **fields))

    return run
