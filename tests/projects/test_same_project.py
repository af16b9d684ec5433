import shutil

import pytest

from cuecard.runs import api as runs
from cuecard.schema.projects import Link, Pause
from cuecard.schema.runs import StartRun
from cuecard.upkeep import projects
from tests.projects.test_identity import at, save, seen_in
from tests.support.program import files_holding
from tests.support.repositories import git, make_repository

__all__ = ["save", "seen_in"]
URL = "git@example.org:team/shop.git"


@pytest.fixture
def shop(project, save):
    git(project, "remote", "add", "origin", URL)
    save(project)
    return project


def clone(source, folder, **remotes):
    git(source.parent, "clone", "-q", source, folder)
    git(folder, "remote", "remove", "origin")
    for name, url in remotes.items():
        git(folder, "remote", "add", name, url)
    return folder


@pytest.mark.parametrize(
    "remotes",
    [
        {"upstream": URL},
        {"origin": "git@work-alias:team/shop.git"},
        {"origin": "https://example.org/me/shop", "upstream": URL},
    ],
)
def test_another_remote_finds_the_project(shop, tmp_path, seen_in, remotes):
    assert seen_in(clone(shop, tmp_path / "second", **remotes)) == ["a fact"]


def test_a_former_url_finds_the_project(shop, tmp_path, seen_in):
    git(shop, "remote", "set-url", "origin", "https://example.org/moved/store")
    assert seen_in(shop) == ["a fact"]
    assert seen_in(clone(shop, tmp_path / "second", origin=URL)) == ["a fact"]


@pytest.mark.parametrize("source", ["shop", "shop/.git", "feature"])
def test_a_local_clone_finds_the_project(shop, tmp_path, seen_in, source):
    git(shop, "worktree", "add", "-q", tmp_path / "feature")
    git(tmp_path, "clone", "-q", source, "second")
    assert seen_in(tmp_path / "second") == ["a fact"]


def test_a_second_child_of_a_template_is_only_likely(app, shop, tmp_path, seen_in):
    second = clone(shop, tmp_path / "second", origin=URL)
    git(shop, "remote", "set-url", "origin", "https://example.org/me/product")
    git(shop, "commit", "-q", "--allow-empty", "-m", "Make it ours")
    assert (seen_in(shop), seen_in(second)) == (["a fact"], [])
    likely = projects.show_project(app.call(at(second))).likely
    projects.link(app.call(at(second)), Link(target=likely))
    assert seen_in(second) == ["a fact"]


@pytest.mark.parametrize(
    "remotes",
    [
        {"origin": "https://elsewhere.org/team/shop"},
        {"origin": "https://example.org/team/blog", "vendored": URL},
    ],
)
def test_an_unrelated_repository_shares_nothing(shop, tmp_path, seen_in, remotes):
    other = make_repository(tmp_path / "other", "Unrelated")
    for name, url in remotes.items():
        git(other, "remote", "add", name, url)
    assert seen_in(other) == []


def test_repositories_copied_to_one_path_in_turn_find_their_own(tmp_path, save, seen_in):
    sources = {name: make_repository(tmp_path / name) for name in ("one", "two")}
    workspace = tmp_path / "workspace"
    for turn in range(3):
        for name, source in sources.items():
            shutil.copytree(source, workspace)
            assert seen_in(workspace) == ([name] if turn else [])
            save(workspace, name)
            shutil.rmtree(workspace)


@pytest.mark.parametrize("left", ["nothing", "an empty folder"])
def test_a_folder_that_is_away_keeps_its_project_and_pause(
    app, home, shop, tmp_path, seen_in, new_session, left
):
    projects.pause(app.call(at(shop)), Pause(paused=True))
    away = shop.rename(tmp_path / "away")
    if left != "nothing":
        shop.mkdir()
    for cwd in (shop, shop / "src"):
        new_session(cwd=cwd).prompt("remember: the zebrafact")
    shutil.rmtree(shop, ignore_errors=True)
    clone(away, shop, origin=URL)
    assert seen_in(shop) == ["a fact"]
    assert [p.paused for p in projects.list_projects(app.call(at(shop))).projects] == [True]
    assert files_holding(home, "zebrafact") == []


def test_a_fork_cloned_to_the_same_path_keeps_the_cards(shop, tmp_path, seen_in):
    away = shutil.copytree(shop, tmp_path / "away")
    shutil.rmtree(shop)
    assert seen_in(clone(away, shop, origin="https://example.org/me/fork")) == ["a fact"]


@pytest.mark.parametrize("exists", [True, False])
def test_a_folder_seen_before_its_clone_joins_the_project(shop, tmp_path, seen_in, exists):
    second = tmp_path / "second"
    if exists:
        second.mkdir()
    assert seen_in(second) == []
    assert seen_in(clone(shop, second, origin=URL)) == ["a fact"]
    assert seen_in(second) == ["a fact"]


@pytest.mark.parametrize("marker", [".hg", ".jj", ".svn"])
def test_other_version_control_marks_a_root(tmp_path, save, seen_in, marker):
    for folder in (marker, "src/deep"):
        (tmp_path / "old" / folder).mkdir(parents=True)
    save(tmp_path / "old")
    assert seen_in(tmp_path / "old" / "src" / "deep") == ["a fact"]


def test_a_bare_layout_is_named_for_its_parent_and_keeps_a_removed_worktrees_run(
    app, project, tmp_path
):
    bare, main, tax = (tmp_path / "store" / name for name in (".bare", "main", "tax"))
    git(tmp_path, "clone", "-q", "--bare", project, bare)
    git(bare, "worktree", "add", "-q", main, "main")
    git(bare, "worktree", "add", "-q", tax)
    runs.start(app.call(at(tax)), StartRun(task="Round the tax"))
    git(bare, "worktree", "remove", tax)
    assert projects.show_project(app.call(at(main))).name == "store"
    [run] = app.runs.runs.unfinished(app.call(at(main)).workspace)
    assert run.task == "Round the tax"
