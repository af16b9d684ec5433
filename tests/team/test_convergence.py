import random

import pytest

from tests.team.members import settle
from tests.team.storm import storm


def test_five_managers_converge_through_kills_and_a_crash_of_the_database(postgres, tmp_path):
    outcome = storm(postgres, tmp_path, managers=5, kills=3, restarts=1, steps_between=50)
    assert outcome["faults"] == []
    assert outcome["conflicts"] > 0


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_edits_withdrawals_and_restores_converges(member, postgres, database, seed):
    dice = random.Random(seed)
    team = [member(name) for name in ("ada", "bo", "cy")]
    for number in range(4):
        team[0].put(f"c{number}", f"Card {number}")
    for each in team:
        each.connect()
    copy = None
    for step in range(150):
        each, card = dice.choice(team), f"c{dice.randrange(4)}"
        if step == 50:
            copy = postgres.new_database(template=database)
        elif step == 100:
            postgres.replace(database, copy)
        elif dice.random() < 0.4:
            each.sync()
        elif each.card(card):
            status = dice.choice(["active", "active", "retired", "draft"])
            edits = [{"summary": f"Step {step}"}, {"impact": step / 150}, {"status": status}]
            each.edit(card, **dice.choice(edits))
    settle(*team)
    settle(*team)

    for each in team:
        each.sync()
    newcomer = member("di")
    newcomer.connect()
    for each in team:
        state = each.sync()
        assert (state.pulled + state.pushed + state.pending, state.status) == (0, "ok")
        kept_back = {card.id for card in each.cards("draft")}
        assert {(c.id, c.summary, c.impact) for c in each.cards()} == {
            (c.id, c.summary, c.impact) for c in newcomer.cards() if c.id not in kept_back
        }
