import pytest

from cuecard.editing import api as editing
from cuecard.errors import ConflictError, InvalidError, RefusedError
from cuecard.roles import api as roles
from cuecard.schema.capture import Decision
from cuecard.schema.cards import CardEdit
from cuecard.schema.knowledge import ConsolidationResult, KnowledgeEdit
from tests.support.program import files_holding

SUMMARY = {"title": "Summed up", "focus": "money", "keywords": ["money"], "content": "All of it."}


def plan(status=None, steps=None, **fields):
    listed = None if steps is None else [{"title": "t"} | step for step in steps]
    return {"kind": "plan", "plan": {"status": status, "steps": listed, **fields}}


def result(*memories):
    return ConsolidationResult(memories=list(memories or [SUMMARY]))


@pytest.mark.parametrize(
    ("field", "fields"),
    [
        ("title", {"title": "x" * 81}),
        ("title", {"title": " "}),
        ("focus", {"focus": "two\nlines"}),
        ("focus", {"focus": "x" * 81}),
        ("keywords", {"keywords": [" "]}),
        ("keywords", {"keywords": [f"k{n}" for n in range(25)]}),
        ("keywords.0", {"keywords": ["k" * 33]}),
        ("keywords.1", {"keywords": ["ok", "--"]}),
        ("content", {"content": ""}),
        ("content", {"content": "x" * 4001}),
        ("content", {"content": "x" * 4000, "keywords": [f"{n:032}" for n in range(24)]}),
        ("content", {"kind": "skill", "content": "x" * 70_000}),
        ("source", {"source": "x" * 241}),
        ("plan", {"plan": {"status": "done"}}),
        ("steps", plan(steps=[])),
        ("steps", plan(steps=[{}] * 101)),
        ("steps", plan(steps=[{"id": "a"}, {"id": "a"}])),
        ("steps", plan("in_progress", [{}])),
        ("steps", plan("paused", [{"status": "in_progress"}] * 2)),
        ("steps", plan("done", [{"status": "done"}, {}])),
        ("steps.0.title", plan(steps=[{"title": "x" * 121}])),
        ("steps.1.detail", plan(steps=[{}, {"detail": "x" * 601}])),
        ("current_step_id", plan(None, [{"status": "in_progress"}, {}], current_step_id="s2")),
        ("current_step_id", plan(None, [{}], current_step_id="s1")),
        ("next_action", plan(next_action="x" * 601)),
    ],
)
def test_a_refusal_names_the_field_and_stores_nothing(app, add, field, fields):
    with pytest.raises(InvalidError, match=f"^{field}: "):
        add("refund", **fields)

    assert app.core.cards.shelves() == []


def test_limits_count_code_points_and_a_role_may_raise_them(app, add):
    card = add("vat", title="😀" * 80, keywords=[" VAT ", "vat", "tax"], content="語" * 4000)
    app.core.settings.set("roles.overrides.Writer.limits.title", 100)

    assert card.keywords == ["VAT", "tax"]
    assert add("vat", title="x" * 100, role="Writer").role == "Writer"
    with pytest.raises(InvalidError, match="title"):
        add("vat", title="x" * 100)


def test_the_generic_edit_applies_the_limits_and_the_revision(app, user, add):
    card = add("refund")

    for field, edit in {"title": {"summary": "x" * 81}, "scope": {"scope": "user"}}.items():
        with pytest.raises(InvalidError, match=field):
            editing.edit(app.call(user), card.id, CardEdit(**edit))
    assert editing.edit(app.call(user), card.id, CardEdit(detail="New.", revision=1)).viewed_at
    with pytest.raises(ConflictError, match="revision"):
        roles.edit_knowledge(app.call(user), card.id, KnowledgeEdit(content="Stale.", revision=1))
    assert app.core.cards.get(card.id).detail == "New."


def test_a_plan_keeps_its_history_and_is_archived_72_hours_after_it_is_done(
    app, user, add, bound, clock
):
    card, session = add("cart", **plan(steps=[{}, {}])), bound()

    for moves in ({"s1": "in_progress"}, {"s1": "done"}, {"s2": "done"}):
        roles.edit_knowledge(app.call(user), card.id, KnowledgeEdit(plan={"step_status": moves}))

    plans = [revision.plan for revision in editing.history(app.call(user), card.id).revisions]
    assert [p.current_step_id for p in plans] == [None, "s1", "s2", None]
    assert plans[-1].status == "done"
    assert plans[-1].steps[0].started_at == plans[1].steps[0].started_at is not None
    clock.advance(hours=71)
    assert card.id in session.prompt("cart")
    clock.advance(hours=2)
    assert session.before("echo cart") == ""
    assert app.core.cards.get(card.id).status == "active"
    assert session.prompt("cart") == ""
    assert app.core.cards.get(card.id).status == "archived"
    assert app.core.cards.get(card.id).plan.archived_at


def test_an_edit_that_leaves_a_plan_under_way_begins_its_next_step(app, user, add):
    card = add("cart", **plan(steps=[{"title": "a"}, {"title": "b"}]))

    def edit(**fields):
        return roles.edit_knowledge(
            app.call(user), card.id, KnowledgeEdit(plan=fields)
        ).plan.current_step_id

    assert edit(status="in_progress") == "s1"
    assert edit(step_status={"s1": "done"}) == "s2"
    assert edit(steps=[{"title": "a"}, {"title": "c"}]) == "s3"
    with pytest.raises(InvalidError, match="exactly one"):
        edit(status="in_progress", steps=[{"title": "c", "status": "not_started"}])
    with pytest.raises(InvalidError, match="s3 is not"):
        edit(status="done")


def test_reading_reopens_the_edit_window_but_does_not_delay_consolidation(
    app, user, add, bound, clock
):
    agent = bound().caller
    card = add("refund", caller=agent)
    clock.advance(hours=25)
    editing.read(app.call(user), card.id)

    for attempt in (
        lambda: editing.edit(app.call(user), card.id, CardEdit(detail="Late.")),
        lambda: editing.forget(app.call(agent), card.id),
    ):
        with pytest.raises(ConflictError, match="edit window"):
            attempt()
    clock.advance(hours=48)
    assert editing.read(app.call(agent), card.id).recalled_at is None
    assert roles.open_consolidation(app.call(user), "Reviewer").consolidation.inputs == [card.id]
    assert editing.edit(app.call(agent), card.id, CardEdit(detail="In time.")).revision == 2


def test_the_manager_opens_due_work_and_offers_it_once(app, user, add, bound, clock):
    session = bound()
    oldest, recalled = add("aa"), add("bb")
    clock.advance(hours=47)
    eligible = add("cc")
    clock.advance(hours=2)
    add("dd")
    clock.advance(hours=22)
    assert "consolidate" not in session.prompt("bb")

    clock.advance(hours=20)

    assert "consolidation is due for 2" in session.prompt("Hello")
    assert session.prompt("Hello again") == ""
    [work] = roles.list_consolidations(app.call(user), "Reviewer").consolidations
    assert work.inputs == [oldest.id, eligible.id]
    assert app.core.cards.get(recalled.id).recalled_at


def test_a_result_is_stored_once_with_links_and_spares_an_edited_input(
    app, user, add, bound, clock
):
    session = bound()
    kept, edited = add("aa"), add("bb")
    clock.advance(hours=73)
    work = roles.open_consolidation(app.call(session.caller), None).consolidation
    roles.reopen_memory(app.call(user), edited.id)
    roles.edit_knowledge(app.call(user), edited.id, KnowledgeEdit(content="Newer."))

    with pytest.raises(InvalidError, match=r"^memories\.1\.focus"):
        roles.complete_consolidation(
            app.call(user), work.id, result(SUMMARY, SUMMARY | {"focus": ""})
        )
    assert app.core.cards.count(["role:Reviewer"], status=None) == 2
    done = roles.complete_consolidation(app.call(session.caller), work.id, result())

    assert roles.complete_consolidation(app.call(user), work.id, result(SUMMARY, SUMMARY)) == done
    [output] = done.outputs
    assert (output.memory.tier, output.memory.inputs) == ("consolidated", [kept.id])
    assert done.consolidation.skipped == [edited.id]
    assert app.core.cards.get(kept.id).detail == kept.detail
    assert app.core.cards.get(edited.id).memory.consolidated_at is None
    text = session.prompt("aa bb money")
    assert [card.id in text for card in (kept, edited, output)] == [False, True, True]
    for card in (kept, output):
        with pytest.raises(ConflictError, match="immutable"):
            editing.edit(app.call(user), card.id, CardEdit(detail="Changed."))
    with pytest.raises(ConflictError, match="immutable"):
        editing.forget(app.call(session.caller), output.id)
    assert editing.forget(app.call(user), output.id).status == "retired"


def test_superseded_work_is_closed(app, user, add, clock):
    add("aa")
    clock.advance(hours=25)
    with pytest.raises(ConflictError, match="72 hours"):
        roles.open_consolidation(app.call(user), "Reviewer")
    first = roles.open_consolidation(app.call(user), "Reviewer", force=True).consolidation
    add("bb")
    assert roles.open_consolidation(app.call(user), "Reviewer", force=True).consolidation == first
    clock.advance(hours=25)

    roles.open_consolidation(app.call(user), "Reviewer", force=True)

    assert [w.status for w in app.roles.consolidations.of("Reviewer")] == [
        "requested",
        "superseded",
    ]
    with pytest.raises(ConflictError, match="superseded"):
        roles.complete_consolidation(app.call(user), first.id, result())


def test_with_no_agent_the_manager_consolidates_word_for_word(app, user, add, clock):
    made = [add("aa", content="First."), add("bb", content="Second."), add("cc", focus="other")]
    clock.advance(hours=73)
    app.tidy()
    assert editing.list_cards(app.call(user), role="Reviewer").total == 3

    clock.advance(hours=169)
    app.tidy()

    left = editing.list_cards(app.call(user), role="Reviewer").cards
    assert sorted(len(card.memory.inputs) for card in left) == [1, 2]
    for card in made:
        assert any(card.detail in c.detail and card.keywords[0] in c.keywords for c in left)


def test_a_purge_reaches_the_consolidated_memory_that_quotes_it(app, home, user, add, clock):
    secret, beside = add("aa", content="The vault is in Zurich."), add("bb", content="Second.")
    apart = add("cc", focus="other")
    for hours in (73, 169):
        clock.advance(hours=hours)
        app.tidy()
    assert files_holding(home, "in Zurich")

    editing.forget(app.call(user), secret.id, purge=True)

    left = editing.list_cards(app.call(user), role="Reviewer").cards
    assert {(c.memory.tier, *(c.memory.inputs or [c.id])) for c in left} == {
        ("recent", beside.id),
        ("consolidated", apart.id),
    }
    assert files_holding(home, "in Zurich") == []


def test_an_agents_words_in_the_users_plan_wait_and_cannot_undo_later_work(app, user, add, bound):
    agent, card = bound().caller, add("cart", **plan(steps=[{}, {}]))

    def propose(title):
        return roles.edit_knowledge(app.call(agent), card.id, KnowledgeEdit(title=title))

    first, second = propose("Basket"), propose("Trolley")

    assert app.core.cards.get(card.id) == card
    assert editing.list_cards(app.call(user), status="draft").total == 2
    with pytest.raises(RefusedError):
        editing.edit(app.call(agent), first.id, CardEdit(status="active"))
    assert editing.decide(app.call(user), first.id, Decision(action="accept")).summary == "Basket"
    with pytest.raises(ConflictError, match="was changed after this draft"):
        editing.decide(app.call(user), second.id, Decision(action="accept"))
