"""Edits, conflicts, retirements and purges."""

import threading

import psycopg
import pytest

from cuecard.editing import api as editing
from cuecard.schema.capture import Decision
from cuecard.team.address import OfflineError
from cuecard.team.content import LINEAGE_LENGTH
from cuecard.team.server import Server
from tests.support.program import files_holding
from tests.support.waiting import ManualClock, eventually
from tests.team.members import settle


@pytest.fixture
def lose_reply(monkeypatch):
    """Syncs, with the server's reply to the push lost after its commit."""
    push = Server.push

    def push_and_fail(*arguments):
        push(*arguments)
        raise KeyError

    def sync(member):
        with monkeypatch.context() as patch:
            patch.setattr(Server, "push", push_and_fail)
            with pytest.raises(Exception, match="KeyError"):
                member.sync()

    return sync


def test_whoever_rewords_a_card_becomes_its_author(ada, bo, card):
    bo.edit(card, tags=["deploy"])
    settle(bo, ada)
    assert (ada.card(card).origin, ada.card(card).author) == ("user", "ada")
    assert ada.card(card).tags == ["deploy"]
    bo.edit(card, summary="Deploy with make release")
    settle(bo, ada)
    assert (ada.card(card).origin, ada.card(card).author) == ("teammate", "bo")
    assert ada.card(card).summary == "Deploy with make release"


def test_the_losing_text_waits_in_review_and_can_still_win(ada, bo, card):
    ada.edit(card, summary="Ada's wording")
    bo.edit(card, summary="Bo's wording")
    settle(ada, bo)
    assert ada.summaries() == bo.summaries() == ["Ada's wording"]
    assert (ada.status().conflicts, bo.status().conflicts) == (0, 1)

    [item] = editing.pending(bo.app.call(bo.user), "draft").items
    assert (item.card.summary, item.card.proposal.card) == ("Bo's wording", card)
    assert item.card.author == "bo"
    editing.decide(bo.app.call(bo.user), item.card.id, Decision(action="accept"))
    settle(bo, ada)
    assert ada.summaries() == bo.summaries() == ["Bo's wording"]
    assert bo.status().conflicts == 0


def test_a_losing_text_does_not_expire(member, ada, card):
    cy = member("cy", clock=ManualClock())
    cy.connect()
    ada.edit(card, summary="Ada's wording")
    cy.edit(card, summary="Cy's wording")
    settle(ada, cy)
    cy.clock.advance(days=400)
    assert editing.pending(cy.app.call(cy.user), "draft").total == 1


def test_edits_of_different_fields_are_both_kept(ada, bo, card):
    ada.edit(card, summary="Ada's wording")
    bo.edit(card, on_command=["make"], status="retired")
    settle(ada, bo)
    for each in (ada, bo):
        merged = each.card(card)
        assert (merged.summary, merged.on_command) == ("Ada's wording", ["make"])
        assert (merged.status, merged.author, each.status().conflicts) == ("retired", "ada", 0)


def test_an_edit_that_overtakes_ours_between_pull_and_push_is_merged(ada, bo, card, monkeypatch):
    push, overtake = Server.push, [ada.sync]

    def push_late(*arguments):
        if overtake:
            overtake.pop()()
        return push(*arguments)

    ada.edit(card, summary="Ada's wording")
    bo.edit(card, impact=0.9)
    monkeypatch.setattr(Server, "push", push_late)
    assert bo.sync().pending == 0
    ada.sync()
    assert (ada.card(card).summary, ada.card(card).impact) == ("Ada's wording", 0.9)


def test_a_teammate_who_was_long_away_just_catches_up(ada, bo, card):
    for number in range(LINEAGE_LENGTH + 2):
        ada.edit(card, summary=f"Wording {number}")
        ada.sync()
    assert (bo.sync().conflicts, bo.summaries()) == (0, ada.summaries())


def test_clocks_decide_nothing(member):
    early, late = member("early", clock=ManualClock()), member("late", clock=ManualClock())
    early.clock.advance(days=-400)
    late.clock.advance(days=400)
    card = late.learn("Written in the future")
    late.connect()
    early.connect()
    assert early.card(card).updated_at <= early.clock()
    early.edit(card, summary="Corrected in the past")
    settle(early, late)
    assert late.summaries() == ["Corrected in the past"]


def test_a_slow_commit_is_not_overtaken(member, ada, bo, postgres, database, url):
    """With a plain sequence, Cy would read Bo's later number and never look at Ada's."""
    cy = member("cy")
    cy.connect()
    postgres.sql(
        database,
        "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS"
        " 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END';"
        " CREATE CONSTRAINT TRIGGER stall AFTER INSERT ON cuecard.cards INITIALLY DEFERRED"
        " FOR EACH ROW WHEN (new.author = 'ada') EXECUTE FUNCTION stall()",
    )
    waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
    threads = []
    with psycopg.connect(url, autocommit=True) as gate:
        gate.execute("SELECT pg_advisory_lock(7)")
        for each in (ada, bo):
            each.learn(f"From {each.name}")
            threads.append(threading.Thread(target=each.sync))
            threads[-1].start()
            eventually(
                lambda: (
                    postgres.sql(database, waiting) == [(len(threads),)]
                    or not threads[-1].is_alive()
                )
            )
        cy.sync()
    for thread in threads:
        thread.join()
    cy.sync()
    assert cy.summaries() == ["From ada", "From bo"]


def test_a_lost_reply_makes_no_conflict_with_ourselves(ada, bo, card, lose_reply):
    ada.edit(card, summary="Second wording")
    lose_reply(ada)
    ada.edit(card, summary="Third wording")
    settle(ada, bo)
    assert (bo.summaries(), ada.status().conflicts) == (["Third wording"], 0)


def test_a_purge_follows_a_card_whose_reply_was_lost(ada, lose_reply, on_server):
    card = ada.learn("Regretted at once")
    lose_reply(ada)
    ada.forget(card, purge=True)
    ada.sync()
    assert ada.card(card) is None
    assert "Regretted" not in on_server()


def test_retiring_superseding_and_reviving_spread(ada, bo, card):
    bo.forget(card)
    settle(bo, ada)
    assert ada.card(card).status == "retired"
    ada.edit(card, status="active")
    settle(ada, bo)
    assert bo.card(card).status == "active"
    newer = ada.learn("Deploy from the pipeline", supersedes=card)
    settle(ada, bo)
    assert (bo.card(card).status, bo.card(card).superseded_by) == ("superseded", newer)


def test_a_purge_erases_the_text_everywhere_and_beats_an_edit(ada, bo, on_server):
    card = ada.learn("Zanzibar is the codename", on_command=["make"])
    settle(ada, bo)
    assert "Zanzibar" in bo.session().before("make")
    ada.edit(card, summary="Zanzibar, says Ada")
    bo.edit(card, summary="Zanzibar, says Bo")
    settle(ada, bo)
    bo.app.tidy()
    bo.edit(card, detail="Zanzibar again")
    assert len(files_holding(bo.home, "Zanzibar")) > 1

    ada.forget(card, purge=True)
    settle(ada, bo)

    assert "Zanzibar" not in on_server()
    assert files_holding(bo.home, "anzibar") == files_holding(ada.home, "anzibar") == []
    assert bo.status().pending == 0


def test_a_purge_made_offline_beats_a_later_edit(ada, bo, card, postgres):
    postgres.stop()
    ada.forget(card, purge=True)
    with pytest.raises(OfflineError):
        ada.sync()
    postgres.start()
    bo.edit(card, summary="Still here?")
    settle(bo, ada)
    assert ada.card(card) is bo.card(card) is None


@pytest.mark.parametrize(
    ("away", "back"),
    [({"status": "draft"}, {"status": "active"}), ({"scope": "user"}, {"scope": "project"})],
)
def test_a_card_that_turns_private_is_withdrawn(ada, bo, card, on_server, away, back):
    ada.edit(card, summary="Now PRIVATE", **away)
    settle(ada, bo)
    assert "make ship" not in on_server()
    assert "PRIVATE" not in on_server()
    assert (bo.card(card).status, bo.card(card).summary) == ("retired", "Deploy with make ship")
    assert ada.card(card).summary == "Now PRIVATE"
    assert ada.status().pending == bo.status().pending == 0

    ada.edit(card, summary="Shared again", **back)
    settle(ada, bo)
    assert bo.summaries() == ["Shared again"]


def test_a_teammate_may_revive_a_withdrawn_card_without_touching_our_draft(ada, bo, card):
    ada.edit(card, summary="My draft", status="draft")
    settle(ada, bo)
    bo.edit(card, status="active")
    settle(bo, ada)
    assert (bo.card(card).status, ada.card(card).summary) == ("active", "My draft")
    assert [skipped.id for skipped in ada.status().skipped] == [card]

    ada.forget(card)
    settle(ada, bo)
    assert ada.summaries() == bo.summaries() == ["Deploy with make ship"]
    assert ada.status().skipped == []
