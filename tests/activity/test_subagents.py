"""Each subagent is followed alone, however their commands interleave."""

import pytest

from cuecard.editing import api as editing

MISSING = "ModuleNotFoundError: No module named 'yaml'"
BUSY = "Error: EBUSY: resource busy or locked, rmdir 'dist'"


@pytest.fixture
def fixes(app, user):
    return lambda: [c.fix.worked for c in editing.list_cards(app.call(user), status="all").cards]


@pytest.mark.parametrize("second", ["one", "two"])
def test_a_pass_in_another_package_is_no_fix(project, new_session, fixes, second):
    session = new_session()
    for package in ("web", "api"):
        (project / package).mkdir()
    session.after("cd web && npm test", "Error: Cannot find module 'vite'", 1, agent_id="one")
    session.cwd = str(project / "web")
    session.after("cd ../api && npm test", "3 passing", agent_id=second)
    assert fixes() == []


def test_another_agents_command_is_no_part_of_a_fix(new_session, fixes):
    session = new_session()
    session.after("npm run build", BUSY, 1, agent_id="one")
    session.after("docker compose up -d redis", agent_id="two")
    session.after("npm run build", "built in 2s", agent_id="one")
    assert fixes() == []
    session.after("pytest", MISSING, 1, agent_id="one")
    session.after("docker compose up -d db", agent_id="two")
    session.after("pip install pyyaml", agent_id="one")
    session.after("pytest", "3 passed", agent_id="one")
    assert fixes() == ["pip install pyyaml && pytest"]


@pytest.mark.parametrize(("running", "learned"), [(1, ["pip install pyyaml && pytest"]), (2, [])])
def test_unnamed_subagents_teach_only_one_at_a_time(new_session, fixes, running, learned):
    session = new_session("gemini")
    for _ in range(running):
        session.event("PreToolUse", tool_name="invoke_agent", tool_input={})
    session.shell("pytest", MISSING, 1)
    session.shell("pip install pyyaml")
    session.shell("pytest", "3 passed")
    assert fixes() == learned
