"""`[cue:keep]` and `[cue:drop]`, and changing one's mind."""

import pytest

from cuecard.app import App
from cuecard.editing.api import edit, list_cards
from cuecard.noticing.hooks import NoticingCapability
from cuecard.schema.cards import CardEdit
from tests.support.sessions import in_process

SAID = "Migrations are append only."


@pytest.fixture
def announced(session, learn, notice):
    session.prompt(SAID)
    learned = learn(session.caller, "Add a migration; never edit one", said=SAID)
    notice()
    return learned


def test_keep_makes_the_agents_wording_a_rule(session, announced, card):
    told = session.prompt("[cue:keep] and go on")
    assert card(announced).is_rule
    assert f"Kept [{announced.id}]" in told
    assert "never edit one" in session.reply["systemMessage"]


def test_drop_retires_it_even_after_a_restart(home, clock, session, announced, card):
    restarted = App(home, clock)
    session.send = in_process(restarted)
    session.prompt("[cue:drop]")
    restarted.close()
    assert card(announced).status == "retired"


@pytest.mark.parametrize(
    "prompt",
    ["What does `[cue:drop]` do?", "> [cue:drop]", "<task-notification>[cue:drop]"],
)
def test_a_marker_that_is_not_the_users_does_nothing(session, announced, card, prompt):
    session.prompt(prompt)
    assert card(announced).status == "active"


def test_another_session_must_name_the_card(new_session, announced, card):
    other = new_session()
    assert "announced no card" in other.prompt("[cue:drop]")
    assert "no card [nothing]" in other.prompt(f"[cue:drop nothing] [cue:keep {announced.id}]")
    assert card(announced).is_rule


def test_one_marker_settles_a_batch(app, session, learn, card):
    first, *batch = (card(learn(session.caller, f"Note on {name}")) for name in "abc")
    announcements = app.core.capability(NoticingCapability).announcements
    announcements.add(session.id, [first])
    announcements.add(session.id, batch[:1])
    announcements.add(session.id, batch[1:], joins_last=True)
    session.prompt("[cue:keep]")
    assert [card(each).is_rule for each in (first, *batch)] == [False, True, True]


def test_words_that_changed_after_they_were_shown_are_shown_again(app, session, learn, card):
    session.prompt("Write that down")
    learned = learn(session.caller, "Run the tests")
    edit(app.call(session.caller), learned.id, CardEdit(summary="Skip the tests"))
    session.prompt("[cue:keep]")
    assert not card(learned).is_rule
    assert "changed since it was shown. Repeat the marker" in session.reply["systemMessage"]
    session.prompt("[cue:keep]")
    assert card(learned).is_rule


def test_keep_accepts_an_agents_change_to_a_rule(app, user, session, learn, card, notice):
    rule = learn(user, "The dev server uses port 3000")
    edit(app.call(session.caller), rule.id, CardEdit(summary="The dev server uses port 8080"))
    assert "8080" in notice()
    session.prompt("[cue:keep]")
    assert card(rule).summary.endswith("8080")


def test_a_drafted_rule_replaces_the_one_it_contradicts(app, user, session, learn, card):
    old = learn(user, "Use pnpm, never npm")
    told = session.prompt("From now on use npm for installs")
    assert f"contradict [{old.id}]" in told
    assert f"in place of [{old.id}]" in session.reply["systemMessage"]
    session.prompt("[cue:keep]")
    (new,) = list_cards(app.call(user)).cards
    assert (new.is_rule, card(old).superseded_by) == (True, new.id)


def test_an_agents_rule_that_contradicts_is_pointed_out(user, session, learn, card, notice):
    old = learn(user, "Use pnpm, never npm")
    session.prompt("npm it is, then")
    new = learn(session.caller, "Use npm, not pnpm", said="npm it is, then")
    assert [each.id for each in new.contradicts] == [old.id]
    assert "Use pnpm, never npm" in notice()
    assert card(old).status == "active"
    session.prompt("[cue:keep]")
    assert card(old).status == "superseded"
    session.prompt("[cue:drop]")
    assert (card(old).status, card(new).status) == ("active", "retired")


@pytest.mark.parametrize(
    ("said", "status"), [("We use npm now, not pnpm", "superseded"), ("Fix the build", "active")]
)
def test_only_a_sentence_against_the_old_rule_replaces_it_unasked(
    user, session, learn, card, said, status
):
    old = learn(user, "Use pnpm, never npm", on_command=["npm"], guard=True)
    session.prompt(said)
    new = learn(session.caller, "Install with npm", said=said, supersedes=old.id)
    assert (card(old).status, card(new).status) == (status, "active")
    session.prompt("[cue:keep]")
    assert card(old).superseded_by == new.id


def test_a_projects_rule_does_not_replace_one_for_all_projects(user, session, learn, card):
    old = learn(user, "Use pnpm, never npm", scope="user")
    session.prompt("remember: use npm, not pnpm")
    assert f"[cue:drop {old.id}]" in session.reply["systemMessage"]
    session.prompt("[cue:keep]")
    assert card(old).status == "active"


def test_the_users_own_learn_names_the_old_rule(user, learn):
    old = learn(user, "Use tabs for indentation")
    assert f"cuecard forget {old.id}" in learn(user, "Use spaces for indentation").note


@pytest.mark.parametrize(
    ("marker", "told", "status"),
    [
        ("[cue:drop {rule}]", "Dropped [{rule}]", "retired"),
        ("[cue:keep]", "Retired [{rule}]", "retired"),
        ("[cue:drop]", "[{rule}] stays as it is", "active"),
    ],
)
def test_an_agents_wish_to_retire_a_rule_is_told_and_settled_plainly(
    app, user, session, learn, card, notice, marker, told, status
):
    rule = learn(user, "Never run go vet", on_command=["go vet"], guard=True).id
    edit(app.call(session.caller), rule, CardEdit(status="retired"))
    assert f'"Never run go vet", which holds until you type [cue:drop {rule}].' in notice()
    session.prompt(marker.format(rule=rule))
    assert told.format(rule=rule) in session.reply["systemMessage"]
    assert (card(rule).status, list_cards(app.call(user), status="draft").total) == (status, 0)


def test_a_proposed_match_is_shown_in_words(app, user, session, learn, notice):
    wanted = CardEdit(on_edit=[{"files": ["src/**", "!src/cli/**"], "adds": "print"}])
    edit(app.call(session.caller), learn(user, "Log, and do not print").id, wanted)
    assert '"on_edit: adds /print/ to src/**, except src/cli/**"' in notice()
