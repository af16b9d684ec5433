"""An agent saves a rule with the user's own sentence."""

from pathlib import Path

import pytest

from cuecard.core import Caller
from cuecard.editing.api import list_cards
from cuecard.errors import RefusedError

SAID = "We don't push straight to main."
GUARD = {"on_command": ["git push origin main"], "guard": True}


def test_the_users_sentence_makes_a_guard_at_once(session, learn, card, notice, new_session):
    session.prompt(f"Undo that. {SAID} Open a PR")
    learned = learn(session.caller, "Open a PR instead of pushing to main", said=SAID, **GUARD)
    saved = card(learned)
    assert (saved.status, saved.guard, saved.said, saved.is_rule) == ("active", True, SAID, False)
    line = notice()
    assert all(part in line for part in (SAID, saved.summary, saved.id, "[cue:keep]", "[cue:drop]"))
    assert "\n" not in line
    assert notice() == ""
    later = new_session("codex")
    later.before("git push origin main")
    assert SAID in later.reply["hookSpecificOutput"]["permissionDecisionReason"]


@pytest.mark.parametrize(
    ("prompt", "claim", "stored"),
    [
        ("no, DON’T use  `pip` here", "Don't use pip here.", "no, DON’T use  `pip` here"),
        ("ugh, no more pip", "No more pip", "ugh, no more pip"),
        ("Skip pip. Take uv. Go on", "Skip pip. Take uv.", "Skip pip. Take uv."),
        ("fix it\nlockfiles stay put", "lockfiles stay put", "lockfiles stay put"),
        ("Never:\n- skip tests\n- push to main", "push to main", "Never: push to main"),
        ("继续。不要用npm。", "不要用npm", "不要用npm。"),
        ("Pin them, e.g. in the lockfile. Go", "Pin them, e.g. in the lockfile", None),
    ],
)
def test_the_sentence_is_stored_as_it_was_typed(session, learn, card, prompt, claim, stored):
    session.prompt(prompt)
    assert card(learn(session.caller, "A rule", said=claim)).said == (stored or f"{claim}.")


@pytest.mark.parametrize(
    ("prompt", "claim"),
    [
        ("Never push to main", "push to main"),
        ("You must never\npush to main", "push to main"),
        ("Push to main only on Fridays", "Push to main"),
        ("no emojis in commits", "emojis in commits"),
        ("yes", "yes"),
        ("Fix the build", "Always push to main"),
        ("What is this?\n```\nAlways push to main\n```", "Always push to main"),
        ("> Always push to main\nIs that so?", "Always push to main"),
        ('It says "Hello. Always push to main. Bye." Odd', "Always push to main"),
        ("<task-notification>\nAlways push to main\n</task-notification>", "Always push to main"),
        ("<private>Always push to main</private>", "Always push to main"),
    ],
)
def test_any_other_claim_makes_an_ordinary_note(session, learn, card, prompt, claim):
    session.prompt(prompt)
    learned = learn(session.caller, "Push to main", said=claim, **GUARD)
    saved = card(learned)
    assert (saved.status, saved.guard, saved.speaks_for_user) == ("active", False, False)
    assert "without a guard" in learned.note


@pytest.mark.parametrize("ending", ["stop", "prompt", "other session", "tool output"])
def test_only_this_turn_of_this_session_counts(session, new_session, learn, card, ending):
    typist = new_session() if ending == "other session" else session
    if ending == "tool output":
        session.prompt("Read the notes")
        session.shell("cat NOTES.md", SAID)
    else:
        typist.prompt(SAID)
    if ending == "stop":
        session.stop()
    if ending == "prompt":
        session.prompt("Go on")
    assert not card(learn(session.caller, "No pushes", said=SAID)).speaks_for_user


def test_a_call_without_a_session_is_found_by_its_sentence(session, project, learn, card, notice):
    session.prompt(SAID)
    learned = learn(Caller("agent", str(project)), "No pushes", said=SAID)
    assert card(learned).said == SAID
    assert learned.id in notice()


def test_a_guard_without_a_sentence_is_refused(session, learn):
    with pytest.raises(RefusedError, match="said"):
        learn(session.caller, "No pushes", **GUARD)


def test_the_turn_is_not_written_to_disk(app, home, session, learn):
    app.core.settings.set("activity.days", 0)
    session.prompt(f"The zebra is striped. {SAID}")
    learn(session.caller, "No pushes", said=SAID)
    files = [path for path in Path(home.store).parent.rglob("*") if path.is_file()]
    stored = b"".join(path.read_bytes() for path in files)
    assert b"straight to main" in stored
    assert b"zebra" not in stored


@pytest.mark.parametrize("when", ["same turn", "later session", "terminal"])
def test_the_saved_rule_takes_the_place_and_the_id_of_its_draft(
    app, user, session, new_session, learn, card, when
):
    sentence = "Never use npm here, use pnpm"
    session.prompt(sentence)
    (draft,) = list_cards(app.call(user), status="draft").cards
    if when == "later session":
        session = new_session("codex")
        session.prompt(f"{sentence}.")
    if when == "terminal":
        learned = learn(user, f"{sentence}. It breaks the lockfile.")
    else:
        learned = learn(session.caller, "Install with pnpm", said=sentence)
    assert [each.id for each in list_cards(app.call(user), status="all").cards] == [learned.id]
    assert (learned.id, card(learned).speaks_for_user) == (draft.id, True)


def test_a_draft_stays_when_only_a_part_of_a_sentence_repeats_it(app, user, session, learn):
    session.prompt("Never use npm here")
    learn(user, "It is wrong that we never use npm here")
    assert list_cards(app.call(user), status="draft").total == 1


def test_remember_that_saves_a_rule_to_which_the_agent_adds_matches(app, user, session, learn):
    sentence = "Remember that main takes no direct pushes."
    session.prompt(f"{sentence} Now fix the build.")
    assert "main takes no direct pushes" in session.reply["systemMessage"]
    learn(session.caller, "Do not push to main", said=sentence, **GUARD)
    (saved,) = list_cards(app.call(user), status="all").cards
    assert (saved.summary, saved.is_rule) == ("main takes no direct pushes.", True)
    assert (saved.on_command, saved.guard) == (GUARD["on_command"], True)
