import pytest

from cuecard.editing import api as editing
from cuecard.learnings import api as learnings
from cuecard.schema.cards import Learn
from cuecard.schema.events import ToolCall
from cuecard.shell.judge import judge

ERROR = "ModuleNotFoundError: No module named 'yaml'"
LOGGED = "ERROR shop: refund failed\n3 passed in 0.1s"


@pytest.mark.parametrize(
    ("command", "status", "output", "outcome"),
    [
        ("pytest", "failed", "", "failed"),
        ("pytest", "passed", ERROR, "passed"),
        ("pytest", "unknown", ERROR, "failed"),
        ("pytest", "unknown", "3 passed in 0.1s", "unknown"),
        ("pytest", "unknown", LOGGED, "unknown"),
        ("pytest", "passed", "no tests ran in 0.1s", "unknown"),
        ("pytest", "failed", "^C\nKeyboardInterrupt", "unknown"),
        ("pytest | tail", "passed", LOGGED, "passed"),
        ("pytest | tail -1", "passed", "1 failed, 2 passed in 0.1s", "failed"),
        ("pytest | grep FAIL", "failed", "", "unknown"),
        ("./serve | tail", "passed", "DATABASE_URL must be set", "failed"),
        ("gh api issues | head", "passed", f'{{"body": "{"a word " * 20} is missing"}}', "passed"),
        ("pytest | tail -1; git stash pop", "passed", "1 failed in 0.1s\nDropped", "failed"),
        ("go test ./...", "passed", "?  shop [no test files]", "unknown"),
        ("go test ./...", "passed", "?  shop [no test files]\nok  cart 0.1s", "passed"),
        ("rspec spec/a.rb", "passed", "0 examples, 0 failures", "unknown"),
        ("mvn test", "passed", "Tests run: 0, Failures: 0", "unknown"),
        ("bun test | tail", "passed", "error: no queue\n 12 pass\n 0 fail\nRan 12 tests", "passed"),
        ("bun test | tail", "passed", '31 | throw new Error("cannot open")', "passed"),
        ("bun test | tail", "passed", "(pass) check > requires a config", "passed"),
        ("kubectl logs api | tail", "passed", f"{ERROR}\n" * 9, "passed"),
        ("kubectl logs api | tail", "passed", "error: no such pod", "failed"),
        ('make || echo "Tool not found"', "passed", "Tool not found", "passed"),
        ("make; ls out | head", "passed", "ls: out: No such file or directory", "passed"),
        ("pytest | tail", "passed", "bash: Zeile 1: pytest: Befehl nicht gefunden", "failed"),
        ("git pull | tail", "passed", "エラー: 追跡情報がありません", "failed"),
        ("cat build.log | tail", "passed", ERROR, "passed"),
        ("cat build.log", "unknown", ERROR, "unknown"),
        ("cat gone.txt", "failed", "cat: gone.txt: No such file or directory", "failed"),
    ],
)
def test_status_and_output_are_judged_together(command, status, output, outcome):
    call = ToolCall("shell", "Bash", command=command, output=output, outcome=status)
    assert judge(call).outcome == outcome


@pytest.mark.parametrize(
    ("command", "exit_code"),
    [("pytest", 1), ("pytest 2>&1 | tail -5", 0), ("pytest; echo done", 0)],
)
def test_the_engine_the_trail_and_capture_agree(app, user, new_session, command, exit_code):
    summary = "ModuleNotFoundError, no module named yaml, under pytest means that PyYAML is missing"
    similar = learnings.learn(app.call(user), Learn(summary=summary))
    session = new_session()
    assert similar.id in session.after(command, ERROR, exit_code)

    trail = app.core.trails.get(session.id, app.call(user).workspace.project)
    assert (trail.failing_command, trail.failing_error) == (command, ERROR)

    session.after("pip install pyyaml")
    session.after(command, "3 passed in 0.1s")
    [draft] = editing.list_cards(app.call(user), status="draft").cards
    assert draft.fix.setup == ["pip install pyyaml"]


def test_the_trail_quotes_the_error_rather_than_the_source_around_it(app, user, new_session):
    error = "error: Database connection failed"
    source = '314 | submitJobError: new Error("Database connection failed"),'
    session = new_session()
    session.after("bun run test 2>&1 | tail -30", f"{source}\n{error}")
    trail = app.core.trails.get(session.id, app.call(user).workspace.project)
    assert trail.failing_error == error
