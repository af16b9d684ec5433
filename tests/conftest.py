import os
from pathlib import Path

import pytest

from cuecard import Client
from cuecard.app import App
from cuecard.core import Caller
from cuecard.edge import lifecycle
from cuecard.edge.home import Home
from tests.support.program import Program
from tests.support.repositories import make_repository
from tests.support.sessions import FakeSession, in_process
from tests.support.waiting import ManualClock

_MODEL_CACHE = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")
_FOREIGN = (
    *("CUECARD_", "XDG_", "GIT_DIR", "GIT_WORK", "GIT_INDEX", "GH_", "GITHUB_TOKEN", "DBUS_"),
    *("CLAUDE", "CODEX", "GEMINI", "COPILOT", "CURSOR", "OPENCODE", "ANTHROPIC", "OPENAI"),
)
_USER_FOLDERS = {
    "HOME": "",
    "USERPROFILE": "",
    "APPDATA": "AppData/Roaming",
    "LOCALAPPDATA": "AppData/Local",
}


@pytest.fixture(autouse=True)
def user_home(tmp_path_factory, monkeypatch):
    """Every test runs in a throw-away HOME, and the manager that it started is stopped."""
    folder = tmp_path_factory.mktemp("user")
    for name in [name for name in os.environ if name.startswith(_FOREIGN)]:
        monkeypatch.delenv(name)
    for name, path in _USER_FOLDERS.items():
        monkeypatch.setenv(name, str(folder / path))
    monkeypatch.setenv("HF_HOME", _MODEL_CACHE)
    home = Home()
    yield folder
    lifecycle.stop(home, grace_s=3)


@pytest.fixture
def home(user_home):
    """Cuecard's own folder, at its default place in `user_home`."""
    return Home()


@pytest.fixture
def project(tmp_path):
    return make_repository(tmp_path / "shop")


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def app(home, clock):
    """The manager's insides in this process. Call `app.start()` for the background work."""
    app = App(home, clock)
    app.core.url = "http://127.0.0.1:1"
    app.core.settings.set("briefing.github", False)
    yield app
    app.close()


@pytest.fixture
def user(project):
    return Caller("user", str(project))


@pytest.fixture
def new_session(app, project):
    def make(host="claude", cwd=project, id=None):
        return FakeSession(in_process(app), cwd, host, id)

    return make


@pytest.fixture
def client(project):
    """Talks to a real manager, which starts on the first call."""
    return Client(project)


@pytest.fixture
def cuecard(project):
    return Program(project)
