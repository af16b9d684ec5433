"""The user is told which cards a hook gave the model."""

import pytest

from cuecard.learnings.api import learn
from cuecard.schema.cards import Learn


@pytest.fixture
def save(app, user):
    return lambda summary, **fields: learn(app.call(user), Learn(summary=summary, **fields)).id


def shown(session):
    return session.reply.get("systemMessage", "")


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_card_outside_the_briefing_has_one_short_line(new_session, save, host):
    briefed = save("Prices are in cents")
    session = new_session(host)
    assert briefed in session.start() + shown(session) + session.prompt("Hello")
    assert not shown(session)

    cards = [save(f"Step {n}\x1b[2J\nof {'many ' * 90}", on_command=["make"]) for n in range(3)]
    lines = []
    for hook in (session.before, session.after):
        assert bool(hook("make")) == bool(shown(session))
        lines += shown(session).splitlines()
    (line,) = lines
    assert all(f"[{card}] Step" in line for card in cards)
    assert line.isprintable()
    assert len(line) < 200


def test_receipts_can_be_muted(app, new_session, save):
    session = new_session()
    session.start()
    card = save("Run make with -j1", on_command=["make"])
    app.core.settings.set("recall.receipts", "false")
    assert card in session.before("make")
    assert not shown(session)


def test_a_guard_is_shown_by_its_reason_alone(new_session, save):
    session = new_session()
    session.start()
    card = save("Never push to main", on_command=["git push"], guard=True)
    session.before("git push")
    assert card in session.reply["hookSpecificOutput"]["permissionDecisionReason"]
    assert not shown(session)
