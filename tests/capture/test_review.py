import os
import pty
import subprocess

import pytest

from cuecard import Client
from cuecard.cards.authoring import proposal_draft
from cuecard.cli.review import describe
from cuecard.editing import api as editing
from cuecard.errors import ConflictError, RefusedError
from cuecard.learnings import api as learnings
from cuecard.schema.capture import Decision
from cuecard.schema.cards import CardEdit, Check, Learn
from cuecard.schema.team import CONFLICT_SOURCE
from tests.support.program import CUECARD, through_manager
from tests.support.sessions import FakeSession

RULE = "never use npm here, use pnpm"
ACCEPT = Decision(action="accept")


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_remember_stores_a_card_and_confirms_it(app, user, new_session, host):
    session = new_session(host)
    session.prompt("Remember: staging is read-only\nAsk Dana for access.")
    given = session.prompt("remember: staging is read-only")
    [card] = editing.list_cards(app.call(user)).cards
    assert (card.summary, card.origin) == ("staging is read-only", "user")
    assert card.detail == "Ask Dana for access."
    assert card.id in given
    assert card.id in session.reply["systemMessage"]


@pytest.mark.parametrize("text", ["", "word " * 20_000], ids=["empty", "huge"])
def test_a_note_that_cannot_be_saved_says_so(app, user, new_session, text):
    session = new_session()
    session.prompt(f"remember: {text}")
    assert "not saved" in session.reply["systemMessage"]
    assert editing.list_cards(app.call(user), status="all").total == 0


def test_a_correction_is_not_delivered_until_the_user_accepts_it(app, user, new_session):
    session = new_session()
    session.prompt(RULE)
    session.prompt(RULE)
    [item] = editing.pending(app.call(user)).items
    assert RULE not in new_session().start() + new_session().prompt("use npm or pnpm here?")
    with pytest.raises(RefusedError):
        editing.decide(app.call(session.caller), item.card.id, ACCEPT)
    assert editing.decide(app.call(user), item.card.id, ACCEPT).origin == "user"
    assert RULE in new_session().start()


def test_agents_drafts_are_reviewed(app, user, new_session):
    agent = new_session().caller
    mine = learnings.learn(app.call(user), Learn(summary="Deploy on Monday"))
    editing.edit(app.call(agent), mine.id, CardEdit(summary="Deploy on Friday"))
    learnings.learn(app.call(agent), Learn(summary="Prefers tabs", scope="user"))
    wide, change = editing.pending(app.call(user)).items
    assert (change.other.id, "all your projects" in wide.reason) == (mine.id, True)
    with pytest.raises(ConflictError):
        editing.decide(app.call(user), change.card.id, Decision(action="accept", revision=7))
    reworded = Decision(action="accept", edit=CardEdit(summary="Deploy on Tuesday"))
    editing.decide(app.call(user), change.card.id, reworded)
    editing.decide(app.call(user), wide.card.id, Decision(action="retire"))
    assert [card.summary for card in editing.list_cards(app.call(user)).cards] == [
        "Deploy on Tuesday"
    ]
    assert editing.pending(app.call(user)).total == 0


def test_a_text_that_lost_to_a_teammates_is_shown_beside_it_and_can_win(app, user, clock):
    theirs = learnings.learn(app.call(user), Learn(summary="Deploy with make", detail="On Mondays"))
    ours = app.core.cards.require(theirs.id).model_copy(update={"detail": "On Fridays"})
    draft = proposal_draft(ours, {"detail": ours.detail}, clock(), source=CONFLICT_SOURCE)
    app.core.cards.put(draft)
    [item] = editing.pending(app.call(user)).items
    shown = " ".join(describe(item).split())
    assert "(detail) that conflicts with another" in shown
    assert "detail: On Fridays" in shown
    assert "now detail: On Mondays" in shown
    editing.decide(app.call(user), item.card.id, ACCEPT)
    assert [card.detail for card in editing.list_cards(app.call(user)).cards] == ["On Fridays"]


def test_a_dismissed_doubt_returns_only_when_something_changes(app, user):
    check = Check(type="glob_exists", target="setup.py")
    old = learnings.learn(app.call(user), Learn(summary="Build with setuptools", checks=[check]))
    learnings.learn(app.call(user), Learn(summary="The dev server is on port 3000"))
    new = learnings.learn(app.call(user), Learn(summary="The dev server is on port 8080"))
    found = [(item.kind, item.card.id) for item in editing.pending(app.call(user)).items]
    assert found == [("outdated", old.id), ("contradiction", new.id)]
    for card in (old, new):
        editing.decide(app.call(user), card.id, ACCEPT)
    assert editing.pending(app.call(user)).total == 0
    editing.edit(app.call(user), new.id, CardEdit(summary="The dev server is on port 9090"))
    assert [item.kind for item in editing.pending(app.call(user)).items] == ["contradiction"]


def test_accepting_an_agents_wish_to_retire_a_rule_says_that_it_is_retired(cuecard, client):
    rule = client.learn("Never run go vet").id
    wish = Client(home=client.home.root, cwd=client.cwd, as_agent=True).forget(rule).id
    listed = cuecard.run("review").stdout
    assert f"an agent asks to retire {rule}" in listed
    assert "cuecard review --accept ID" in listed
    assert cuecard.run("review", "--accept", wish).stdout == f"Retired [{rule}].\n"


def test_the_command_with_flags_and_at_a_terminal(cuecard, client, home, project):
    session = FakeSession(through_manager(home), project)
    for tool in ("make", "yarn", "bun", "tox"):
        session.prompt(f"never use {tool} in this repo")
    tox, bun, yarn, make = (item["card"]["id"] for item in cuecard("review")["items"])
    assert cuecard.run("review", "--accept", tox, "--retire", "nothing").returncode == 1
    assert client.review().total == 4
    done = cuecard("review", "--accept", tox, "--retire", bun)
    assert done == {"accepted": [tox], "retired": [bun]}
    ours, terminal = pty.openpty()
    os.write(ours, b"what\ne\nNever use Yarn\nr\n")
    subprocess.run([CUECARD, "review"], cwd=project, stdin=terminal, stdout=terminal, check=True)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(terminal)
    assert "1/2 draft: a correction from one of your prompts" in shown
    assert (client.show(yarn).summary, client.show(yarn).status) == ("Never use Yarn", "active")
    assert client.show(make).status == "retired"
