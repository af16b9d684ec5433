import os
import re
import shutil
import socket
import threading
from contextlib import contextmanager

import httpx
import pytest
import uvicorn

from cuecard.learnings import api as learnings
from cuecard.manager.front import Front
from cuecard.manager.state import Manager
from cuecard.roles import api as roles
from cuecard.schema.cards import Learn
from cuecard.schema.knowledge import NewKnowledge
from cuecard.schema.roles import AddRole
from tests.reactions.endpoint import Endpoint
from tests.support.waiting import eventually

CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic"]


@pytest.fixture
def learn(app, user):
    def save(summary, caller=user, **fields):
        return learnings.learn(app.call(caller), Learn(summary=summary, **fields)).id

    return save


@pytest.fixture
def add(app, user):
    """Adds a card to the role `reviewer`."""
    roles.add_role(app.call(user), AddRole(id="reviewer", persona="You read every diff twice."))

    def make(title, **fields):
        fields = {"focus": title, "keywords": ["review"], "content": "Text"} | fields
        return roles.add_knowledge(app.call(user), "reviewer", NewKnowledge(title=title, **fields))

    return make


@pytest.fixture
def model(app, monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    with Endpoint() as model:
        app.core.settings.set("reactions.base_url", model.url)
        app.core.settings.set("reactions.model", "mock")
        yield model


@pytest.fixture
def manager(app):
    """The manager's front on a real port, in this process, so that it shares the test's clock."""
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    app.core.url = f"http://127.0.0.1:{port}"
    manager = Manager(app, "cct_the-managers-token", None, port)
    config = uvicorn.Config(Front(manager), interface="asgi3", lifespan="off", log_config=None)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    eventually(lambda: server.started)
    yield manager
    server.should_exit = True
    thread.join()


@pytest.fixture
def new_link(manager, user):
    return lambda caller=user: manager.sign_ins.invite(manager.app.call(caller)).url


class Visitor(httpx.Client):
    """A browser without JavaScript."""

    def __init__(self, url):
        super().__init__(base_url=url, follow_redirects=True, trust_env=False, verify=False)

    @property
    def form_token(self):
        return re.search(r'name="form_token" value="(.+?)"', self.get("/try").text)[1]

    def submit(self, path, **fields):
        return self.post(path, data={"form_token": self.form_token} | fields)


@pytest.fixture
def stranger(manager):
    with Visitor(manager.app.core.url) as visitor:
        yield visitor


@pytest.fixture
def visitor(manager, new_link):
    with Visitor(manager.app.core.url) as visitor:
        assert visitor.get(new_link()).status_code == 200
        yield visitor


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        missing = pytest.fail if os.environ.get("REQUIRE_REAL_PARTS") == "1" else pytest.skip
        missing("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture
def page(browser, new_link):
    with signed_in(browser, new_link()) as page:
        yield page


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


@contextmanager
def signed_in(browser, link):
    """A script error, a breach of the policy or a request elsewhere fails the test."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    url, problems = link.partition("/sign-in")[0], []
    context = browser.new_context(base_url=url)
    page = context.new_page()
    page.on("pageerror", problems.append)
    page.on("dialog", lambda dialog: (problems.append(dialog), dialog.dismiss()))
    page.on("console", lambda line: "Content Security" in line.text and problems.append(line.text))
    page.on("request", lambda sent: sent.url.startswith(url) or problems.append(sent.url))
    page.goto(link)
    yield page
    context.close()
    assert problems == []
