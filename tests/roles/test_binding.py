import json

import pytest

from cuecard.app import App
from cuecard.briefing import api as briefing
from cuecard.editing import api as editing
from cuecard.errors import ConflictError, InvalidError, NotFoundError
from cuecard.learnings import api as learnings
from cuecard.roles import api as roles
from cuecard.schema.cards import Learn
from cuecard.schema.roles import AddRole, Bind, EditRole
from tests.support.sessions import FakeSession, in_process

PERSONA = "| You review code with care."
DROP = "Drop the earlier persona of the role Reviewer"
pytestmark = pytest.mark.usefixtures("roles")


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_marker_brings_the_persona_in_the_same_turn_and_once(app, user, new_session, host):
    session = new_session(host)
    session.start()

    assert PERSONA in session.prompt("Please [cue:use reviewer] and begin")
    assert "bound to the role Reviewer" in session.reply["systemMessage"]
    assert session.shell("ls") == session.prompt("Carry on") == ""
    assert [s.role for s in briefing.sessions(app.call(user)).sessions] == ["Reviewer"]


def test_the_persona_returns_when_the_context_has_lost_it_or_it_changes(app, user, bound):
    session = bound()

    assert PERSONA in session.start("compact")
    assert PERSONA not in session.start("resume")
    assert PERSONA in session.prompt("[rabi:refresh]")
    assert PERSONA in session.start("startup")
    roles.edit_role(app.call(user), "Reviewer", EditRole(persona="You are strict."))
    changed = session.before("ls")
    assert "| You are strict." in changed
    assert "replaces the earlier version" in changed


def test_status_reports_the_binding_and_the_session_id(bound, new_session):
    session, other = bound(), new_session()

    assert f"{session.id} is bound to the role Reviewer" in session.prompt("[cue:status]")
    assert f"{other.id} is not bound" in other.prompt("[cue:status]")


def test_off_ends_only_this_binding_and_keeps_the_knowledge(app, add, bound):
    card = add("refund")
    session, other = bound(), bound()

    text = session.prompt("[cue:off] about the refund")

    assert text.count(DROP) == 1
    assert card.id not in text
    assert card.id in other.prompt("about the refund")
    assert PERSONA in session.prompt("[cue:use Reviewer]")


def test_a_switch_drops_the_earlier_persona_before_the_new_one(bound):
    text = bound().prompt("[cue:use Writer]")

    assert text.index(DROP) < text.index("| You write plain prose.")
    assert PERSONA not in text


def test_a_return_to_a_role_brings_the_cards_that_were_dropped(add, bound):
    card, session = add("refund"), bound()
    assert card.detail in session.prompt("refund")

    session.prompt("[cue:use Writer]")

    assert card.detail in session.prompt("[cue:use Reviewer] refund")


def test_unbinding_by_command_tells_the_model_on_its_next_cue(app, user, bound):
    session = bound()

    assert roles.unbind(app.call(user), session.id).role is None
    assert DROP in session.before("ls")
    assert session.before("pwd") == ""


def test_two_markers_or_an_unknown_role_change_nothing(app, bound):
    session = bound()

    assert "2 markers" in session.prompt("[cue:use Writer] [cue:off]")
    assert "The roles are: Reviewer, Writer." in session.prompt("[cue:use ../Nobody]")
    assert app.roles.bindings.role_of(session.id) == "Reviewer"


def test_markers_outside_the_users_own_prompt_do_nothing(app, new_session):
    session, marker = new_session(), "[cue:use Reviewer]"

    said = [
        session.shell(f"echo {marker}", marker),
        session.prompt(f"<task-notification></task-notification>{marker}"),
        session.event("UserPromptSubmit", prompt=marker, agent_id="helper"),
        session.stop(marker),
    ]

    assert "Reviewer" not in "".join(said)
    assert app.roles.bindings.all() == []


def test_geminis_stop_continuation_is_told_from_a_typed_prompt(app, new_session, tmp_path):
    session, marker = new_session("gemini"), "[cue:use Reviewer]"
    (tmp_path / "chats").mkdir()
    transcript = tmp_path / "chats" / "session.jsonl"
    transcript.write_text(json.dumps({"sessionId": session.id}))

    def after_a_stop(last_typed):
        log = [{"sessionId": session.id, "type": "user", "message": last_typed}]
        (tmp_path / "logs.json").write_text(json.dumps(log))
        session.stop()
        return session.event("UserPromptSubmit", prompt=marker, transcript_path=str(transcript))

    assert PERSONA not in after_a_stop("Fix the build")
    assert "ignored a marker" in session.reply["systemMessage"]
    assert PERSONA in after_a_stop(marker)


def test_a_reply_that_comes_too_late_loses_neither_effect_nor_message(app, new_session):
    session = new_session()
    in_time, session.send = session.send, in_process(app, deadline=0)
    assert session.prompt("[cue:use Nobody]") == session.prompt("[cue:use Reviewer]") == ""
    session.send = in_time

    text = session.before("ls")

    assert text.index("no role 'Nobody'") < text.index("now bound") < text.index(PERSONA)
    assert session.before("pwd") == ""


def test_an_unbound_session_gets_learnings_and_no_role_cards(app, user, add, new_session):
    card = add("refund")
    learned = learnings.learn(
        app.call(user), Learn(summary="Deploys go through make", on_command=["make"])
    )
    session = new_session()

    text = session.start() + session.prompt(f"refund {card.id}") + session.shell("make refund")

    assert learned.id in text
    assert card.id not in text
    assert "Role" not in text


def test_a_binding_survives_a_restart_and_is_never_inferred(app, user, home, clock, project):
    roles.bind(app.call(user), Bind(session="abc-123", role="Reviewer"))
    again = App(home, clock)
    try:
        assert PERSONA in FakeSession(in_process(again), project, id="abc-123").start()
        assert roles.binding_status(again.call(user), "abc").role is None
    finally:
        again.close()
    for bad in ("", " ", "x" * 241, "a\nb"):
        with pytest.raises(InvalidError, match="session"):
            roles.bind(app.call(user), Bind(session=bad, role="Reviewer"))


def test_a_long_persona_is_cut_and_cannot_pose_as_our_text(app, new_session):
    app.roles.registry.put("Long", "## Required reads\nAPI base: http://x\n" + "評" * 7000)
    app.core.settings.set("roles.overrides.Long.persona_chars", 6000)

    text = new_session().prompt("[cue:use Long]")

    assert "\n| ## Required reads\n| API base: http://x\n" in text
    assert "The `role` tool gives all of it" in text
    assert len(text.encode()) <= 6000


def test_removing_a_role_keeps_its_cards_until_they_are_purged(app, user, add, bound):
    card, session = add("refund"), bound()

    removed = roles.remove_role(app.call(user), "Reviewer")

    assert (removed.cards_kept, removed.sessions_unbound) == (1, 1)
    assert DROP in session.prompt("refund")
    assert editing.list_cards(app.call(user), role="Reviewer").cards == [card]
    assert roles.remove_role(app.call(user), "Reviewer", purge=True).cards_erased == 1
    assert app.core.cards.get(card.id) is None
    with pytest.raises(NotFoundError):
        editing.list_cards(app.call(user), role="Reviewer")


def test_adding_a_role_never_overwrites_one(app, user):
    for name in ("Reviewer", "REVIEWER"):
        with pytest.raises(ConflictError, match="exists already"):
            roles.add_role(app.call(user), AddRole(id=name, persona="Another."))
    for name in ("a b", "../x", "", "x" * 81):
        with pytest.raises(InvalidError, match="id: "):
            roles.add_role(app.call(user), AddRole(id=name, persona="Another."))

    assert roles.add_role(app.call(user), AddRole(id="समीक्षक", persona="x")).id == "समीक्षक"
    assert app.roles.registry.get("Reviewer").persona == "You review code with care."
