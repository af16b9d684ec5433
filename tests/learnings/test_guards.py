import socket

import pytest

from cuecard.briefing import api as briefing
from cuecard.editing import api as editing
from cuecard.errors import RefusedError
from cuecard.learnings import api as learnings
from cuecard.schema.cards import Learn
from tests.support.program import through_stub
from tests.support.sessions import FakeSession, in_process

PUSH = Learn(summary="Open a pull request instead", on_command=["git push"], guard=True)
GENERATED = Learn(summary="Edit the schema instead", on_file=["gen/**"], guard=True)


def denial(reply):
    specific = reply.get("hookSpecificOutput", {})
    decision = reply.get("decision") or specific.get("permissionDecision")
    assert decision in (None, "deny")
    return decision and (reply.get("reason") or specific["permissionDecisionReason"])


def stopped(session, command):
    session.before(command)
    return denial(session.reply)


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_guard_stops_a_command_once_in_a_turn(app, user, new_session, host):
    guard = learnings.learn(app.call(user), PUSH)
    session = new_session(host)
    session.prompt("Ship it")
    assert not stopped(session, "git commit -m 'then git push'")
    reason = stopped(session, "cd a && git push")
    assert reason.splitlines()[0] == f"[{guard.id}] rule from user: {PUSH.summary}"
    assert not stopped(session, "cd a && git push")
    assert stopped(session, "git push --force")
    assert stopped(new_session(host), "cd a && git push")
    session.prompt("And again")
    assert stopped(session, "cd a && git push")
    assert briefing.stats(app.call(user)).capture.guards_fired == 4
    assert briefing.why(app.call(user)).deliveries[0].cards[0].reason == "guard"


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_file_guard_stops_writes_but_not_reads(app, user, project, host):
    learnings.learn(app.call(user), GENERATED)
    replies = []

    def send(host, payload):
        replies.append(in_process(app)(host, payload))
        return replies[-1]

    session = FakeSession(send, project, host)
    session.read("gen/a.py")
    session.write("src/a.py")
    session.before("cat gen/a.py")
    assert '"deny"' not in "".join(replies)
    session.write("gen/a.py")
    assert '"deny"' in replies[-2]
    assert stopped(session, "sed -i s/a/b/ gen/a.py")


def test_what_never_stops_a_command(app, user, new_session):
    session = new_session()
    with pytest.raises(RefusedError):
        learnings.learn(app.call(session.caller), PUSH)
    learnings.learn(app.call(user), Learn(summary="Pushes are slow", on_command=["git push"]))
    assert not stopped(session, "git push a")
    guard = learnings.learn(app.call(user), PUSH)
    app.core.settings.set("capture.enabled", False)
    assert not stopped(session, "git push b")
    app.core.settings.set("capture.enabled", True)
    editing.forget(app.call(user), guard.id)
    assert not stopped(session, "git push c")


def test_a_guard_never_fires_when_the_manager_is_down(app, user, new_session, home, monkeypatch):
    learnings.learn(app.call(user), PUSH)
    assert stopped(new_session(), "git push")
    # With an explicit manager the stub starts none, and nobody listens on this port.
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        monkeypatch.setenv("CUECARD_URL", f"http://127.0.0.1:{dead.getsockname()[1]}")
        for host in ("claude", "codex", "gemini"):
            session = FakeSession(through_stub(home), user.cwd, host)
            session.before("git push")
            assert session.reply == {}


@pytest.mark.parametrize(
    ("fields", "step"),
    [
        ({"summary": "Use pnpm", "on_command": ["npm install"]}, "--guard"),
        ({"summary": "Never run `git reset --hard`"}, "--on-command 'git reset --hard' --guard"),
        ({"summary": "Use pnpm", "on_command": ["npm install"], "guard": True}, None),
        ({"summary": "Seed the database first", "on_command": ["pytest"]}, None),
        ({"summary": "Prices are in cents"}, None),
    ],
)
def test_learn_says_when_a_reminder_would_come_too_late(app, user, fields, step):
    learned = learnings.learn(app.call(user), Learn(**fields))
    advised = learned.note.partition("run: ")[2]
    assert advised == (f"cuecard edit {learned.id} {step}" if step else "")
