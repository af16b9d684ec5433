import re
import shutil
import subprocess

import pytest

from cuecard import hosts
from cuecard.app import App
from cuecard.core import Caller
from cuecard.errors import ConflictError, NotFoundError
from cuecard.runs import api as runs
from cuecard.schema.runs import RunAction, SaveCheckpoint, StartRun
from tests.support.program import files_holding
from tests.support.repositories import git, make_repository
from tests.support.sessions import FakeSession, in_process


@pytest.fixture
def start(app):
    return lambda caller, task="Rewrite the cart": runs.start(app.call(caller), StartRun(task=task))


@pytest.fixture
def checkpoint(app):
    return lambda caller, message, **more: runs.checkpoint(
        app.call(caller), SaveCheckpoint(message=message, **more)
    )


@pytest.fixture
def act(app):
    return lambda caller, action, **more: runs.act(
        app.call(caller), RunAction(action=action, **more)
    )


def work(session):
    session.start()
    session.prompt("Make the checkout accept vouchers")
    session.write("src/voucher.py")
    session.shell("pytest 2>&1 | tail", "ModuleNotFoundError: No module named 'stripe'")
    session.stop("The stripe package is missing.")
    return session


def trail_of(app, session):
    return app.core.trails.get(session.id, app.core.projects.locate(session.cwd).project)


def offer_in(briefing):
    """The lines of the briefing's offer."""
    found = re.search(r"^## (Unfinished run|Last session).*(\n\|.*)*", briefing, re.MULTILINE)
    return found[0].splitlines() if found else []


def test_a_run_goes_through_checkpoints_to_its_end(app, user, start, checkpoint, act):
    run = start(user)
    assert (run.phase, run.last_checkpoint) == ("RESEARCH", None)
    checkpoint(user, "API done", phase="implement", progress="2 of 5")
    state = checkpoint(user, "Tests written", next="Run them")
    assert (state.phase, state.progress, state.next) == ("IMPLEMENT", "2 of 5", "Run them")
    assert [c.message for c in runs.run_history(app.call(user), run.id).checkpoints] == [
        "API done",
        "Tests written",
    ]
    assert act(user, "finish").status == "finished"
    assert act(user, "status").active_run is None
    with pytest.raises(NotFoundError, match="No run is open"):
        checkpoint(user, "Too late")


def test_with_no_session_several_runs_are_listed_and_refused(user, start, checkpoint, act):
    first, second = start(user, "One"), start(user, "Two")
    for attempt in (
        lambda: checkpoint(user, "x"),
        lambda: act(user, "status"),
        lambda: act(user, "finish"),
    ):
        with pytest.raises(ConflictError, match=f"{second.id}.*{first.id}"):
            attempt()
    act(user, "abandon", id=first.id)
    assert checkpoint(user, "x").id == second.id


def test_a_run_stays_with_its_worktree(project, tmp_path, user, start, act, new_session):
    git(project, "worktree", "add", "-q", tmp_path / "feature")
    run = start(Caller("user", str(tmp_path / "feature")))
    assert act(user, "status").active_run is None
    assert "Rewrite" not in new_session().start()
    with pytest.raises(ConflictError, match="belongs to"):
        act(user, "adopt", id=run.id)


def test_a_live_sessions_run_needs_force(clock, start, checkpoint, act, new_session):
    first, second, third = new_session(), new_session("codex"), new_session()
    first.start()
    run = start(first.caller)
    second.start()
    for action in ("adopt", "finish"):
        with pytest.raises(ConflictError, match="live session"):
            act(second.caller, action, id=run.id)
    with pytest.raises(ConflictError, match="adopt one of"):
        checkpoint(second.caller, "Not mine")
    assert act(second.caller, "adopt", id=run.id, force=True).session == second.id
    assert act(first.caller, "status").active_run is None
    clock.advance(minutes=11)
    assert act(third.caller, "adopt", id=run.id).session == third.id


def test_a_run_goes_stale_after_48_idle_hours(clock, user, start, act, new_session):
    run = start(user)
    clock.advance(hours=47)
    assert offer_in(new_session().start())
    clock.advance(hours=2)
    assert not offer_in(new_session().start())
    assert act(user, "status").status == "stale"
    assert act(user, "adopt", id=run.id).status == "open"


def test_run_and_trail_come_back_once_after_compaction_even_across_a_restart(
    home, clock, project, start, checkpoint, new_session
):
    session = work(new_session())
    start(session.caller)
    checkpoint(session.caller, "API done", next="Write tests")
    restarted = App(home, clock)
    again = FakeSession(in_process(restarted), project, id=session.id)
    text = again.start("compact")
    after = again.prompt("go on") + again.shell("ls")
    restarted.close()
    for part in (
        "Rewrite the cart",
        "API done",
        "Write tests",
        "accept vouchers",
        "src/voucher.py",
    ):
        assert text.count(part) == 1
    assert "pytest 2>&1 | tail -> ModuleNotFoundError: No module named 'stripe'" in text
    assert "The stripe package is missing." in text
    assert after == ""


def test_another_host_is_offered_the_run_in_four_lines(start, checkpoint, act, new_session):
    first = work(new_session())
    run = start(first.caller)
    checkpoint(first.caller, "API\ndone", phase="IMPLEMENT", next="Write tests")
    first.end()
    second = new_session("gemini")
    second.start()
    head, *facts = offer_in(second.prompt("hello"))
    assert facts == [
        "| Task: Rewrite the cart",
        "| Last checkpoint: API done",
        "| Next step: Write tests",
    ]
    assert all(part in head for part in ("IMPLEMENT", "just now", "Ignore it unless", run.id))
    assert act(second.caller, "adopt", id=run.id).trail.files == ["src/voucher.py"]


def test_a_trail_alone_is_offered_and_adopting_it_starts_a_run(clock, act, new_session):
    work(new_session())
    assert not offer_in(new_session().start())
    clock.advance(minutes=11)
    assert not offer_in(new_session().start("clear"))
    session = new_session("codex")
    offer = offer_in(session.start())
    assert len(offer) == 4
    assert "stripe package" not in "".join(offer)
    adopted = act(session.caller, "adopt", id=re.search(r"id=([\w-]+)", offer[0])[1])
    assert adopted.task == "Make the checkout accept vouchers"
    assert adopted.trail.last_answer == "The stripe package is missing."
    act(session.caller, "finish")
    session.end()
    assert not offer_in(new_session().start())


def test_a_killed_hosts_trail_is_offered_at_once(app, tmp_path, new_session):
    host = subprocess.Popen(["claude", "60"], executable=shutil.which("sleep"))
    try:
        session = new_session()
        event = hosts.parse(
            "claude", session.payload("UserPromptSubmit", prompt="Fix the cart total")
        )
        app.answer(event, hook_parent=host.pid)
        assert not offer_in(new_session().start())
    finally:
        host.kill()
        host.wait()
    assert "| Goal: Fix the cart total" in offer_in(new_session().start())


def test_the_trail_is_bounded_and_forgets_a_failure_that_passed(app, new_session):
    session = work(new_session())
    for n in range(40):
        session.write(f"file{n}.py")
    session.shell("pytest 2>&1 | tail", "3 passed")
    session.stop("word " * 5000)
    trail = trail_of(app, session)
    assert (len(trail.files), trail.files[-1], trail.failing_command) == (12, "file39.py", "")
    assert len(trail.last_answer) <= 500


def test_the_trail_expires_and_can_be_switched_off(app, home, clock, new_session):
    work(new_session()).end()
    clock.advance(hours=49)
    assert not offer_in(new_session().start())
    app.tidy()
    assert files_holding(home, "stripe package") == []
    app.core.settings.set("trail.enabled", False)
    assert trail_of(app, work(new_session())) is None


def test_a_trail_stays_in_its_project_and_follows_a_rename(project, tmp_path, new_session):
    other = make_repository(tmp_path / "other")
    session = work(new_session())
    session.cwd = str(other)
    session.stop("Done elsewhere")
    session.end()
    assert not offer_in(new_session(cwd=other).start())
    moved = project.rename(tmp_path / "renamed")
    assert "accept vouchers" in "".join(offer_in(new_session(cwd=moved).start()))


def test_a_compaction_restores_the_run_in_a_nested_repository(project, start, new_session):
    session = work(new_session())
    start(session.caller)
    session.cwd = str(make_repository(project / "vendor" / "library"))
    assert "Rewrite the cart" in session.start("compact")


def test_a_run_that_nobody_holds_is_offered_after_a_compaction(user, start, new_session):
    start(user)
    assert "| Task: Rewrite the cart" in offer_in(new_session().start("compact"))


def test_a_trail_is_not_hinted_after_clear_and_is_adopted_once(user, act, new_session):
    gone = work(new_session())
    gone.end()
    cleared = new_session()
    cleared.start("clear")
    assert act(cleared.caller, "status").hint is None
    act(user, "adopt", id=f"trail-{gone.id}")
    with pytest.raises(NotFoundError, match="was adopted"):
        act(user, "adopt", id=f"trail-{gone.id}")
