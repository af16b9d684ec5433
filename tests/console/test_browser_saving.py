"""What the console saves is whole, saved once, and goes to the card that the user meant."""

import pytest
from playwright.sync_api import expect

from cuecard.core import Caller
from cuecard.editing import api as editing
from cuecard.roles import api as roles
from cuecard.schema.cards import CardEdit
from cuecard.schema.knowledge import KnowledgeEdit
from cuecard.schema.roles import Bind
from tests.console.conftest import press
from tests.support.repositories import make_repository


def test_edits_merge_by_list_item_and_by_line(page, app, user, learn):
    card = learn("Deploys need the VPN", detail="One\nTwo", on_command=["make ship"], tags=["ops"])
    page.goto(f"/cards/{card}/edit")
    page.get_by_role("textbox", name="Command").last.fill("fly deploy")
    page.get_by_label("Tags").fill("ops, network")
    page.get_by_label("Detail").fill("First\nTwo")
    theirs = {"on_command": ["make ship", "helm upgrade"], "tags": ["vpn"]}
    editing.edit(app.call(user), card, CardEdit(detail="One\nTwo\nThree", **theirs))
    press(page, "Save")

    expect(page.get_by_role("status")).to_contain_text("changes that were made meanwhile")
    saved = app.core.cards.get(card)
    assert saved.on_command == ["make ship", "fly deploy", "helm upgrade"]
    assert (saved.tags, saved.detail) == (["network", "vpn"], "First\nTwo\nThree")


def test_a_true_conflict_is_shown_and_history_can_go_back(page, app, user, learn):
    card = learn("Deploy on Mondays")
    page.goto(f"/cards/{card}/edit")
    page.get_by_label("Summary").fill("Deploy on Tuesdays")
    editing.edit(app.call(user), card, CardEdit(summary="Deploy on Fridays", tags=["ops"]))
    press(page, "Save")
    expect(page.get_by_role("alert").locator("ins")).to_have_text("Fridays")
    expect(page.get_by_label("Summary")).to_have_value("Deploy on Tuesdays")
    assert app.core.cards.get(card).summary == "Deploy on Fridays"

    press(page, "Save")
    expect(page.get_by_role("heading", level=1)).to_have_text("Deploy on Tuesdays")
    assert app.core.cards.get(card).tags == ["ops"]
    press(page.locator("#history .row", has_text="Revision 2"), "Go back to this")
    expect(page.get_by_role("heading", level=1)).to_have_text("Deploy on Fridays")


def test_another_projects_card_is_neither_found_nor_changed(page, app, learn, tmp_path):
    other = learn("Invoices are immutable", Caller("user", str(make_repository(tmp_path / "tax"))))
    page.goto(f"/cards?q={other}")
    expect(page.get_by_text("No card fits")).to_be_visible()
    page.goto(f"/cards/{other}/edit")
    expect(page.get_by_role("alert")).to_contain_text("belongs to the project tax")
    token = page.locator("[name=form_token]").first.input_value()
    for path in ("edit", "retire", "feedback", "revert"):
        form = {"form_token": token, "summary": "Changed", "feedback": "helpful", "to": "1"}
        page.request.post(f"/cards/{other}/{path}", form=form)
    page.request.post(f"/review/{other}", form={"form_token": token, "action": "retire"})
    assert (app.core.cards.get(other).revision, app.core.cards.get(other).helpful) == (1, 0)

    page.get_by_role("link", name="Open it there").click()
    expect(page.locator(".switcher summary")).to_contain_text("tax")
    expect(page.get_by_role("heading", level=1)).to_have_text("Invoices are immutable")


def test_a_rejected_request_to_retire_never_retires_the_card(page, app, learn, project):
    mine = learn("Deploy on Tuesdays")
    editing.forget(app.call(Caller("agent", str(project))), mine)
    page.goto("/review")
    press(page, "Reject")
    expect(page.get_by_role("status")).to_have_text("Rejected; your card is unchanged.")
    page.goto("/cards?status=retired")
    expect(page.locator("#cards")).to_contain_text("rejected change")
    page.get_by_role("link", name="Change to: Deploy on Tuesdays").click()
    press(page, "Review again")
    expect(page.locator("#drafts")).to_have_text("1")
    assert app.core.cards.get(mine).status == "active"


def test_a_new_card_only_adds_to_its_twin(page, app, user, learn):
    kept = {"type": "gotcha", "impact": 0.2, "expires_at": "2099-01-01T12:00:00Z"}
    before = app.core.cards.get(learn("Deploys need the VPN", **kept))
    editing.forget(app.call(user), before.id)
    page.goto("/new-card")
    page.get_by_label("Summary").fill("Deploys need the VPN")
    page.get_by_label("Tags").fill("ops")
    press(page, "Save")
    expect(page.get_by_role("status")).to_contain_text("had been retired, and is now active again")
    after = app.core.cards.get(before.id)
    changed = {name for name, value in after if value != getattr(before, name)}
    assert changed == {"tags", "revision", "updated_at"}


def test_settings_are_saved_whole_or_not_at_all(page, app, user):
    page.goto("/health")
    page.get_by_role("checkbox", name="errors").check()
    page.get_by_label("Cap", exact=True).fill("2.5")
    page.get_by_label("Paused", exact=True).check()
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text(
        "Nothing was saved. Cap: it should be a whole"
    )
    assert app.core.settings.own(app.call(user).workspace.project) == {}

    page.get_by_label("Cap", exact=True).fill("2")
    press(page, "Save")
    expect(page.get_by_role("status")).to_have_text("Saved Triggers, Cap, Paused.")
    settings = app.call(user).settings
    assert (settings.reactions.triggers, settings.paused) == (["errors"], True)


def test_an_agents_progress_on_the_users_plan_shows_at_once(page, app, user, add, new_session):
    steps = [{"title": title} for title in ("Read it", "Run it", "Ship it")]
    plan = add("Audit billing", kind="plan", plan={"steps": steps})
    session = new_session()
    session.start()
    roles.bind(app.call(user), Bind(session=session.id, role="reviewer"))
    page.goto(f"/cards/{plan.id}")
    for change in ({"step_status": {"s1": "done"}, "next_action": "Ask Ines"},
                   {"step_status": {"s2": "done"}}):  # fmt: skip
        roles.edit_knowledge(app.call(session.caller), plan.id, KnowledgeEdit(plan=change))
    expect(page.locator(".steps .done")).to_have_count(2)
    expect(page.locator("#card")).not_to_contain_text("Ask Ines")

    # The agent's own words waited, and accepting them undoes no later step.
    page.goto("/review")
    expect(page.locator("#queue ins")).to_contain_text("next action: Ask Ines")
    press(page, "Accept")
    expect(page.get_by_text("No drafts")).to_be_visible()
    now = app.core.cards.get(plan.id).plan
    assert [step.status for step in now.steps] == ["done", "done", "in_progress"]
    assert now.next_action == "Ask Ines"


def test_a_past_comparison_has_both_texts_and_the_winner(page, model):
    page.goto("/reactions")
    page.get_by_role("textbox", name="Text", exact=True).fill("Your payment has sadly failed.")
    page.get_by_text("Compare with a second text").click()
    page.get_by_label("Second text", exact=True).fill("Card declined.")
    press(page, "Ask")
    row = page.locator("#past summary")
    expect(row).to_contain_text("Your payment has sadly failed. against Card declined.")
    expect(row.locator(".badge")).to_have_text("second wins")


def test_a_hidden_second_text_is_not_sent(page, model):
    page.goto("/reactions")
    page.get_by_role("textbox", name="Text", exact=True).fill("Payment failed.")
    page.get_by_text("Compare with a second text").click()
    page.get_by_label("Second text", exact=True).fill("Card declined.")
    page.get_by_text("Compare with a second text").click()
    expect(page.get_by_label("Second text", exact=True)).to_be_hidden()
    press(page, "Ask")
    expect(page.locator("#result header")).to_contain_text("Reaction")
    assert not any("Card declined" in call.text for call in model.calls)


@pytest.mark.parametrize("kind", ["memory", "skill"])
def test_a_form_that_is_sent_twice_is_saved_once(page, app, add, kind):
    page.goto(f"/roles/reviewer/new?kind={kind}")
    for label in ("Title", "Focus", "Keywords", "Content"):
        page.get_by_label(label).fill("Small diffs")
    assert send_twice(page) == [200, 200]
    assert app.core.cards.count(["role:reviewer"]) == 1


def test_a_cards_form_that_is_sent_twice_is_no_conflict(page, app, learn):
    card = learn("Deploy on Mondays")
    page.goto(f"/cards/{card}/edit")
    page.get_by_label("Summary").fill("Deploy on Tuesdays")
    assert send_twice(page) == [200, 200]
    page.get_by_role("button", name="Save").dblclick()
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert app.core.cards.get(card).revision == 2


def send_twice(page):
    """Chromium often drops the first request of a double click, so both are made here."""
    return page.evaluate("""() => {
        const form = document.querySelector("main form");
        const body = new URLSearchParams(new FormData(form));
        const send = async () => (await fetch(form.action, { method: "POST", body })).status;
        return Promise.all([send(), send()]);
    }""")
