import pytest

from cuecard.briefing import api as briefing
from cuecard.editing import api as editing
from cuecard.learnings import api as learnings
from cuecard.roles import api as roles
from cuecard.schema.activity import Preview
from cuecard.schema.cards import Card, Learn
from cuecard.schema.knowledge import KnowledgeEdit
from cuecard.schema.roles import Bind, Deliver


def test_a_long_card_is_listed_with_its_path_and_the_rules(add, bound):
    card = add("refund", long=True)

    text = bound().prompt("How does a Refund work?")

    assert f"[{card.id}] memory from user" in text
    assert f"GET /v1/cards/{card.id}\n" in text
    assert text.count("\nAPI base: http://127.0.0.1:1/t/") == 1
    for rule in ("before you reply or act", "only through the API", "If a read fails, say so"):
        assert rule in text
    assert "Filler" not in text


@pytest.mark.parametrize(
    ("keyword", "prompt", "fits"),
    [
        ("ai", "send an email", False),
        ("ai", "the AI, again", True),
        ("cart", "see cartography", False),
        ("cart", "see cart_total.py", True),
        ("c++", "plain c here", False),
        ("c++", "in C++17", True),
        ("gift card", "a gift\n card", True),
        ("退款", "请处理退款问题", True),
        ("vat", "请问VAT怎么算", True),
        ("straße", "STRASSE", True),
        ("the", "the end", False),
        ("reviewer", "[cue:use Reviewer] go", False),
    ],
)
def test_keywords_match_as_whole_words(app, add, bound, user, keyword, prompt, fits):
    add(keyword, title="Zzz")

    found = briefing.preview(app.call(user), Preview(prompt=prompt, role="Reviewer")).cards

    assert any(choice.reason == "keyword" for choice in found) == fits


def test_an_id_outranks_a_title_and_a_title_a_keyword(app, user, add):
    by_keyword, by_title, by_id = add("alpha"), add("beta", title="Tax rules"), add("gamma")
    message = Deliver(message=f"alpha, tax rules and {by_id.id}")

    reads = roles.deliver(app.call(user), "Reviewer", message).required_reads

    assert [(r.id, r.score) for r in reads] == [
        (by_id.id, 105),
        (by_title.id, 85),
        (by_keyword.id, 25),
    ]


def test_ordinary_recall_finds_a_card_that_no_keyword_names(app, add, bound):
    content = "Invoices are rounded per line with bankers rounding, never on the invoice total."
    card = add("zzz", title="Invoice rounding happens per line", content=content)
    app.core.recall.wait_for_keywords(10)

    assert card.id in bound().prompt("Why are invoices rounded per line with bankers rounding?")


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_tool_input_and_output_call_up_cards_once_a_turn(app, add, bound, clock, host):
    first, second = add("refund"), add("chargeback")
    session = bound(host=host)

    text = session.shell("grep refund notes", "x\n" * 40_000 + "a chargeback")
    viewed = app.core.cards.get(first.id).viewed_at
    clock.advance(minutes=1)

    assert text.count(f"[{first.id}]") == text.count(f"[{second.id}]") == 1
    assert session.shell("echo refund", "chargeback") == ""
    assert (
        viewed == app.core.cards.get(first.id).viewed_at == app.core.cards.get(first.id).recalled_at
    )
    assert viewed is not None


def test_the_result_of_a_tool_other_than_the_shell_is_scored(add, bound):
    card, session = add("refund"), bound()
    call = {"tool_name": "Read", "tool_input": {"file_path": "a.md"}, "tool_use_id": "1"}

    text = session.event("PostToolUse", tool_response={"file": {"content": "A refund"}}, **call)

    assert card.id in text


def test_the_middle_of_long_output_and_the_projects_own_path_are_not_scored(add, bound):
    add("refund"), add("shop")
    session = bound()

    assert session.shell("make", "x " * 10_000 + "refund" + " x" * 10_000) == ""
    assert session.read("README.md") == ""


def test_an_edited_card_comes_back_and_a_later_turn_gets_one_line(app, user, add, bound):
    card, session = add("refund"), bound()
    session.prompt("refund")

    roles.edit_knowledge(app.call(user), card.id, KnowledgeEdit(content="Now within 30 days."))

    assert "| Now within 30 days." in session.before("echo refund")
    later = session.prompt("refund again")
    assert card.id in later
    assert "30 days" not in later


def test_cards_that_were_seen_do_not_hide_a_new_one(add, bound):
    ids = {add("refund", long=True).id for _ in range(4)}
    session = bound()

    first, second = session.prompt("refund"), session.before("echo refund")

    assert sum(card in first for card in ids) == 3
    assert "1 more left out" in first
    assert {card for card in ids if card in second} == {card for card in ids if card not in first}


def test_a_roles_cards_leave_room_for_a_learning_that_matches_the_call(app, user, add, bound):
    ids = {add("deploy").id for _ in range(3)}
    learned = learnings.learn(
        app.call(user), Learn(summary="Tag first", on_command=["make deploy"])
    )
    session = bound()

    before, after = session.before("make deploy"), session.after("make deploy")

    assert learned.id in before
    assert [sum(card in text for card in ids) for text in (before, after)] == [2, 1]


def test_one_common_keyword_forces_no_read_and_postpones_nothing(app, add, bound):
    ids = [add("code", title=f"Zzz {number}", long=True).id for number in range(13)]
    session = bound()

    assert session.prompt("some code").count(", optional: GET") == 3
    assert session.before("echo code") == session.prompt("more code") == ""
    assert not any(card.recalled_at for card in app.core.cards.get_many(ids).values())


def test_an_unread_card_gets_one_reminder(app, user, add, bound):
    fetched, skipped, short = add("aa", long=True), add("bb", long=True), add("cc")
    session = bound()
    assert "| Body-of-2." in session.prompt("aa bb cc")

    editing.read(app.call(session.caller), fetched.id)

    assert session.before("ls") == ""
    assert roles.binding_status(app.call(user), session.id).unread == [skipped.id]
    reminder = session.prompt("Go on")
    assert [card.id in reminder for card in (fetched, skipped, short)] == [False, True, False]
    assert "API base: " in reminder
    assert session.prompt("And on") == ""


def test_a_short_card_that_had_to_be_shortened_does_not_count_as_read(app, user, add, bound):
    made = [add(word, content=f"{word}-text " + "y" * 600) for word in ("aa", "bb", "cc")]
    session = bound()

    text = session.prompt("aa bb cc")

    cut = {card.id for card in made if card.detail not in text}
    assert cut
    assert set(roles.binding_status(app.call(user), session.id).unread) == cut
    assert len(text.encode()) <= 2000


def test_a_card_that_gemini_could_not_carry_waits_for_the_next_cue(app, add, bound):
    card, session = add("refund"), bound(host="gemini")

    assert session.before("echo refund") == ""
    assert app.core.cards.get(card.id).viewed_at is None
    assert card.id in session.after("ls")


def test_a_briefing_shows_plans_memories_and_skills(app, user, add, new_session):
    made = [add("aa", kind="plan"), add("bb"), add("cc", kind="skill")]
    session = new_session()
    roles.bind(app.call(user), Bind(session=session.id, role="Reviewer"))

    text = session.start()

    assert all(card.id in text and card.summary in text for card in made)
    assert app.core.cards.get(made[1].id).viewed_at is None


def test_an_imported_card_that_breaks_the_limits_is_delivered_and_edited(app, user, bound, clock):
    times = {"created_at": clock(), "updated_at": clock()}
    fields = {"kind": "plan", "scope": "role", "role": "Reviewer", "keywords": ["cart"]}
    app.core.cards.put(Card(id="old", summary="T" * 500, detail="x" * 20_000, **fields, **times))

    assert "[old]" in bound().prompt("the cart")
    assert roles.edit_knowledge(app.call(user), "old", KnowledgeEdit(focus="carts")).revision == 2


def test_policy_changes_apply_at_once_and_by_role(app, add, bound):
    mine = [add("refund", long=True).id for _ in range(6)]
    theirs = add("refund", role="Writer")
    reviewer, writer = bound(), bound("Writer")

    app.core.settings.set("roles.required_reads", 5)
    app.core.settings.set("roles.overrides.Reviewer.cues", "prompt")

    assert reviewer.shell("echo refund", "refund") == ""
    assert theirs.id in writer.before("echo refund")
    text = reviewer.prompt("refund")
    assert sum(card in text for card in mine) == 5


def test_a_preview_gives_the_text_of_a_delivery_without_its_effects(app, user, add, clock):
    done = add("refund", kind="plan", plan={"status": "done"})
    add("idle")
    card = add("refund", long=True)
    clock.advance(hours=73)

    previewed = briefing.preview(app.call(user), Preview(prompt="a refund", role="Reviewer"))

    assert app.core.cards.get_many([card.id, done.id]) == {card.id: card, done.id: done}
    assert app.roles.consolidations.of("Reviewer") == []
    packet = roles.deliver(app.call(user), "Reviewer", Deliver(message="a refund"))
    assert packet.text == previewed.text
    assert "| You review code with care." in packet.text
    assert [(read.id, read.whole) for read in packet.required_reads] == [(card.id, False)]
    assert app.core.cards.get(card.id).viewed_at is not None
    assert app.core.cards.get(done.id).status == "archived"
    assert len(app.roles.consolidations.of("Reviewer")) == 1
