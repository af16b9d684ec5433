import re

from playwright.sync_api import expect

from cuecard.core import Caller
from cuecard.editing import api as editing
from cuecard.roles import api as roles
from cuecard.runs import api as runs
from cuecard.schema.cards import CardEdit
from cuecard.schema.knowledge import NewKnowledge
from cuecard.schema.roles import AddRole
from cuecard.schema.runs import SaveCheckpoint, StartRun
from tests.console.conftest import press
from tests.reactions.endpoint import usual
from tests.support.repositories import git

MARKUP = '</textarea></title>"><img src=x onerror=alert(1)><script>alert(2)</script>`<b id=own>`'


def test_editing_a_card_changes_only_what_was_touched(page, app, learn):
    exact = {"tags": ["a, b"], "on_error": ["one\ntwo"], "expires_at": "2099-01-01T12:30:00Z"}
    before = app.core.cards.get(learn("Deploys need the VPN", detail="First\n\nSecond", **exact))
    page.get_by_role("link", name="Cards", exact=True).click()
    page.get_by_role("link", name="Deploys need the VPN").click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Summary").fill("Deploys need the office VPN")
    page.get_by_role("textbox", name="Command").fill("make deploy")
    page.get_by_role("textbox", name="Command").last.fill("fly deploy")
    press(page, "Save")

    expect(page.get_by_role("heading", level=1)).to_have_text("Deploys need the office VPN")
    expect(page.locator("#history ins").first).to_contain_text("office")
    after = app.core.cards.get(before.id)
    assert after.on_command == ["make deploy", "fly deploy"]
    changed = {name for name, value in after if value != getattr(before, name)}
    assert changed == {"summary", "on_command", "revision", "updated_at"}


def test_writing_and_finding_a_card_by_keyboard(page):
    page.goto("/new-card")
    expect(page.get_by_label("Summary")).to_be_focused()
    page.keyboard.type("Invoices are immutable")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    page.goto("/cards")
    page.keyboard.type("/invoice")
    page.keyboard.press("Enter")
    page.wait_for_url("**q=invoice*")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Invoices are immutable")


def test_reviewing_drafts(page, app, learn, project):
    agent = Caller("agent", str(project))
    mine = learn("Deploy on Tuesdays")
    unwanted = learn("Always skip the tests", agent, scope="user")
    editing.edit(app.call(agent), mine, CardEdit(summary="Deploy on Thursdays"))
    page.goto("/review")
    expect(page.locator("#drafts")).to_have_text("2")

    change = page.get_by_role("article").filter(has_text="Tuesdays")
    expect(change.locator("ins")).to_have_text("Thursdays")
    change.get_by_role("button", name="Accept", exact=True).dblclick(delay=200)
    expect(page.locator("#drafts")).to_have_text("1")
    press(page, "Reject")
    expect(page.get_by_text("No drafts")).to_be_visible()
    assert app.core.cards.get(mine).summary == "Deploy on Thursdays"
    assert app.core.cards.get(unwanted).status == "retired"


def test_reviewing_cards_in_doubt(page, app, learn, project):
    learn("Build with make", checks=[{"type": "glob_exists", "target": "Makefile"}])
    old = learn("The cart expires after 30 minutes")
    learn("The cart expires after 60 minutes")
    learn("Always skip the tests", Caller("agent", str(project)), scope="user")
    page.goto("/review")
    expect(page.locator("#doubts article")).to_have_count(2)
    press(page, "Reject")
    expect(page.get_by_text("No drafts")).to_be_visible()
    press(page, "Still holds")
    expect(page.locator("#doubts article")).to_have_count(1)
    page.locator(".split", has_text="30 minutes").get_by_role("button", name="Retire").click()
    expect(page.get_by_text("Nothing in doubt")).to_be_visible()
    assert app.core.cards.get(old).status == "retired"


def test_binding_a_role_to_one_listed_session(page, app, user, new_session):
    roles.add_role(app.call(user), AddRole(id="architect", persona="You draw boxes."))
    page.goto("/roles")
    page.get_by_text("Add a role").click()
    page.get_by_label("Id", exact=True).fill("reviewer")
    page.get_by_label("Persona").fill("You read every diff twice.")
    press(page, "Add")
    expect(page.get_by_role("heading", level=1)).to_have_text("reviewer")

    page.goto("/roles")
    chosen, other = new_session(id="abc"), new_session(id="abc-2")
    chosen.start()
    other.start()
    row = page.get_by_role("group", name="abc", exact=True)
    row.get_by_label("Role").select_option("reviewer")
    row.get_by_role("button", name="Bind").click()
    expect(row.get_by_role("button")).to_have_text("Unbind")
    assert "You read every diff twice." in chosen.prompt("Hello")
    assert other.prompt("Hello") == ""

    row.get_by_role("button").click()
    expect(row.get_by_role("button")).to_have_text("Bind")
    assert app.roles.bindings.role_of("abc") is None


def test_asking_an_audience(page, model):
    verdict = {"reason": MARKUP, "leaning": "negative"}
    model.reply = lambda call: usual(call) | ({} if call.is_pool else verdict)
    page.goto("/reactions")
    page.get_by_role("textbox", name="Text", exact=True).fill(f"Payment failed. {MARKUP}")
    press(page, "Ask")
    expect(page.locator("#result header")).to_contain_text("negative")
    expect(page.locator("#result")).to_contain_text("<script>alert(2)</script>")
    expect(page.locator("#past")).to_contain_text("Payment failed.")
    expect(page.locator("#audiences")).to_contain_text("README.md")
    assert page.locator("#main :is(img, script, #own)").count() == 0


def test_activity_updates_live_and_takes_feedback(page, app, learn, new_session):
    card = learn("Use pnpm here", on_command=["npm install"])
    expect(page.get_by_text("Nothing has been delivered yet")).to_be_visible()
    page.evaluate("window.neverReloaded = true")
    session = new_session("codex")
    given = session.before("npm install zod")
    expect(page.locator("#deliveries pre")).to_have_text(given)
    expect(page.locator("#sessions")).to_contain_text(session.id)

    press(page, "Unhelpful")
    marked = page.get_by_role("button", name="Unhelpful 1")
    expect(marked).to_be_focused()
    assert app.core.cards.get(card).unhelpful == 1

    new_session().before("npm install react")
    expect(page.locator(".delivery")).to_have_count(2)
    expect(marked).to_be_focused()
    assert page.evaluate("window.neverReloaded")


def test_the_page_follows_the_systems_light_or_dark_scheme(page):
    def is_dark(part):
        colour = page.evaluate("part => getComputedStyle(document.body)[part]", part)
        return max(map(int, re.findall(r"\d+", colour)[:3])) < 128

    for scheme, ground_and_text in (("light", (False, True)), ("dark", (True, False))):
        page.emulate_media(color_scheme=scheme)
        assert (is_dark("backgroundColor"), is_dark("color")) == ground_and_text


def test_a_hidden_tab_asks_for_nothing(page):
    page.clock.install()
    page.reload()
    page.evaluate("""() => {
        Object.defineProperty(document, "hidden", { value: true, configurable: true });
        const real = fetch;
        window.asked = 0;
        window.fetch = (...all) => (window.asked++, real(...all));
    }""")
    page.clock.run_for("01:00:00")
    assert page.evaluate("window.asked") == 0
    page.evaluate("delete document.hidden; document.dispatchEvent(new Event('visibilitychange'))")
    assert page.evaluate("window.asked") > 0


def test_an_open_page_says_when_it_is_cut_off(page, clock):
    clock.advance(days=8)
    expect(page.get_by_role("alert")).to_contain_text("cuecard ui")


def test_a_cue_is_previewed_as_it_is_typed(page, learn):
    learn("Use pnpm here", on_command=["npm install"])
    page.goto("/try")
    page.get_by_text("Command", exact=True).click()
    page.get_by_role("textbox", name="Cue").fill("cd web && npm install")
    expect(page.locator("#result")).to_contain_text("matches the command: npm install")


def test_saving_settings_pins_only_those_that_changed(page, app, user):
    page.goto("/health")
    expect(page.locator("#result")).to_contain_text("No host is set up here")
    page.get_by_label("Sensitivity").select_option("quiet")
    page.get_by_label("Commits", exact=True).uncheck()
    page.get_by_role("checkbox", name="errors").check()
    press(page, "Save")
    saved = "Saved Sensitivity, Triggers, Commits."
    expect(page.get_by_role("status")).to_have_text(saved)
    here = app.core.settings.get(app.core.projects.locate(user.cwd).project)
    assert (here.recall.sensitivity, here.briefing.git) == ("quiet", False)
    assert here.reactions.triggers == ["errors"]
    assert app.core.settings.get().recall.sensitivity == "balanced"


def test_markup_stays_text_and_pages_fit_800_pixels(page, app, user, learn, project, new_session):
    long = f"{MARKUP} {'x' * 150}"
    card = learn(long, detail=long, tags=[MARKUP[:70]], on_error=[f"TypeError: {long}"])
    learn(f"Draft {long}", Caller("agent", str(project)), scope="user")
    git(project, "commit", "--allow-empty", "-m", f"Commit {MARKUP}")
    run = runs.start(app.call(user), StartRun(task=long))
    runs.checkpoint(app.call(user), SaveCheckpoint(message=long))
    roles.add_role(app.call(user), AddRole(id="reviewer", persona=long))
    line = MARKUP[:70]
    texts = {"title": line, "focus": line, "keywords": ["<b id=own>"], "content": long}
    steps = {"steps": [{"title": MARKUP, "detail": long}]}
    plan = roles.add_knowledge(
        app.call(user), "reviewer", NewKnowledge(kind="plan", plan=steps, **texts)
    )
    new_session().start()

    page.set_viewport_size({"width": 800, "height": 700})
    paths = ["/", "/cards", f"/cards/{card}", f"/cards/{card}/edit", "/review", "/runs"]
    for path in [*paths, f"/runs/{run.id}", "/roles", "/roles/reviewer", f"/knowledge/{plan.id}"]:
        page.goto(path)
        shown = "Commit " + MARKUP if path == "/" else "<script>alert(2)</script>"
        expect(page.locator("#main")).to_contain_text(shown)
        assert page.locator("#main :is(img, script, #own)").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") <= 800, path
