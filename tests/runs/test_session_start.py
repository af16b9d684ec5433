import json

import pytest

from cuecard.briefing import session_start
from cuecard.learnings import api as learnings
from cuecard.runs import api as runs
from cuecard.schema.briefing import SessionStart
from cuecard.schema.cards import Learn
from cuecard.schema.runs import SaveCheckpoint, StartRun

ALWAYS = {
    *("learnings", "learnings_count", "run", "framework_reminder", "errors", "success"),
    *("compact", "payload_token_estimate", "auto_recalled", "advisories"),
}
DIAGNOSTICS = {"embed_health", "assertion_health", "sync_health", "step_durations_ms"}


@pytest.fixture
def learn(app, user):
    """Save a note. A rule of the user's would come whatever the limit."""

    def save(summary, **more):
        made = learnings.learn(app.call(user), Learn(summary=summary, **more))
        return app.core.cards.revise(made.id, {"origin": "agent"}).id

    return save


@pytest.fixture
def brief(app, user):
    def call(query="", verbose=False, caller=user):
        request = SessionStart(query=query, verbose=verbose)
        return session_start.brief(app.call(caller), request).payload()

    return call


def ids(learnings):
    return [learning["id"] for learning in learnings]


def test_compact_has_eight_learnings_and_the_true_number_left_out(learn, brief):
    for n in range(60):
        learn(f"Fact {n}")
    result = brief()
    assert result.keys() >= ALWAYS
    assert not result.keys() & DIAGNOSTICS
    assert (len(result["learnings"]), result["learnings_count"], result["learnings_omitted"]) == (
        8,
        8,
        52,
    )
    assert result["health_summary"].startswith("embed=degraded; start=")
    assert "keywords only" in result["advisories"][0]
    assert result["run"] == dict.fromkeys(
        ["active_run", "task", "phase", "progress", "last_checkpoint"]
    )
    assert ids(brief("*")["learnings"]) == ids(result["learnings"])


def test_verbose_has_25_and_measured_health(learn, brief):
    for n in range(30):
        learn(f"Fact {n}")
    for target in ("README.md", "gone.txt"):
        learn(f"About {target[:4]}", checks=[{"type": "glob_exists", "target": target}])
    learn("No floats", checks=[{"type": "grep_absent", "target": "*.rs", "pattern": "f32"}])
    result = brief(verbose=True)
    assert (result["learnings_count"], result["learnings_omitted"], result["compact"]) == (
        25,
        8,
        False,
    )
    assert result["assertion_health"] == {"passing": 1, "failing": 1, "unverifiable": 1, "total": 3}
    assert result["sync_health"]["status"] == "not_configured"
    assert result["embed_health"]["ready"] is False
    assert result["step_durations_ms"]["total"] >= result["step_durations_ms"]["learnings"] > 0


def test_a_query_and_the_baseline_both_keep_room(learn, brief):
    payments = {learn(f"Stripe payment webhooks rule {n}", impact=0.4) for n in range(20)}
    vital = {learn(f"Vital fact {n}", impact=0.9) for n in range(10)}
    found = ids(brief("stripe payment webhooks")["learnings"])
    assert len(set(found)) == 8
    assert set(found[:5]) <= payments
    assert set(found[5:]) <= vital


def test_only_what_was_shown_counts_as_seen(learn, brief, new_session):
    saved = [learn(f"Fact {n}", on_command=[f"tool{n}"]) for n in range(12)]
    session = new_session()
    session.prompt("hello")
    shown = ids(brief(caller=session.caller)["learnings"])
    assert ids(brief(caller=session.caller)["learnings"]) == shown
    pushed = [card for n, card in enumerate(saved) if session.before(f"tool{n}")]
    assert sorted(pushed + shown) == sorted(saved)


def test_cards_that_fit_the_run_are_added_and_the_result_stays_small(app, user, learn, brief):
    fitting = learn("Voucher codes in the checkout are case sensitive", impact=0.4, type="gotcha")
    for n in range(12):
        learn(
            f"Vital {n} " + "lorem ipsum " * 150, detail="d" * 3000, impact=0.9, tags=["a" * 60] * 9
        )
    runs.start(app.call(user), StartRun(task="Accept voucher codes in the checkout"))
    runs.checkpoint(app.call(user), SaveCheckpoint(message="m" * 600, phase="IMPLEMENT"))
    result = brief()
    assert ids(result["auto_recalled"]) == [fitting]
    assert result["run"]["last_checkpoint"] == "m" * 600
    assert result["learnings_count"] == 8
    assert (
        len(json.dumps(result, ensure_ascii=False).encode()) / 4
        <= result["payload_token_estimate"]
        <= 1000
    )


@pytest.mark.parametrize(
    "step",
    [
        "run",
        "recall",
        "learnings",
        "auto_recall",
        "embed_health",
        "assertion_health",
        "sync_health",
    ],
)
def test_one_failing_step_blocks_no_other(app, user, monkeypatch, learn, brief, step):
    def fail(*_):
        raise RuntimeError

    learn("Stripe webhooks need a tunnel")
    runs.start(app.call(user), StartRun(task="A task"))
    owners = {
        "run": (runs, "status"),
        "embed_health": (app.core.recall, "embeddings"),
        "assertion_health": (app.core.cards, "with_checks"),
        "sync_health": (app.team, "health"),
    }
    if step in owners:
        monkeypatch.setattr(*owners[step], fail)
    else:
        app.core.engine.sections[step] = fail
    result = brief("stripe webhooks", verbose=True)
    assert [error.partition(":")[0] for error in result["errors"]] == [step]
    assert result["success"] is False
    assert result["learnings_count"] == 1
    assert (result["run"]["task"] == "A task") is (step != "run")
    assert result.keys() >= ALWAYS | DIAGNOSTICS - {step}
