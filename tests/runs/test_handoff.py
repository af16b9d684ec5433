"""A hand-off names the task in hand and what is left of it, and nothing when none is."""

import json
import time

import pytest

from tests.runs.test_runs import offer_in
from tests.support.repositories import add_submodule, git

TASK = "now add support for hidden args"
FAILED = "FAILED tests/test_args.py::test_hidden - AssertionError: shown\n1 failed in 0.1s"


@pytest.fixture
def session(new_session):
    session = new_session()
    session.start()
    return session


@pytest.fixture
def edit(project):
    def edit(session, name):
        (project / name).write_text(str(time.time()))
        session.write(name)

    return edit


@pytest.fixture
def commit(project):
    def commit():
        git(project, "add", "-A")
        git(project, "commit", "-qm", "Work")

    return commit


@pytest.fixture
def offer(new_session):
    def offer(*ending):
        for session in ending:
            session.end()
        return offer_in(new_session("codex").start())

    return offer


def say(session, *prompts):
    for prompt in prompts:
        session.prompt(prompt)
        session.stop()


def test_the_offer_names_the_second_task_its_files_and_the_requests_since(
    project, session, edit, offer
):
    (project / "mine.txt").write_text("The user's own change")
    time.sleep(0.02)
    say(session, "hi, are you there?")
    session.prompt("get the tests running in here pls")
    session.shell("npx pnpm install --frozen-lockfile", "ERR_PNPM_NO_LOCKFILE Cannot install", 1)
    session.stop()
    session.prompt(f"<ide_opened_file>a.ts</ide_opened_file>{TASK}")
    edit(session, "types.ts")
    (project / "usage é.ts").write_text("x")
    session.shell("python3 - <<EOF\nrewrite()\nEOF")
    session.stop()
    say(session, "yes required ones must still show", "thanks", "gonna switch to codex")
    say(session, "<agent-message>Rewrite the billing module</agent-message>")
    time.sleep(0.02)
    (project / "later.txt").write_text("The user's own change")
    assert offer(session)[1:] == [
        f"| Goal: {TASK}",
        "| Requests since: yes required ones must still show / gonna switch to codex",
        "| Files edited: types.ts, usage é.ts",
    ]


def test_a_go_ahead_or_a_routine_step_does_not_replace_the_goal(session, edit, offer):
    say(session, "Why are the integration tests so slow?", "ok do it")
    session.prompt("can you add tests for this?")
    edit(session, "a.py")
    say(session, *(f"What does function number {n} return?" for n in range(40)))
    _, goal, since, _ = offer(session)
    assert goal == "| Goal: Why are the integration tests so slow?"
    assert "add tests for this" in since
    assert "number 39" in since


@pytest.mark.parametrize(("second_file", "is_named"), [("a.py", True), ("b.py", False)])
def test_an_earlier_request_is_named_if_its_files_are_still_being_changed(
    session, edit, offer, second_file, is_named
):
    for prompt, file in ((TASK, "a.py"), ("Wrap the label in quotes", second_file)):
        session.prompt(prompt)
        edit(session, file)
        session.stop()
    goal = offer(session)[1]
    assert goal.startswith("| Goal: Wrap the label in quotes")
    assert (TASK in goal) == is_named


def test_a_short_decision_comes_with_the_request_that_opened_the_discussion(session, edit, offer):
    say(session, "The export should name each author", "ok, detail view only")
    session.prompt("go ahead")
    edit(session, "a.py")
    assert offer(session)[1] == (
        "| Goal: ok, detail view only (following on from: The export should name each author)"
    )


@pytest.mark.parametrize(
    "question", ["what does the parser expect", "Q: was this broken in both parsers before v2.1?"]
)
def test_a_question_comes_with_the_request_that_it_is_about(session, edit, offer, question):
    say(session, "Summarise the release notes", TASK, "is the network reachable?")
    session.prompt(question)
    edit(session, "a.py")
    assert offer(session)[1] == f"| Goal: {question} (following on from: {TASK})"


@pytest.mark.parametrize(
    "talk",
    [
        ["okay go ahead and change whatever seems worth changing"],
        ["hmm, users could still pass hidden flags through environment variables"],
        ["where are flags parsed?", "so the parser should skip flags marked as internal"],
        ["I think the parser needs a second pass over flags", "do we log unknown flags anywhere?"],
    ],
)
def test_a_discussion_does_not_hide_the_request_that_began_it(session, edit, offer, talk):
    say(session, TASK, *talk[:-1])
    session.prompt(talk[-1])
    edit(session, "a.py")
    assert TASK in offer(session)[1]


def test_an_approved_plan_is_named_by_its_title(session, edit, offer):
    session.prompt("Implement the following plan:\n\n# Plan: Hide arguments\n\n## Context\nText")
    edit(session, "a.py")
    assert offer(session)[1] == "| Goal: Implement the approved plan: Hide arguments"


@pytest.mark.parametrize(
    "prompt", ["hi, are you there?", "Write a commit message for the diff", "Where is the router?"]
)
def test_a_one_off_session_is_not_offered_and_displaces_nothing(
    session, new_session, edit, offer, prompt
):
    def ask():
        say(asking := new_session(), prompt)
        asking.end()

    ask()
    assert offer() == []
    session.prompt(TASK)
    edit(session, "a.py")
    session.end()
    for _ in range(25):
        ask()
    assert offer()[1] == f"| Goal: {TASK}"


@pytest.mark.parametrize("by", ["agent", "user", "undoing"])
def test_finished_work_is_not_offered(project, session, edit, commit, offer, by):
    session.prompt(TASK)
    edit(session, "a.py")
    session.shell("gh pr view", "error: no pull requests found for branch", 1)
    (project / "a.py").unlink() if by == "undoing" else commit()
    if by == "agent":
        session.shell("git commit -am Work", "[main 1234567] Work")
    session.stop()
    assert offer(session) == []


@pytest.mark.parametrize(
    ("failed", "output", "passed", "is_solved"),
    [
        ("pytest -x tests/test_args.py", FAILED, "uv run pytest -q 2>&1 | tail -3", True),
        ("pytest", FAILED, "pytest tests/test_other.py", False),
        ("pytest", FAILED, "cd other && pytest", False),
        ("pytest", FAILED, "ruff check", False),
        ("uv --version", "bash: uv: command not found", "PATH=~/bin:$PATH uv sync", True),
    ],
)
def test_a_failure_is_named_only_while_it_is_unsolved(
    session, edit, offer, failed, output, passed, is_solved
):
    session.prompt(TASK)
    edit(session, "a.py")
    session.shell(failed, output, 1)
    session.shell(passed, "3 passed")
    assert any(failed in line for line in offer(session)) != is_solved


def test_a_committed_but_failing_test_is_offered_until_another_session_passes_it(
    session, new_session, edit, commit, offer
):
    session.prompt(TASK)
    edit(session, "a.py")
    session.shell("pytest", FAILED, 1)
    commit()
    assert offer(session)[2].startswith("| Last failing command: pytest")
    later = new_session()
    later.shell("pytest", "3 passed")
    assert offer(later) == []


def test_a_subagents_edits_count_and_its_dead_ends_do_not(project, session, offer):
    session.prompt(TASK)
    (project / "a.py").write_text("x")
    session.after("./generate", agent_id="one")
    session.after("pytest", FAILED, 1, agent_id="one")
    assert offer(session)[1:] == [f"| Goal: {TASK}", "| Files edited: a.py"]


def test_a_trail_of_the_first_release_is_still_offered(app, session, offer):
    session.prompt(TASK)
    session.end()
    old = {"session": session.id, "host": "claude", "goal": "Accept vouchers", "files": ["v.py"]}
    body = json.dumps(old | {"updated_at": app.core.clock().isoformat()})
    app.core.activity.execute("UPDATE trails SET body = ?", (body,))
    assert offer()[1:] == ["| Goal: Accept vouchers", "| Files edited: v.py"]


def test_without_git_the_plain_edits_count(tmp_path, new_session):
    (folder := tmp_path / "notes").mkdir()
    session = new_session(cwd=folder)
    session.prompt(TASK)
    session.shell("echo x > a.txt")
    session.end()
    assert offer_in(new_session(cwd=folder).start())[2] == "| Files edited: a.txt"


@pytest.mark.parametrize("checkout", ["vendor/lib", ".worktrees/tax", "../shop-tax"])
def test_an_edit_in_another_checkout_counts_until_it_is_committed_there(
    project, session, edit, offer, checkout
):
    if checkout == "vendor/lib":
        add_submodule(project, checkout)
    else:
        git(project, "worktree", "add", "-q", checkout)
    time.sleep(0.02)
    session.prompt(TASK)
    edit(session, f"{checkout}/a.py")
    assert offer(session)[1:] == [f"| Goal: {TASK}", f"| Files edited: {checkout}/a.py"]
    git(project / checkout, "add", "-A")
    git(project / checkout, "commit", "-qm", "Work")
    assert not any("a.py" in line for line in offer())


def test_a_parent_folders_session_is_finished_once_its_child_has_committed(
    project, tmp_path, new_session
):
    session = new_session(cwd=tmp_path)
    session.prompt(TASK)
    (project / "a.py").write_text("x")
    session.write("shop/a.py")
    session.end()
    assert offer_in(new_session(cwd=tmp_path).start())[2] == "| Files edited: shop/a.py"
    git(project, "add", "-A")
    git(project, "commit", "-qm", "Work")
    assert offer_in(new_session(cwd=tmp_path).start()) == []


def test_each_branch_is_offered_its_own_work_by_name(project, new_session, edit, offer):
    for branch in ("tax", "hotfix"):
        git(project, "checkout", "-qb", branch)
        session = new_session()
        session.prompt(f"Finish the {branch} calculation")
        edit(session, f"{branch}.py")
        session.end()
        time.sleep(0.02)
    for branch in ("tax", "hotfix"):
        git(project, "checkout", "-q", branch)
        head, goal, files = offer()
        assert f"branch {branch})" in head
        assert (branch in goal, files) == (True, f"| Files edited: {branch}.py")
