"""remember, review and why."""

import pytest

RULE = "Staging is wiped every Monday"


@pytest.mark.parametrize(
    "typed",
    [
        "/cuecard:remember",
        "/cuecard-remember",
        "$cuecard-remember",
        "[$cuecard-remember](/home/me/.codex/skills/cuecard-remember/SKILL.md)",
        "remember:",
    ],
)
def test_remember_saves_the_users_words_and_the_agent_adds_matches(app, session, learn, typed):
    told = session.prompt(f"{typed} {RULE}")
    assert RULE in session.reply["systemMessage"]
    saved = learn("Keep nothing on staging", said=RULE, on_command=["seed staging"])
    (card,) = app.core.cards.newest(app.call(session.caller).shelves, status=None)
    assert (card.id, card.summary, card.is_rule) == (saved, RULE, True)
    assert card.on_command == ["seed staging"]
    assert saved in told


def test_without_words_the_agent_words_the_lesson(session, learn, card, notice):
    session.prompt("/cuecard:remember")
    saved = learn(RULE)
    assert not card(saved).is_rule
    assert RULE in notice()
    session.prompt("[cue:keep]")
    assert card(saved).is_rule


@pytest.mark.parametrize(
    "prompt", [f"Explain /cuecard:remember {RULE}", f"/cuecard:remembered {RULE}", "/cuecard:why x"]
)
def test_other_prompts_save_nothing(app, session, prompt):
    session.prompt(prompt)
    assert not app.core.cards.shelves()


def test_review_lists_a_page_and_one_marker_keeps_what_was_listed(
    app, new_session, session, command, learn, card, notice
):
    assert command("review")["items"] == []
    earlier = new_session().caller
    drafts = [learn(f"Habit {n * 4}", earlier, scope="user") for n in "abcdefghij"]
    session.prompt("/cuecard:review")
    page = command("review")
    listed, shown = [item["id"] for item in page["items"]], notice()
    assert (len(listed), page["left"]) == (8, 2)
    assert all(f'[{id}] "{card(id).summary}"' in shown for id in listed)
    session.prompt(f"[cue:drop {listed[0]}] [cue:keep]")
    assert card(listed[0]).status == "retired"
    assert {id for id in drafts if card(id).is_rule} == set(listed[1:])
    assert len(command("review")["items"]) == 2


def test_keeping_a_doubted_card_ends_the_doubt(user, session, command, learn, notice):
    check = {"type": "glob_exists", "target": "gone.txt"}
    doubted = learn("The list is in one file", user, checks=[check])
    assert [item["kind"] for item in command("review")["items"]] == ["outdated"]
    assert doubted in notice()
    session.prompt(f"[cue:keep {doubted}]")
    assert command("review")["items"] == []


def test_why_names_this_sessions_cards_and_their_reasons(new_session, session, command, learn):
    assert command("why")["deliveries"] == []
    make, push = (learn(f"Mind {words}", on_command=[words]) for words in ("make", "git push"))
    session.shell("make all")
    new_session().shell("git push")
    (delivery,) = command("why")["deliveries"]
    assert "make all" in delivery["cue"]
    assert delivery["cards"] == [
        {"id": make, "text": "Mind make", "why": "matches the command: make"}
    ]
    assert command("why", f"[{make}]")["deliveries"] == [delivery]
    assert command("why", push)["deliveries"] == []
