"""A fork goes on where its parent stood."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from cuecard.errors import ConflictError
from cuecard.runs import api as runs
from cuecard.schema.runs import RunAction, SaveCheckpoint, StartRun


@pytest.fixture
def parent(app, new_session):
    app.roles.registry.put("Reviewer", "You review code with care.")
    session = new_session()
    session.start()
    session.prompt("[cue:use Reviewer] Make the checkout accept vouchers")
    session.write("voucher.py")
    runs.start(app.call(session.caller), StartRun(task="Accept vouchers"))
    session.start("resume")
    return session


def test_a_fork_inherits_ledger_role_run_and_trail(app, parent, new_session):
    fork = new_session()
    assert fork.start("fork") + fork.prompt("Try it another way") == ""
    restored = fork.start("compact")
    for part in ("You review code with care.", "## Your run", "voucher.py"):
        assert part in restored


def test_parent_and_fork_share_the_run_until_one_leaves_it(app, parent, new_session):
    fork, stranger = new_session(), new_session()
    fork.start("fork")
    for session in (parent, fork):
        state = runs.checkpoint(app.call(session.caller), SaveCheckpoint(message="Done"))
    runs.start(app.call(fork.caller), StartRun(task="Something else"))
    assert runs.status(app.call(parent.caller)).id == state.id
    assert runs.status(app.call(fork.caller)).task == "Something else"
    with pytest.raises(ConflictError, match="live session"):
        runs.act(app.call(stranger.caller), RunAction(action="adopt", id=state.id))


@pytest.mark.parametrize(("seconds", "role"), [(600, "Reviewer"), (30, None), (300, None)])
def test_claude_codes_fork_is_of_the_session_that_answered_then(
    app, parent, new_session, tmp_path, seconds, role
):
    newer, fork = new_session(), new_session()
    newer.start()
    for session, ago in ((parent, 600), (newer, 30)):
        at = (datetime.now(UTC) - timedelta(seconds=ago)).isoformat()
        line = json.dumps({"type": "assistant", "timestamp": at})
        (tmp_path / f"{session.id}.jsonl").write_text(line)
    path = str(tmp_path / f"{fork.id}.jsonl")
    fork.event(
        "SessionStart", source="fork", transcript_path=path, seconds_since_last_response=seconds
    )
    assert app.roles.bindings.role_of(fork.id) == role
