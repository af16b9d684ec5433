import shutil
from contextlib import closing
from pathlib import Path

import pytest

from cuecard.app import App
from cuecard.core import Caller
from cuecard.editing import api as editing
from cuecard.errors import ConflictError, InvalidError, NotFoundError
from cuecard.learnings import api as learnings
from cuecard.projects.git import normalise_origin
from cuecard.runs import api as runs
from cuecard.schema.cards import Learn
from cuecard.schema.projects import Link, Pause
from cuecard.schema.runs import StartRun
from cuecard.upkeep import projects
from tests.support.program import files_holding
from tests.support.repositories import git, make_repository


@pytest.fixture
def save(app):
    return lambda folder, text="a fact": learnings.learn(app.call(at(folder)), Learn(summary=text))


@pytest.fixture
def seen_in(app):
    return lambda folder: sorted(c.summary for c in editing.list_cards(app.call(at(folder))).cards)


def at(folder):
    return Caller("user", str(folder))


def test_subfolders_worktrees_and_symlinks_share_cards(project, tmp_path, save, seen_in):
    save(project)
    (project / "src" / "deep").mkdir(parents=True)
    git(project, "worktree", "add", "-q", tmp_path / "feature")
    (tmp_path / "link").symlink_to(project)
    for folder in (project / "src" / "deep", tmp_path / "feature", tmp_path / "link" / "src"):
        assert seen_in(folder) == ["a fact"]


def test_cards_outlive_the_worktree_that_saved_them(project, tmp_path, save, seen_in):
    git(project, "worktree", "add", "-q", tmp_path / "feature")
    save(tmp_path / "feature")
    git(project, "worktree", "remove", tmp_path / "feature")
    assert seen_in(project) == ["a fact"]


def test_a_renamed_checkout_keeps_its_cards_and_its_old_path_gets_none(app, project, save, seen_in):
    save(project)
    moved = project.rename(project.with_name("renamed"))
    assert seen_in(make_repository(project, "Unrelated")) == []
    assert seen_in(moved) == ["a fact"]
    assert "moved" in projects.show_project(app.call(at(moved))).found_by


def test_two_repositories_of_one_name_share_nothing(tmp_path, save, seen_in):
    save(make_repository(tmp_path / "one" / "app"))
    assert seen_in(make_repository(tmp_path / "two" / "app")) == []


def test_a_new_repository_does_not_inherit_from_a_deleted_one(project, tmp_path, save, seen_in):
    save(project)
    shutil.rmtree(project)
    assert seen_in(make_repository(tmp_path / "next", "Other")) == []
    assert seen_in(make_repository(project, "Unrelated")) == []


def test_a_checkout_restored_from_a_copy_keeps_its_cards(project, tmp_path, save, seen_in):
    save(project)
    shutil.copytree(project, tmp_path / "copy")
    shutil.rmtree(project)
    shutil.copytree(tmp_path / "copy", project)
    assert seen_in(project) == ["a fact"]


def test_cards_survive_git_init_a_first_commit_and_a_remote(tmp_path, save, seen_in):
    folder = tmp_path / "young"
    folder.mkdir()
    save(folder)
    assert seen_in(make_repository(folder, commit=None)) == ["a fact"]
    git(folder, "commit", "-q", "--allow-empty", "-m", "First")
    assert seen_in(folder) == ["a fact"]
    git(folder, "remote", "add", "origin", "git@example.org:team/young.git")
    assert seen_in(folder) == ["a fact"]
    clone = make_repository(tmp_path / "clone")
    git(clone, "remote", "add", "origin", "https://me:hunter2@example.org/Team/young")
    assert seen_in(clone) == ["a fact"]


def test_a_shared_root_commit_alone_joins_nothing(project, tmp_path, save, seen_in):
    save(project)
    git(tmp_path, "clone", "-q", project, "fork")
    git(tmp_path / "fork", "remote", "set-url", "origin", "https://example.org/other/fork")
    assert seen_in(tmp_path / "fork") == []


@pytest.mark.parametrize("dotfiles", [False, True])
def test_the_home_folder_never_absorbs_its_children(user_home, dotfiles, save, seen_in):
    if dotfiles:
        make_repository(user_home)
    save(user_home)
    (user_home / "notes").mkdir()
    assert seen_in(user_home / "notes") == []
    assert seen_in(user_home) == ["a fact"]


def test_a_plain_folder_is_its_own_project_but_its_session_keeps_it_in_subfolders(
    tmp_path, save, seen_in, new_session
):
    (tmp_path / "notes" / "sub").mkdir(parents=True)
    save(tmp_path / "notes")
    assert seen_in(tmp_path / "notes" / "sub") == []
    session = new_session(cwd=tmp_path / "notes")
    session.start()
    session.cwd = str(tmp_path / "notes" / "sub")
    assert "a fact" in session.start("compact")


def test_a_pause_covers_plain_subfolders_and_outlives_the_store(app, home, project, tmp_path):
    (tmp_path / "notes" / "sub").mkdir(parents=True)
    for folder in (project, tmp_path / "notes"):
        projects.pause(app.call(at(folder)), Pause(paused=True))
    assert projects.show_project(app.call(at(tmp_path / "notes" / "sub"))).paused
    app.close()
    Path(home.store).write_bytes(b"garbage" * 1000)
    with closing(App(home)) as restarted:
        assert projects.show_project(restarted.call(at(project))).paused


def test_clones_of_one_template_can_be_split(app, project, tmp_path, save, seen_in):
    for name in ("one", "two"):
        git(tmp_path, "clone", "-q", project, name)
    save(tmp_path / "one")
    assert seen_in(tmp_path / "two") == ["a fact"]
    projects.link(app.call(at(tmp_path / "two")), Link())
    assert (seen_in(tmp_path / "one"), seen_in(tmp_path / "two")) == (["a fact"], [])
    with pytest.raises(ConflictError, match="of its own"):
        projects.link(app.call(at(tmp_path / "one")), Link())


def test_link_joins_two_projects_and_loses_no_card(app, project, tmp_path, save, seen_in):
    other = make_repository(tmp_path / "other")
    save(project, "first")
    save(other, "second")
    with pytest.raises(NotFoundError, match="project list"):
        projects.link(app.call(at(other)), Link(target="nowhere"))
    linked = projects.link(app.call(at(other)), Link(target="../shop"))
    assert linked.found_by == "linked by hand"
    assert seen_in(other) == seen_in(project) == ["first", "second"]


def test_forgetting_a_project_leaves_the_others(app, home, project, tmp_path, save, seen_in):
    other = make_repository(tmp_path / "other")
    save(project, "The zebrafact card")
    runs.start(app.call(at(project)), StartRun(task="The zebrafact run"))
    save(other)
    app.tidy()
    assert projects.forget_project(app.call(at(project))).cards == 0
    assert files_holding(home, "zebrafact") == []
    assert (seen_in(project), seen_in(other)) == ([], ["a fact"])


def test_a_relative_folder_is_refused(app):
    with pytest.raises(InvalidError, match="absolute"):
        app.core.projects.locate("shop")


@pytest.mark.parametrize(
    "url",
    [
        "https://example.org/team/app.git",
        "https://user:p@ss@Example.org/team/app/",
        "git@example.org:team/app.git",
        "ssh://git@example.org:2222/team/app",
    ],
)
def test_origin_spellings_are_one(url):
    assert normalise_origin(url, "/") == "example.org/team/app"
