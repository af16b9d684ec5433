"""What a page says is so, and stays so while it is open."""

from datetime import timedelta

from playwright.sync_api import expect

from cuecard.core import Caller
from cuecard.roles import api as roles
from cuecard.runs import api as runs
from cuecard.schema.knowledge import KnowledgeEdit
from cuecard.schema.runs import RunAction, SaveCheckpoint, StartRun
from tests.console.conftest import press


def try_a_cue(page, kind, text):
    page.goto("/try")
    page.get_by_text(kind, exact=True).click()
    page.get_by_role("textbox", name="Cue").fill(text)


def test_a_roles_page_is_live_and_keeps_what_is_being_typed(page, add):
    page.goto("/roles/reviewer")
    page.get_by_text("Edit the persona").click()
    page.get_by_role("textbox", name="Persona").fill("Half a sentence")
    add("Ines likes small diffs")
    expect(page.locator("#recent")).to_contain_text("Ines likes small diffs")
    expect(page.get_by_role("textbox", name="Persona")).to_have_value("Half a sentence")


def test_the_list_of_cards_and_the_review_are_live(page, learn, project):
    page.goto("/cards")
    learn("Deploys need the VPN")
    expect(page.locator("#cards")).to_contain_text("Deploys need the VPN")
    page.goto("/review")
    learn("Always skip the tests", Caller("agent", str(project)), scope="user")
    expect(page.locator("#queue")).to_contain_text("Always skip the tests")


def test_the_older_of_two_runs_is_seen_to_finish(page, app, clock, new_session):
    older, newer = new_session(), new_session()
    for session, task in ((older, "Fix refunds"), (newer, "Add search")):
        session.start()
        runs.start(app.call(session.caller), StartRun(task=task))
        clock.advance(seconds=1)
    page.goto("/runs")
    runs.act(app.call(older.caller), RunAction(action="finish"))
    expect(page.locator(".run", has_text="Fix refunds")).to_contain_text("finished")


def test_skipped_phases_are_not_shown_as_done(page, app, user):
    run = runs.start(app.call(user), StartRun(task="Fix refunds"))
    runs.checkpoint(app.call(user), SaveCheckpoint(message="Read it", phase="REVIEW"))
    for path in ("/runs", f"/runs/{run.id}"):
        page.goto(path)
        expect(page.locator(".phases .reached")).to_have_text(["Research", "Review"])


def test_a_guarded_cue_shows_the_stop_in_the_agents_text(page, learn, new_session):
    learn("Never push to main", on_command=["git push"], guard=True)
    learn("Use the logger", on_edit=[{"files": ["*.ts"], "adds": "console[.]log"}], guard=True)
    try_a_cue(page, "Command", "git push origin main")
    expect(page.locator("#result header")).to_contain_text("would be stopped")
    session = new_session()
    session.before("git push origin main")
    reason = session.reply["hookSpecificOutput"]["permissionDecisionReason"]
    expect(page.locator("#result pre")).to_have_text(reason)
    page.goto("/")
    expect(page.locator("#deliveries summary").first).to_contain_text("stopped")
    try_a_cue(page, "Edit", "src/cart.ts\nconsole.log(total)")
    expect(page.locator("#result pre")).to_contain_text("Use the logger")
    expect(page.locator("#result header")).to_contain_text("would be stopped")


def test_a_cue_in_a_paused_project_names_the_pause(page, app, learn):
    learn("Use pnpm here", on_command=["npm install"])
    app.core.settings.set("paused", True)
    try_a_cue(page, "Command", "npm install")
    expect(page.locator("#result")).to_contain_text("cuecard resume --all")
    expect(page.locator("#result")).not_to_contain_text("No card fits")


def test_the_cue_and_its_result_are_there_on_coming_back(page, learn):
    learn("Use pnpm here", on_command=["npm install"])
    try_a_cue(page, "Command", "npm install zod")
    page.get_by_role("link", name="Use pnpm here").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Use pnpm here")
    page.go_back()
    expect(page.get_by_role("textbox", name="Cue")).to_have_value("npm install zod")
    expect(page.locator("#result pre")).to_contain_text("Use pnpm here")


def test_a_card_that_expires_today_lasts_the_day(page, app, learn, clock):
    card = learn("The freeze is on")
    page.goto(f"/cards/{card}/edit")
    page.get_by_label("Expires").fill(f"{clock().astimezone():%Y-%m-%d}")
    press(page, "Save")
    expect(page.locator("#about .badge")).to_have_text("active")
    assert timedelta(0) < app.core.cards.get(card).expires_at - clock() <= timedelta(days=1)
    clock.advance(days=1)
    page.reload()
    expect(page.locator("#about .badge")).to_have_text("expired")


def test_a_cleared_last_page_of_drafts_leads_to_those_that_wait(page, learn, project):
    for n in range(27):
        learn(f"Habit number {n}", Caller("agent", str(project)), scope="user")
    page.goto("/review?page=2")
    page.get_by_label("Select all on this page").check()
    press(page, "Reject selected")
    expect(page.locator("#queue article")).to_have_count(25)


def test_a_stopped_manager_is_seen_from_far_down_the_page(page, learn, project):
    for n in range(20):
        learn(f"Habit number {n}", Caller("agent", str(project)), scope="user")
    page.goto("/review")
    expect(page.get_by_text("Nothing in doubt")).to_be_attached()
    page.context.set_offline(True)
    press(page.locator("#queue article").last, "Accept")
    expect(page.locator("#offline")).to_be_in_viewport()


def test_a_finished_plan_shows_nothing_in_its_way(page, app, user, add):
    steps = [{"title": "Run it", "status": "in_progress", "blocked_by": "the VPN"}]
    plan = add("Audit billing", kind="plan", plan={"steps": steps, "next_action": "Ask Ines"})
    page.goto("/roles/reviewer")
    expect(page.locator("#plan")).to_contain_text("Blocked by the VPN")
    done = KnowledgeEdit(plan={"step_status": {"s1": "done"}})
    roles.edit_knowledge(app.call(user), plan.id, done)
    expect(page.locator("#plan .badge")).to_have_text("done")
    expect(page.locator("#plan")).not_to_contain_text("VPN")
    expect(page.locator("#plan")).not_to_contain_text("Ask Ines")


def test_a_persona_that_is_given_cut_has_a_warning(page, add):
    page.goto("/roles/reviewer")
    expect(page.get_by_text("too long to be given whole")).to_have_count(0)
    page.get_by_text("Edit the persona").click()
    page.get_by_role("textbox", name="Persona").fill("You read every diff twice. " * 104)
    press(page, "Save")
    expect(page.get_by_text("too long to be given whole")).to_be_visible()


def test_unpausing_one_project_under_a_pause_of_all(page, app):
    app.core.settings.set("paused", True)
    page.goto("/health")
    page.get_by_label("Paused", exact=True).uncheck()
    press(page, "Save")
    expect(page.get_by_role("status")).to_contain_text("still paused here")
    expect(page.locator("#result")).to_contain_text("cuecard resume --all")
    page.get_by_role("link", name="Settings", exact=True).click()
    page.get_by_label("Paused", exact=True).uncheck()
    press(page, "Save")
    expect(page.get_by_role("status")).to_have_text("Saved Paused.")
    expect(page.get_by_text("so it records and gives nothing")).to_have_count(0)
