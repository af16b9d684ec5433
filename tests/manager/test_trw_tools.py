"""`--compat trw`, called as agents call trw-mcp 9.5.1."""

import pytest
from pydantic import ValidationError

from cuecard.core import Caller
from cuecard.errors import CuecardError
from cuecard.learnings import api as learnings
from cuecard.manager.mcp.trw import TRW_TOOLS
from cuecard.runs import api as runs
from cuecard.schema.cards import Learn

CHECK = {"type": "glob_exists", "target": "README.md", "pattern": ""}


@pytest.fixture
def trw(app, project):
    def call(name, **arguments):
        (tool,) = [tool for tool in TRW_TOOLS if tool.name == f"trw_{name}"]
        resolved = app.call(Caller("agent", str(project)))
        return tool.run(resolved, tool.arguments.model_validate(arguments))

    return call


@pytest.fixture
def saved(app, trw):
    return lambda summary, **more: app.core.cards.require(
        trw("learn", summary=summary, **more)["learning_id"]
    )


@pytest.fixture
def recalled(trw):
    return lambda **arguments: {row["summary"] for row in trw("recall", **arguments)["learnings"]}


def test_metadata_is_stored_and_what_is_not_is_named(app, trw):
    metadata = {"assertions": [CHECK | {"last_result": None}], "domain": ["billing"]}
    result = trw(
        "learn", summary="Totals use Decimal", detail="Floats lose cents.", tags="cart, money",
        type="", confidence="low", metadata=metadata | {"model_id": "m"},
    )  # fmt: skip
    card = app.core.cards.require(result["learning_id"])
    assert (card.tags, card.type) == (["cart", "money", "billing"], "pattern")
    assert [check.model_dump() for check in card.checks] == [CHECK]
    assert (card.detail, result["unused"]) == ("Floats lose cents.\nConfidence: low", ["model_id"])


def test_a_correction_changes_only_what_it_names(app, trw, saved):
    card = saved("Use Decimal", detail="Old.", evidence=["a.py"], tags=["cart"], impact=0.9)
    change = {"summary": "Use cents", "detail": "New."}
    change["metadata"] = '{"tags_add": ["money"], "expires": "2999-01-15"}'
    assert trw("learn", learning_id=card.id, **change)["status"] == "updated"
    (now,) = app.core.cards.each(card.shelf)
    assert (now.summary, now.detail, now.impact) == ("Use cents", "New.\nEvidence: a.py", 0.9)
    assert (now.tags, now.expires_at.year) == (["cart", "money"], 2999)
    assert trw("learn", learning_id=card.id, **change)["status"] == "no_changes"
    assert trw("learn", learning_id=card.id, tags="")["changes"] == ["tags"]


def test_retiring_superseding_and_the_filters(trw, saved, recalled):
    vpn, fab = saved("Staging needs the VPN"), saved("Deploy by fab")
    tag = saved("Deploy by tag", impact=0.9, type="decision", tags=["ops"])
    saved("Thumbnails are slow", type="hypothesis")
    trw("learn", learning_id=vpn.id, status="obsolete")
    trw("learn", learning_id=tag.id, metadata={"supersedes": fab.id})
    assert recalled() == {tag.summary, "Thumbnails are slow"}
    assert recalled(status="obsolete") == recalled(status="obsolete", query="vpn") == {vpn.summary}
    assert recalled(status="obsolete", query="deploy") == set()
    assert recalled(query="fab", options={"include_superseded": True}) >= {fab.summary}
    assert recalled(options={"record_type": "hypothesis"}) == {"Thumbnails are slow"}
    for narrowed in ({"options": {"min_impact": 0.8}}, {"min_impact": 0.8}, {"tags": "ops ui"}):
        assert recalled(query="*", **narrowed) == {tag.summary}
    by_id = trw("recall", ids=[fab.id, "L-none"])
    assert (by_id["learnings"][0]["superseded_by"], by_id["missing_ids"]) == (tag.id, ["L-none"])


def test_the_users_rule_is_not_retired_or_superseded_without_them(app, user, trw, saved):
    rule = learnings.learn(app.call(user), Learn(summary="Never force-push")).id
    other = saved("Force-push freely").id
    assert trw("learn", learning_id=rule, status="obsolete")["status"] == "proposed"
    assert trw("learn", learning_id=other, metadata={"supersedes": rule})["status"] == "proposed"
    assert app.core.cards.require(rule).status == "active"


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("learn", {"summary": "A", "metadata": {"colour": "red"}}, "colour"),
        ("learn", {"summary": "A", "metadata": "{oops"}, "metadata"),
        ("learn", {"summary": "A", "status": "obsolete"}, "learning_id"),
        ("learn", {"summary": "A", "scope": "team"}, "scope"),
        ("learn", {"summary": "A", "learning_id": "L-none"}, "L-none"),
        ("learn", {"detail": "No summary"}, "summary"),
        ("recall", {"options": {"as_of": "2026-01-01"}}, "as_of"),
        ("recall", {"graph_id": "L-1"}, "graph_id"),
        ("init", {"task_name": "a", "advanced": {"formation": {"of": 2}}}, "formation"),
        ("checkpoint", {"message": "a", "blocked_decision": {"why": "b"}}, "blocked_decision"),
        ("status", {"feedback": {"message": "a"}}, "feedback"),
    ],
)
def test_what_cannot_be_honoured_is_refused(app, user, trw, tool, arguments, named):
    with pytest.raises((CuecardError, ValidationError), match=named):
        trw(tool, **arguments)
    assert (list(app.core.cards.shelves()), runs.list_runs(app.call(user)).runs) == ([], [])


def test_a_run_from_init_to_deliver(trw):
    assert "no open run" in trw("deliver")["note"]
    run = trw("init", task_name="cart", run_type="implementation", advanced="")["run_id"]
    before = trw("checkpoint", message="API done", run_path=f"/old/.trw/runs/cart/{run}/")
    assert trw("checkpoint", heartbeat=True)["updated_at"] >= before["updated_at"]
    trw("checkpoint", pre_compact=True, directive="Write tests", context_anchor="cart.py")
    trw("checkpoint", pre_compact=True)
    status = trw("status", run_path="", delivery="", feedback="")
    assert (status["run_id"], status["last_checkpoint"]) == (run, "API done")
    assert status["next"] == "Write tests\nResume at: cart.py"
    done = trw("deliver", allow_unverified=True, unverified_reason="CI is down")
    assert (done["status"], done["last_checkpoint"][-10:]) == ("finished", "CI is down")
    assert trw("status")["active_run"] is None


def test_a_heartbeat_keeps_a_run_from_going_stale(trw, clock):
    trw("init", task_name="cart")
    clock.advance(days=30)
    assert trw("status")["status"] == "stale"
    assert trw("checkpoint", heartbeat=True)["status"] == "open"
