"""The console beside a real host, a real manager process and a real PostgreSQL."""

import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

from cuecard.schema.team import Connect
from cuecard.team import api as team
from tests.capture.test_real_hosts import MAKEFILE, wire  # noqa: F401
from tests.console.conftest import press, signed_in
from tests.hostlab import run_host, shell
from tests.team.conftest import shared_postgres  # noqa: F401
from tests.team.members import Member, make_clone


@pytest.mark.real_host
def test_from_a_hosts_session_to_activity_and_review(wire, browser, client, project, user_home):  # noqa: F811
    wire("claude")
    (project / "Makefile").write_text(MAKEFILE)
    client.learn("Builds need a board", on_command=["make"])
    with signed_in(browser, client.ui().url) as page:
        steps = [shell("make"), shell("make BOARD=sim")]
        run_host(
            "claude", project=project, home=user_home, prompt="Build the firmware", steps=steps
        )
        expect(page.locator("#sessions")).to_contain_text("Claude Code")
        expect(page.locator("#sessions")).to_contain_text("Build the firmware")
        expect(page.locator("#deliveries")).to_contain_text("rule from user: Builds need a board")
        page.get_by_role("link", name="Review 1").click()
        expect(page.locator("#queue")).to_contain_text("make BOARD=sim")
        press(page, "Accept")
        expect(page.get_by_text("No drafts")).to_be_visible()
    assert [card.fix.accepted for card in client.list().cards if card.fix] == [True]


def test_the_doctor_names_init_for_an_emptied_hook_script(wire, browser, client, home):  # noqa: F811
    wire("claude")
    with signed_in(browser, client.ui().url) as page:
        Path(home.hook_script).write_text("")
        page.goto("/health")
        expect(page.locator(".finding", has_text="hook runs")).to_contain_text("cuecard init")
        wire("claude")
        page.reload()
        expect(page.locator(".finding", has_text="hook runs")).to_contain_text(
            "reached the manager"
        )


def test_the_no_model_banner_names_a_command_that_sets_one(browser, client, cuecard, monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    with signed_in(browser, client.ui().url) as page:
        page.goto("/reactions")
        command = page.locator(".banner code", has_text="KEY").inner_text()
        words = shlex.split(command.replace("KEY", "sk-made-up-0123456789").replace("MODEL", "m1"))
        cuecard(*words[1:], "--yes", "--host=generic")
        page.reload()
        expect(page.get_by_text("No model is set")).to_have_count(0)


def test_the_team_panel_syncs_with_postgresql(page, app, user, learn, shared_postgres, tmp_path):  # noqa: F811
    page.goto("/health")
    expect(page.locator("#team")).to_contain_text("This project is not shared")
    url = shared_postgres.url(shared_postgres.new_database())
    team.connect(app.call(user), Connect(url=url, author="Ines", project="shop"))
    bo = Member("bo", tmp_path / "bo", url, make_clone(tmp_path / "bo" / "shop"))
    try:
        bo.connect(project="shop")
        bo.learn("Invoices are immutable")
        bo.sync()
        learn("Deploys need the VPN")
        expect(page.locator("#team")).to_contain_text("1 pending")
        press(page, "Sync now")
        expect(page.get_by_role("status")).to_have_text("Pushed 1 and pulled 1.")
        assert bo.sync().pulled == 1
    finally:
        bo.app.close()
    page.goto("/cards")
    expect(page.locator("tr", has_text="Invoices are immutable")).to_contain_text("from bo")
