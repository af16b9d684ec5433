"""Finding things in the console, and getting through many of them."""

import shutil

import pytest
from playwright.sync_api import expect

from cuecard.core import Caller
from cuecard.editing import api as editing
from cuecard.roles import api as roles
from cuecard.runs import api as runs
from cuecard.schema.activity import Choice, Delivery
from cuecard.schema.cards import CardEdit
from cuecard.schema.roles import AddRole, Bind
from cuecard.schema.runs import StartRun
from tests.console.conftest import press
from tests.history.conftest import History
from tests.reactions.endpoint import Status
from tests.support.repositories import make_repository
from tests.support.transcripts import PastSession


@pytest.fixture
def drafts(learn, project):
    agent = Caller("agent", str(project))
    return [learn(f"Habit number {n}", agent, scope="user") for n in range(4)]


def titles(page):
    return page.locator("#cards .title")


def test_silent_cues_are_shown_only_when_asked_for(page, app, user, learn, clock, new_session):
    card = learn("Use pnpm here", on_command=["npm install"])
    new_session().before("npm install zod")
    near = [Choice(id=card, summary="Use pnpm here", reason="similar")]
    project = app.call(user).workspace.project
    app.core.deliveries.record(
        Delivery(at=clock(), project=project, cue="prompt", near_misses=near)
    )
    page.reload()
    expect(page.locator(".delivery")).to_have_count(1)
    page.get_by_role("link", name="With silent cues").click()
    expect(page.locator(".delivery")).to_have_count(2)


def test_sessions_show_their_task_and_an_ended_one_cannot_be_bound(page, add, new_session):
    working, ended = new_session(id="working"), new_session(id="ended")
    working.prompt("Add a search box to the order list")
    ended.start()
    ended.end()
    expect(page.locator("#session-working")).to_contain_text("Add a search box")
    page.goto("/roles")
    row = page.get_by_role("group", name="working")
    expect(row).to_contain_text("Add a search box")
    expect(row.get_by_role("button")).to_have_text("Bind")
    expect(page.get_by_role("group", name="ended").get_by_role("button")).to_have_count(0)


@pytest.mark.parametrize(
    ("label", "value", "found"),
    [
        ("Type", "gotcha", "Stripe retries webhooks"),
        ("Origin", "agent", "The cart is cached"),
        ("Show", "marked unhelpful", "The cart is cached"),
        ("Show", "guards", "Never push to main"),
        ("Tag", "billing", "Stripe retries webhooks"),
    ],
)
def test_filtering_cards(page, app, user, learn, project, label, value, found):
    learn("Stripe retries webhooks", type="gotcha", tags=["Billing"])
    learn("Never push to main", on_command=["git push"], guard=True)
    noted = learn("The cart is cached", Caller("agent", str(project)))
    editing.edit(app.call(user), noted, CardEdit(feedback="unhelpful"))
    page.goto("/cards")
    field = page.get_by_label(label, exact=True)
    field.fill(value) if label == "Tag" else field.select_option(label=value)
    press(page, "Search")
    expect(titles(page)).to_have_text([found])


def test_a_search_finds_parts_of_words_matches_and_tags_and_nothing_else(page, app, user, learn):
    learn("Stripe retries webhooks for three days", on_command=["ngrok http"], tags=["billing"])
    for n in range(30):
        learn(f"Service {n} retries its requests")
    for query in ("webh", "stripe", "ngrok&status=all", "billing&status=all", "ngrok"):
        page.goto(f"/cards?q={query}")
        expect(titles(page)).to_have_text(["Stripe retries webhooks for three days"])


def test_a_rule_shows_its_written_or_derived_matches(page, learn, project):
    learn("Never run `pip install` here", Caller("agent", str(project)))
    page.goto("/cards?only=rules")
    expect(page.get_by_text("No card fits")).to_be_visible()
    page.goto("/cards")
    titles(page).click()
    expect(page.locator("#derived")).to_contain_text("pip install")
    press(page, "Make it my rule")
    expect(page.locator("#about")).to_contain_text("as your rule")
    page.goto("/cards?only=rules")
    expect(titles(page)).to_have_count(1)


def test_a_fix_shows_its_evidence_and_no_internals(page, new_session):
    for _ in range(2):
        session = new_session()
        session.shell("make", "Makefile:3: *** BOARD is not set.  Stop.", 2)
        session.shell("make BOARD=sim", "built")
    page.goto("/review")
    expect(page.locator("#drafts")).to_have_text("1")
    expect(page.locator("#queue")).to_contain_text("Worked in 2 sessions")
    page.locator("#queue .title").click()
    expect(page.locator("#evidence")).to_contain_text("make BOARD=sim")
    expect(page.locator("#evidence")).to_contain_text("Cuecard gave it")
    for internal in ("signature", "times_worked", "works_as"):
        expect(page.locator("#history")).not_to_contain_text(internal)


def test_accepting_several_drafts_at_once(page, app, user, drafts):
    page.goto("/review")
    page.get_by_label("Select all on this page").check()
    page.locator("article", has_text="number 0").get_by_label("Select").uncheck()
    press(page, "Accept selected")
    expect(page.get_by_role("status")).to_have_text("Accepted 3 of 3.")
    assert [app.core.cards.get(card).is_rule for card in drafts] == [False, True, True, True]


def test_rewording_a_draft_where_it_is_listed(page, app, drafts):
    page.goto("/review")
    item = page.locator("article", has_text="number 2")
    item.get_by_text("Reword and accept").click()
    item.get_by_label("Summary").fill("Keep commits small")
    press(item, "Save and accept")
    expect(page.get_by_role("status")).to_have_text("Accepted: Keep commits small")
    assert app.core.cards.get(drafts[2]).is_rule


def test_quick_clicks_all_count_and_a_double_click_counts_once(page, app, drafts):
    page.goto("/review")
    expect(page.get_by_text("Nothing in doubt")).to_be_visible()
    boxes = [b.bounding_box() for b in page.get_by_role("button", name="Reject", exact=True).all()]
    for box in (boxes[0], boxes[0], boxes[2], boxes[3]):
        page.mouse.click(box["x"] + 5, box["y"] + 5)
    expect(page.locator("#queue article")).to_have_count(1)
    assert [app.core.cards.get(card).status for card in drafts].count("draft") == 1


def test_a_project_whose_folder_is_gone_can_be_reviewed(page, app, learn, project, drafts):
    learn("Build with make", checks=[{"type": "glob_exists", "target": "README.md"}])
    shutil.rmtree(project)
    for path in ("/runs", "/reactions", "/health", "/history?q=signing", "/review"):
        assert page.goto(path).status == 200, path
    expect(page.get_by_text("Nothing in doubt")).to_be_visible()
    press(page.locator("article", has_text="number 0"), "Accept")
    expect(page.locator("#drafts")).to_have_text("3")


def test_feedback_is_one_mark_that_can_be_changed_or_taken_back(page, app, learn):
    card = learn("Deploys need the VPN")
    page.goto(f"/cards/{card}")
    for click, shown in (
        ("Helpful", ["Helpful 1", "Unhelpful"]),
        ("Unhelpful", ["Helpful", "Unhelpful 1"]),
        ("Unhelpful 1", ["Helpful", "Unhelpful"]),
    ):
        press(page, click)
        expect(page.locator("#about button")).to_have_text(shown)


def test_a_projects_own_setting_is_shown_and_can_be_removed(page, app, user):
    app.core.settings.set("recall.sensitivity", "eager", app.call(user).workspace.project)
    page.goto("/health")
    expect(page.get_by_text("set for this project")).to_have_count(1)
    page.get_by_text("Remove on saving").click()
    press(page, "Save")
    expect(page.get_by_label("Sensitivity")).to_have_value("balanced")
    expect(page.get_by_text("set for this project")).to_have_count(0)


def test_two_projects_of_one_name_look_different(page, learn, project, tmp_path):
    twin = make_repository(tmp_path / "work" / project.name)
    learn("Invoices are immutable", Caller("user", str(twin)))
    page.reload()
    first = page.locator(".switcher summary").inner_text()
    page.locator(".switcher summary").click()
    page.locator(".switcher a", has_text=str(twin)).click()
    expect(page.locator(".switcher summary")).to_contain_text("work")
    assert page.locator(".switcher summary").inner_text() != first


def test_errors_are_in_the_pages_words(page):
    page.goto("/reactions")
    page.get_by_role("textbox", name="Text", exact=True).fill("  ")
    press(page, "Ask")
    expect(page.get_by_role("alert")).to_contain_text("Text: it is missing")
    page.goto("/new-card")
    page.get_by_label("Summary").fill("Never push to main")
    page.get_by_label("Guard").check()
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Guard: it has nothing to stop")
    expect(page.get_by_role("alert")).not_to_contain_text("--")


def test_a_failed_ask_is_listed(page, model):
    model.reply = lambda call: Status(401, "bad key")
    page.goto("/reactions")
    page.get_by_role("textbox", name="Text", exact=True).fill("Payment declined.")
    press(page, "Ask")
    expect(page.locator("#past summary")).to_contain_text("Payment declined.")
    expect(page.locator("#past .badge")).to_have_text("failed")


def test_searching_past_sessions(page, app, user_home, project):
    page.goto("/history?q=signing")
    expect(page.locator("#result")).to_contain_text("cuecard history scan")
    past = PastSession(user_home, project)
    past.prompt("Set up signing for <b>releases</b>").write("ci/release.yml").say("It uses cosign.")
    History(app, project).scan()
    page.reload()
    expect(page.locator("#result")).to_contain_text("Set up signing for <b>releases</b>")
    expect(page.locator("#result")).to_contain_text(f"claude --resume {past.id}")
    page.get_by_role("link", name="ci/release.yml").click()
    expect(page.get_by_label("File")).to_have_value("ci/release.yml")
    expect(page.locator("#result")).to_contain_text("It uses cosign.")


def test_long_names_and_phases_fit_a_phone(page, app, user, new_session):
    role, session = "r" * 80, new_session()
    session.prompt("Add a search box to the order list, and keep its text in the address")
    roles.add_role(app.call(user), AddRole(id=role, persona="You draw boxes."))
    roles.bind(app.call(user), Bind(session=session.id, role=role))
    runs.start(app.call(user), StartRun(task="Fix refunds"))
    page.set_viewport_size({"width": 360, "height": 700})
    for path in ("/", "/cards", "/history", "/try", "/health", "/roles", "/runs"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    assert len({phase.bounding_box()["height"] for phase in page.locator(".phases li").all()}) == 1
