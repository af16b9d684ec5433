"""What a scan teaches, and what forgetting takes back."""

from datetime import timedelta

import pytest

from cuecard.purging import purge_cards
from tests.support.program import files_holding

MISSING = "Makefile:2: *** BOARD is not set.  Stop."
RULE = "Never deploy on Fridays."


def mended(session):
    return session.prompt("Build it").shell("make", MISSING, 2).shell("make BOARD=zeppelin")


@pytest.fixture
def tested(past):
    for days in (90, 80, 70):
        past(days_ago=days).prompt("Check it").shell("mise run test:ci", "ok  12 passed")


def test_a_new_sessions_briefing_names_the_test_command(history, tested, new_session):
    assert "mise" not in new_session().start()

    assert history.scan().commands == ["These work: `mise run test:ci`."]
    assert "`mise run test:ci`" in new_session().start()


def test_a_fix_has_the_date_of_its_session_and_is_counted_once(history, past):
    session = mended(past(days_ago=12))
    [lesson] = history.scan().fixes
    [card] = history.cards()
    assert (card.id, card.fix.worked) == (lesson.id, "make BOARD=zeppelin")
    assert abs(card.created_at - session.at) < timedelta(minutes=1)

    session.say("Built.")
    assert history.scan().cards == 0
    assert history.cards() == [card]


def test_rules_that_were_repeated_come_first_and_wait_as_drafts(history, past, new_session):
    for days in (60, 50, 40):
        past(days_ago=days).turn(RULE)
    past(days_ago=1).turn("Always use tabs in Makefiles.")

    drafts = history.scan().drafts

    assert [(each.summary, each.sessions) for each in drafts] == [
        (RULE, 3),
        ("Always use tabs in Makefiles.", 1),
    ]
    assert {card.status for card in history.cards()} == {"draft"}
    assert "Fridays" not in new_session().start()


def test_our_own_commands_are_no_corrections(history, past):
    past().turn("/cuecard:distil").turn("$cuecard-distil").turn("$cuecard-remember Staging is slow")
    found = history.scan()
    assert ([each.summary for each in found.drafts], found.corrections) == (["Staging is slow"], 0)


def test_a_purged_draft_leaves_the_digest_and_does_not_come_back(history, past, app, home):
    session = past().turn(RULE)
    history.scan()

    purge_cards(app.core, history.cards())
    session.say("Understood.")

    assert history.scan().drafts == []
    assert files_holding(home, "Fridays") == []


def test_forgetting_takes_back_every_lesson(history, past, tested, new_session, home):
    mended(past()).turn(RULE)
    history.scan()
    assert "mise" in new_session().start()

    gone = history.forget()

    assert (gone.sessions, gone.drafts, gone.fixes) == (4, 1, 1)
    assert "mise" not in new_session().start()
    for text in ("zeppelin", "Fridays", "test:ci"):
        assert files_holding(home, text) == [], text


def test_a_scan_after_forgetting_learns_the_same_again(history, past, tested, new_session):
    mended(past()).turn(RULE)
    before = history.scan()
    new_session().start()
    history.forget()

    after = history.scan()

    assert (after.turns, after.cards, after.commands) == (before.turns, 2, before.commands)


def test_forgetting_a_project_erases_its_history(client, past, home):
    mended(past()).say("The walrus is built.")
    client.history_scan()
    assert files_holding(home, "walrus")

    client.project_forget()

    assert files_holding(home, "walrus") + files_holding(home, "zeppelin") == []
