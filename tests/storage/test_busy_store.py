"""Hooks while a long transaction, such as an import's, holds the store."""

import threading
import time

import pytest

from cuecard.learnings import api as learnings
from cuecard.roles.api import add_knowledge
from cuecard.schema.cards import Learn, project_shelf, role_shelf
from cuecard.schema.knowledge import NewKnowledge
from tests.support.repositories import git, make_repository
from tests.support.sessions import FakeSession, in_process
from tests.support.transactions import open_transaction


@pytest.fixture
def hurried(app, project):
    """Makes a session whose every hook has a deadline, as the stub's have."""

    def hurried(cwd=project, seconds=20):
        def send(host, payload):
            return in_process(app, time.monotonic() + seconds)(host, payload)

        return FakeSession(send, cwd)

    return hurried


@pytest.fixture
def learn(app, user):
    def learn(summary, **fields):
        return learnings.learn(app.call(user), Learn(summary=summary, **fields))

    return learn


@pytest.fixture
def add_to_role(app, user):
    def add(role, keyword, **fields):
        texts = {"title": f"Notes on {keyword}", "focus": keyword, "content": "Text"}
        request = NewKnowledge(keywords=[keyword], **texts, **fields)
        return add_knowledge(app.call(user), role, request)

    return add


def stored(app, shelf):
    """The shelf's cards, once a later write has waited for the deferred ones."""
    with app.core.store.write():
        return list(app.core.cards.each(shelf))


def shelf_of(app, folder):
    return project_shelf(app.core.projects.locate(str(folder)).project)


def is_denied(session, command):
    session.before(command)
    return session.reply.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"


def test_a_transaction_finds_a_project_while_a_new_one_waits_to_be_stored(
    app, tmp_path, monkeypatch
):
    """The second thread is made to wait for the writer before the first asks for its project."""
    folders = [str(make_repository(tmp_path / name)) for name in ("edited", "new")]
    found, waits, write = {}, threading.Event(), app.core.store.write

    def locate(folder):
        found[folder] = app.core.projects.locate(folder).project

    newcomer = threading.Thread(target=locate, args=(folders[1],), daemon=True)

    def announced_write(**options):
        if threading.current_thread() is newcomer:
            waits.set()
        return write(**options)

    def edit():
        with app.core.store.write():
            newcomer.start()
            assert waits.wait(30)
            locate(folders[0])
        newcomer.join()

    monkeypatch.setattr(app.core.store, "write", announced_write)
    editor = threading.Thread(target=edit, daemon=True)
    editor.start()
    editor.join(30)
    if editor.is_alive():
        monkeypatch.setattr(app.core.store, "close", lambda: None)
        pytest.fail("The two threads wait for each other.")
    assert sorted(found.values()) == sorted(app.core.projects.ids())
    assert len(found) == 2


def test_a_first_hook_in_a_new_project_is_briefed_and_guarded(app, learn, tmp_path, hurried):
    learn("Answer briefly", scope="user")
    learn("Never force a push", scope="user", on_command=["git push --force"], guard=True)
    new = make_repository(tmp_path / "new")
    session = hurried(new)
    with open_transaction(app.core.store):
        assert "Answer briefly" in session.start()
        assert is_denied(session, "git push --force")
    with app.core.store.write():
        assert app.core.projects.describe(app.core.sessions.get(session.id).project).places == [
            str(new)
        ]


def test_a_new_clone_gets_its_projects_guard(app, learn, project, tmp_path, hurried):
    clone = make_repository(tmp_path / "clone")
    for folder in (project, clone):
        git(folder, "remote", "add", "origin", "https://example.org/shop.git")
    learn("Never force a push", on_command=["git push --force"], guard=True)
    with open_transaction(app.core.store):
        assert is_denied(hurried(clone), "git push --force")


def test_two_new_clones_become_one_project(app, tmp_path, hurried):
    clones = [make_repository(tmp_path / name) for name in ("one", "two")]
    with open_transaction(app.core.store):
        for clone in clones:
            git(clone, "remote", "add", "origin", "https://example.org/shop.git")
            hurried(clone).start()
    assert shelf_of(app, clones[1]) == shelf_of(app, clones[0])
    assert len(app.core.projects.ids()) == 1


def test_a_note_is_either_saved_or_said_not_to_be(app, project, hurried):
    session = hurried(seconds=2)
    with open_transaction(app.core.store):
        session.prompt("remember: deploys need the VPN")
        assert "not saved. The store is busy" in session.reply["systemMessage"]
    assert stored(app, shelf_of(app, project)) == []
    session.prompt("remember: deploys need the VPN")
    [card] = stored(app, shelf_of(app, project))
    assert f"saved your rule [{card.id}]" in session.reply["systemMessage"]


@pytest.fixture
def reviewer(app, tmp_path):
    """The folder of a role that is kept by hand."""
    folder = tmp_path / "roles" / "Reviewer"
    (folder / "skills").mkdir(parents=True)
    (folder / "persona.md").write_text("You review code with care.")
    app.core.settings.set("roles.dir", str(folder.parent))
    return folder


def test_a_marker_that_cannot_be_stored_says_so(app, reviewer, hurried):
    session = hurried(seconds=2)
    with open_transaction(app.core.store):
        session.prompt("[cue:use Reviewer]")
        assert "changed nothing. The store is busy" in session.reply["systemMessage"]
    assert "with care" not in session.prompt("Review the cart")


def test_a_role_is_served_and_its_writes_follow(app, clock, reviewer, add_to_role, hurried):
    session = hurried()
    memory = add_to_role("Reviewer", "refunds")
    idle = add_to_role("Reviewer", "vouchers")
    plan = add_to_role("Reviewer", "launch", kind="plan", plan={"status": "done"})
    session.prompt("[cue:use Reviewer]")
    clock.advance(days=4)
    (reviewer / "persona.md").write_text("You review code for speed.")
    (reviewer / "skills" / "diffs.md").write_text("# Reading diffs\nStart with the tests.")
    with open_transaction(app.core.store):
        assert "for speed" in session.start("compact")
        assert memory.id in session.prompt("How do refunds work?")
    cards = {card.id: card for card in stored(app, role_shelf("Reviewer"))}
    assert cards[memory.id].recalled_at is not None
    assert cards[plan.id].status == "archived"
    assert "Reading diffs" in [card.summary for card in cards.values()]
    assert idle.id in app.core.store.value("SELECT body FROM consolidations")
