"""What several sessions teach: the one way to deliver, the briefing's commands, and stops."""

import pytest

from cuecard.app import App
from cuecard.briefing import api as briefing
from cuecard.editing import api as editing
from cuecard.learnings import api as learnings
from cuecard.schema.capture import Decision
from cuecard.schema.cards import Learn
from tests.support.program import files_holding, through_manager
from tests.support.sessions import FakeSession, in_process

NO_MAVEN = "bash: mvn: command not found"
NO_YAML = "ModuleNotFoundError: No module named 'yaml'"
RAN = "Tests run: 4, Failures: 0"
STOPPED = "stopped once"


@pytest.fixture
def session(new_session, clock):
    """Each session starts an hour after the last."""

    def make():
        clock.advance(hours=1)
        return new_session()

    return make


def use_the_wrapper(session):
    session.after("mvn test", NO_MAVEN, 127)
    session.after("./mvnw test", RAN)


def mend(session, setup, works=True):
    given = session.after("pytest", NO_YAML, 1)
    session.after(setup)
    session.after("pytest", *(("3 passed", 0) if works else (NO_YAML, 1)))
    return given


def denial(session, command):
    session.before(command)
    return session.reply.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def test_only_the_best_supported_way_is_delivered_with_its_count(session):
    for setup in ("uv sync", "uv sync", "pip install pyyaml"):
        mend(session(), setup)
    given = session().after("pytest", NO_YAML, 1)
    assert "`uv sync`" in given
    assert "Worked in 2 sessions." in given
    assert "pip" not in given


def test_a_way_that_fails_loses_its_place_at_once(session):
    for setup in ("pip install pyyaml", "uv sync", "uv sync", "uv sync"):
        mend(session(), setup)
    assert "uv sync" in mend(session(), "uv sync", works=False)
    given = session().after("pytest", NO_YAML, 1)
    assert "pip install pyyaml" in given
    assert "uv sync" not in given


def test_a_way_that_nobody_follows_fades_until_it_works_again(session):
    mend(session(), "uv sync")
    given = ["uv sync" in session().after("pytest", NO_YAML, 1) for _ in range(6)]
    assert given == [True] * 5 + [False]
    mend(session(), "uv sync")
    assert "uv sync" in session().after("pytest", NO_YAML, 1)


def test_a_way_that_has_often_worked_fades_more_slowly(session):
    for _ in range(2):
        mend(session(), "uv sync")
    given = ["uv sync" in session().after("pytest", NO_YAML, 1) for _ in range(11)]
    assert given == [True] * 10 + [False]


def test_a_way_is_shown_as_most_sessions_launched_it(session):
    for runner in ("./runtests.py", "python runtests.py", "python runtests.py"):
        each = session()
        each.after("pytest cart", "bash: pytest: command not found", 127)
        each.after(f"{runner} cart", RAN)
    given = session().after("pytest shop", "bash: pytest: command not found", 127)
    assert "`python runtests.py cart` passed" in given
    assert "Worked in 3 sessions." in given


def test_a_changed_option_is_no_advice_for_another_tool(session):
    first = session()
    first.after("gh pr checkout 8 --stat", "unknown flag: --stat", 1)
    first.after("gh pr checkout 8")
    assert session().after("helm upgrade a . --stat", "unknown flag: --stat", 1) == ""
    assert "`gh pr checkout 8`" in session().after("gh pr ready --stat", "unknown flag: --stat", 1)


@pytest.mark.parametrize(("pull", "comes"), [("git pull", True), ("git pull origin cart", False)])
def test_a_fix_comes_on_another_branch_unless_it_names_its_own(session, pull, comes):
    rejected = " ! [rejected]        {0} -> {0} (fetch first)\nerror: failed to push some refs"
    first = session()
    first.after("git push", rejected.format("cart"), 1)
    first.after(pull)
    first.after("git push")
    assert pull in session().after("git push", rejected.format("cart"), 1)
    assert (pull in session().after("git push", rejected.format("login"), 1)) is comes


def test_evidence_and_an_open_failure_survive_a_restart(app, home, clock, project, session):
    for _ in range(2):
        use_the_wrapper(session())
    third = session()
    third.after("mvn test", NO_MAVEN, 127)
    app.close()
    again = App(home, clock)
    try:
        FakeSession(in_process(again), project, id=third.id).after("./mvnw test", RAN)
        assert "Worked in 3 sessions" in denial(FakeSession(in_process(again), project), "mvn test")
    finally:
        again.close()


def test_the_record_is_masked_and_bounded(app, user, home, session):
    secret = "ghp_" + "a1B2" * 9
    session().after(f"TOKEN={secret} make test", f"error: bad token {secret}", 2)
    assert files_holding(home, secret) == []
    for _ in range(110):
        session().after("make test", RAN)
    app.tidy()
    assert app.core.activity.value("SELECT count(DISTINCT session) FROM job_runs") == 100


@pytest.mark.parametrize(
    "rule",
    [
        Learn(summary="Don't use pip, we use uv in this project"),
        Learn(summary="Packages come from the lock file", on_command=["pip install"], guard=True),
    ],
)
@pytest.mark.parametrize("is_accepted", [False, True])
def test_a_fix_that_the_user_forbids_is_not_delivered(app, user, session, rule, is_accepted):
    for _ in range(2):
        mend(session(), "pip install pyyaml")
    [item] = editing.pending(app.call(user)).items
    if is_accepted:
        editing.decide(app.call(user), item.card.id, Decision(action="accept"))
    assert "pyyaml" in session().after("pytest", NO_YAML, 1)
    learned = learnings.learn(app.call(user), rule)
    later = session()
    assert "pyyaml" not in later.start() + later.after("pytest", NO_YAML, 1)
    reasons = [item.reason for item in editing.pending(app.call(user), "draft").items]
    assert [learned.id in reason for reason in reasons] == ([] if is_accepted else [True])


def test_a_correction_in_a_prompt_silences_the_fix_before_any_review(session):
    first = session()
    mend(first, "pip install pyyaml")
    first.prompt("no, don't use pip, we use uv in this project")
    assert "pyyaml" not in session().after("pytest", NO_YAML, 1)


def test_the_briefing_lists_what_passed_in_several_sessions_with_its_prefix(session):
    test, lint = "cd api && TZ=UTC bundle exec rspec", "bundle exec rubocop"
    for _ in range(3):
        each = session()
        assert "rspec" not in each.start().partition("## Commands here")[2]
        each.after(f"{test} 2>&1 | tail", "12 examples, 0 failures")
        each.after(lint, "no offenses detected")
    session().after("make build")
    assert f"These work: `{test}`, `{lint}`." in session().start()


def test_the_briefing_names_a_form_that_keeps_failing(session):
    for _ in range(3):
        session().after("mvn test", NO_MAVEN, 127)
    assert "These keep failing: `mvn test`." in session().start()
    assert denial(session(), "mvn test") == ""


@pytest.mark.parametrize("command", ["python test_cart.py", "git add dist"])
def test_a_command_that_is_all_target_never_counts_as_failing(session, command):
    for _ in range(3):
        session().after(command, "error: the path is ignored", 1)
    assert "keep failing" not in session().start()


def test_a_form_that_failed_alike_in_three_sessions_is_stopped_once(app, user, session):
    for _ in range(3):
        each = session()
        assert denial(each, "mvn test") == ""
        use_the_wrapper(each)
    later = session()
    assert "`./mvnw test` works, `mvn test` fails (3 sessions)" in later.start()
    assert denial(later, "./mvnw test") == denial(later, "echo mvn test") == ""
    reason = denial(later, "mvn test 2>&1 | tail -20")
    assert "`./mvnw test`" in reason
    assert STOPPED in reason
    assert denial(later, "mvn test") == ""
    assert briefing.stats(app.call(user)).capture.calls_stopped == 1


@pytest.mark.parametrize("ending", ["pass", "another error", "setting", "a month"])
def test_what_ends_a_stop(app, clock, session, ending):
    for _ in range(3):
        use_the_wrapper(session())
    assert STOPPED in denial(session(), "mvn test")
    if ending == "pass":
        session().after("mvn test", RAN)
    elif ending == "another error":
        session().after("mvn test", "Error: JAVA_HOME is not defined correctly", 1)
    elif ending == "setting":
        app.core.settings.set("capture.stops", False)
    else:
        clock.advance(days=31)
    assert denial(session(), "mvn test") == ""


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest", "E   KeyError: 'SHOP_URL'\n1 failed, 2 passed in 0.3s"),
        ("pytest", "E   KeyError: 'SHOP_URL'\n1 failed in 0.3s"),
        ("go test ./...", "--- FAIL: TestSum (0.00s)\n    a_test.go:9: Error: no such table\nFAIL"),
        ("rspec", "PG::UndefinedTable: ERROR: no such table\n3 examples, 1 failure"),
        ("mvn test", "java.sql.SQLException: no such table\nTests run: 4, Failures: 0, Errors: 1"),
    ],
)
def test_a_failing_test_of_the_code_never_causes_a_stop(session, command, output):
    for _ in range(3):
        each = session()
        each.after(command, output, 1)
        each.after(f"SHOP_URL=local {command}", "3 passed")
    assert denial(session(), command) == ""
    assert "keep failing" not in session().start()


def test_a_proven_fix_is_found_by_recall(client, home, project):
    client.stats()
    for _ in range(2):
        use_the_wrapper(FakeSession(through_manager(home), project))
    assert "./mvnw test" in client.recall("mvn not found").cards[0].summary


def test_review_puts_the_best_supported_first(app, user, session):
    for setup in ("uv sync", "uv sync", "uv sync"):
        mend(session(), setup)
    for _ in range(2):
        use_the_wrapper(session())
    mend(session(), "poetry install")
    mend(session(), "pip install pyyaml")
    mend(session(), "pip install pyyaml", works=False)
    session().start()
    assert [item.card.fix.worked for item in editing.pending(app.call(user)).items] == [
        "uv sync && pytest",
        "./mvnw test",
        "poetry install && pytest",
        "pip install pyyaml && pytest",
    ]


def test_stats_name_the_fixes_that_were_followed_and_the_failures_saved(app, user, session):
    mend(session(), "uv sync")
    mend(session(), "poetry install")
    for _ in range(3):
        use_the_wrapper(session())
    stopped = session()
    assert denial(stopped, "mvn test")
    stopped.after("./mvnw test", RAN)
    totals = briefing.stats(app.call(user)).capture
    [followed] = totals.followed
    assert "./mvnw test" in followed.summary
    assert (followed.delivered, followed.followed, followed.worked) == (3, 3, 3)
    assert followed.failures_saved == totals.failures_saved == 1
