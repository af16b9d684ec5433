"""A session keeps the project that it began in, and a call meets the checkouts that it touches."""

import pytest

from cuecard.editing import api as editing
from cuecard.learnings import api as learnings
from cuecard.schema.cards import Learn
from cuecard.schema.projects import Pause
from cuecard.upkeep import projects
from tests.projects.test_identity import at, seen_in
from tests.support.program import files_holding
from tests.support.repositories import add_submodule, git, make_repository

__all__ = ["seen_in"]
GUARD = Learn(summary="Ask first", on_command=["kubectl delete"], on_file=["gen/**"], guard=True)
MISSING = "ModuleNotFoundError: No module named 'yaml'"


@pytest.fixture
def learn(app):
    return lambda folder, card=GUARD: learnings.learn(app.call(at(folder)), card)


@pytest.fixture
def pause(app):
    return lambda folder: projects.pause(app.call(at(folder)), Pause(paused=True))


@pytest.fixture(params=["submodule", "plain folder", "repository", "deleted folder"])
def elsewhere(request, project, tmp_path):
    if request.param == "submodule":
        return add_submodule(project, "vendor/lib")
    if request.param == "repository":
        return make_repository(tmp_path / "other")
    if request.param == "plain folder":
        (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.fixture
def workspace(tmp_path, learn):
    folder = tmp_path / "ws"
    api, _ = make_repository(folder / "api"), make_repository(folder / "web")
    git(api, "worktree", "add", "-q", ".worktrees/vouchers")
    git(api, "worktree", "add", "-q", "../api-hotfix")
    learn(api)
    learn(api, Learn(summary="Start the database first", on_command=["pytest"]))
    return folder


def stops(session, tool="Bash", **arguments):
    session.event("PreToolUse", tool_name=tool, tool_input=arguments)
    return session.reply.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"


def test_guards_notes_and_trail_go_with_a_session(project, elsewhere, learn, new_session, seen_in):
    learn(project)
    session = new_session()
    session.start()
    session.prompt("Make the checkout accept vouchers")
    session.write("voucher.py")
    session.cwd = str(elsewhere)
    assert stops(session, command="kubectl delete ns shop")
    session.prompt("remember: staging is wiped every Monday")
    assert "staging is wiped every Monday" in seen_in(project)
    restored = session.start("compact")
    for part in ("Ask first", "accept vouchers", "voucher.py"):
        assert part in restored


@pytest.mark.parametrize("paused_first", [True, False])
def test_a_pause_goes_with_a_session(home, project, elsewhere, pause, new_session, paused_first):
    session = new_session()
    for step in [lambda: pause(project), session.start][:: 1 if paused_first else -1]:
        step()
    session.cwd = str(elsewhere)
    assert session.prompt("remember: the zebrafact") == session.start("compact") == ""
    assert files_holding(home, "zebrafact") == []


def test_a_submodule_has_its_superprojects_cards_and_pause(app, project, learn, pause, new_session):
    library = add_submodule(project, "vendor/lib")
    learn(project)
    session = new_session(cwd=library)
    assert "Ask first" in session.start()
    assert stops(session, command="kubectl delete ns shop")
    pause(project)
    assert new_session(cwd=library).start() == ""
    assert app.call(at(library)).is_paused
    assert projects.show_project(app.call(at(library))).paused


def test_a_session_resumed_in_another_checkout_begins_there(project, tmp_path, learn, new_session):
    learn(project)
    session = new_session()
    session.start()
    session.cwd = str(make_repository(tmp_path / "other"))
    session.start("resume")
    assert not stops(session, command="kubectl delete ns shop")


def test_a_new_session_with_a_known_id_begins_where_it_is(project, tmp_path, learn, new_session):
    learn(project)
    (tmp_path / "notes").mkdir()
    assert "Ask first" in new_session(id="same").start()
    assert "Ask first" not in new_session(cwd=tmp_path / "notes", id="same").start()


@pytest.mark.parametrize(
    ("start", "checkout", "is_guarded"),
    [
        ("", "api", True),
        ("web", "api", True),
        ("api", "api/.worktrees/vouchers", True),
        ("api", "api-hotfix", True),
        ("api", "web", False),
        ("", "web", False),
    ],
)
def test_a_file_is_guarded_in_its_own_checkout(workspace, new_session, start, checkout, is_guarded):
    session, file = new_session(cwd=workspace / start), workspace / checkout / "gen/client.py"
    session.start()
    assert stops(session, "Write", file_path=str(file), content="x") == is_guarded
    assert stops(session, command=f"echo x > {file}") == is_guarded


def test_a_command_is_matched_only_where_it_runs(workspace, new_session):
    session = new_session(cwd=workspace)
    assert "database" not in session.start()
    assert session.before("cd web && pytest && cat ../api/README.md") == ""
    assert "Start the database first" in session.before("cd api && pytest")


def test_a_fix_belongs_to_the_checkout_in_which_it_ran(app, workspace, new_session):
    session = new_session(cwd=workspace)
    session.start()
    session.shell("cd web && pytest", MISSING, 1)
    session.shell("cd web && pip install pyyaml")
    session.shell("cd web && pytest", "3 passed")
    for folder, count in (("web", 1), ("", 0), ("api", 0)):
        cards = editing.list_cards(app.call(at(workspace / folder)), status="all").cards
        assert sum(bool(card.fix) for card in cards) == count


def test_a_call_into_a_paused_project_is_only_guarded(home, workspace, pause, new_session):
    pause(workspace / "web")
    session = new_session(cwd=workspace / "api")
    session.start()
    assert session.shell("cd ../web && pytest zebrafact", MISSING, 1) == ""
    assert stops(session, command="cd ../web && kubectl delete ns zebrafact")
    assert files_holding(home, "zebrafact") == []


def test_a_paused_projects_cards_stay_out_of_a_visit(workspace, pause, new_session):
    pause(workspace / "api")
    session = new_session(cwd=workspace / "web")
    session.start()
    session.cwd = str(workspace / "api")
    assert not stops(session, command="kubectl delete ns shop")
    assert "Ask first" not in session.start("compact")


def test_a_likely_project_is_named_once(project, tmp_path, learn, new_session):
    learn(project)
    git(tmp_path, "clone", "-q", project, "second")
    git(tmp_path / "second", "remote", "set-url", "origin", "https://example.org/me/product")
    for is_named in (True, False):
        session = new_session(cwd=tmp_path / "second")
        assert "Ask first" not in session.start()
        assert ("cuecard project link" in session.reply.get("systemMessage", "")) == is_named
