import pytest

from cuecard.learnings import api as learnings
from cuecard.schema.cards import Learn
from tests.support.repositories import make_repository

GUARD = Learn(summary="Ask first", on_command=["kubectl delete"], on_file=["gen/**"], guard=True)
MISSING = "Traceback (most recent call last):\nModuleNotFoundError: No module named 'stripe'"


def is_stopped(session, command):
    session.before(command)
    return session.reply.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"


@pytest.mark.parametrize(
    "start",
    [
        "cat > big.txt <<'EOF'\n" + "a line of text\n" * 60_000 + "EOF\n",
        f"echo '{'x' * 900_000}' && ",
        "".join(f"touch f{n}\n" for n in range(2000)),
    ],
    ids=["document", "quoted", "commands"],
)
def test_the_end_of_a_very_long_command_is_guarded(app, user, new_session, start):
    learnings.learn(app.call(user), GUARD)
    assert is_stopped(new_session(), start + "rtk kubectl delete ns shop")
    assert is_stopped(new_session(), start + "rm gen/client.py")


def test_a_projects_wrapper_counts_only_there(app, user, new_session, tmp_path):
    learnings.learn(app.call(user), GUARD.model_copy(update={"scope": "user"}))
    app.core.settings.set("commands.wrappers", "bin/dev, x in *", app.call(user).workspace.project)
    command = "bin/dev kubectl delete ns shop"
    assert is_stopped(new_session(), command)
    assert not is_stopped(new_session(cwd=make_repository(tmp_path / "other")), command)


@pytest.mark.parametrize(
    "wrapper",
    ["docker compose exec app {}", "docker exec app sh -c '{}'", "mise exec -- {}", "rtk {}"],
)
def test_a_fix_is_learned_behind_a_wrapper(new_session, wrapper):
    tests, install = wrapper.format("pytest"), wrapper.format("pip install stripe")
    session = new_session()
    session.shell(tests, MISSING, 1)
    session.shell(install, "Successfully installed stripe-9.0")
    session.shell(tests, "3 passed in 0.1s")
    assert install in new_session().shell(tests, MISSING, 1)


def test_a_projects_test_script_is_learned_as_a_fix(new_session):
    session, missing = new_session(), "bash: pytest: command not found"
    session.shell("pytest tests/a.py", missing, 127)
    session.shell("script/test tests/a.py", "3 passed in 0.1s")
    assert "script/test" in new_session().shell("pytest tests/a.py", missing, 127)
