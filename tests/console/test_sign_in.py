import re

import httpx
import pytest

from cuecard.console.site import PAGES
from cuecard.core import Caller
from cuecard.edge import lifecycle
from cuecard.edge.home import Home
from cuecard.errors import RefusedError
from cuecard.learnings import api as learnings
from cuecard.schema.cards import Learn
from tests.support.waiting import eventually

SUMMARY = "The staging database is reset every night"


@pytest.fixture
def card_id(app, user):
    return learnings.learn(app.call(user), Learn(summary=SUMMARY)).id


def routes(method):
    found = [r.path for page in PAGES for r in page.router.routes if method in r.methods]
    assert len(found) > 5
    return found


def test_nothing_is_readable_without_the_cookie(stranger, card_id, manager):
    bearer = {"Authorization": f"Bearer {manager.token}"}
    for path in routes("GET"):
        reply = stranger.get(re.sub(r"{\w+}", card_id, path), headers=bearer)
        assert (reply.status_code, SUMMARY in reply.text) == (401, False), path
    assert "cuecard ui" in reply.text
    assert "not signed in" in reply.text


def test_a_link_signs_in_once(stranger, new_link, card_id):
    link = new_link()
    cookie = stranger.get(link, follow_redirects=False).headers["set-cookie"].lower()
    assert "httponly" in cookie
    assert "samesite=strict" in cookie
    assert SUMMARY in stranger.get("/cards").text
    again = stranger.get(link)
    assert (again.status_code, "Go to the console" in again.text) == (401, True)

    stranger.cookies.clear()
    assert stranger.get(link).status_code == 401
    assert stranger.get("/cards").status_code == 401


def test_links_and_sign_ins_expire(visitor, stranger, new_link, clock):
    link = new_link()
    clock.advance(minutes=6)
    assert stranger.get(link).status_code == 401
    assert visitor.get("/cards").status_code == 200
    clock.advance(days=7)
    assert visitor.get("/cards").status_code == 401


def test_signing_out_ends_the_cookie_itself(visitor):
    kept = dict(visitor.cookies)
    visitor.submit("/sign-out")
    visitor.cookies.update(kept)
    assert visitor.get("/cards").status_code == 401


def test_a_second_link_leaves_open_forms_working(visitor, new_link):
    token = visitor.form_token
    visitor.get(new_link())
    assert visitor.post("/try", data={"form_token": token}).status_code == 200


def test_an_agent_gets_no_link(new_link, project):
    with pytest.raises(RefusedError):
        new_link(Caller("agent", str(project)))


def test_the_cookie_opens_only_the_console(visitor, card_id):
    (secret,) = visitor.cookies.values()
    assert visitor.get(f"/v1/cards/{card_id}").status_code == 401
    assert visitor.get(f"/t/{secret}/v1/cards/{card_id}").status_code == 401
    for path in ("/mcp", "/v1/console/links", "/v1/hooks/claude"):
        assert visitor.post(path, json={}).status_code == 401


def test_other_sites_are_refused_even_with_the_cookie(visitor, app, card_id):
    form = {"form_token": visitor.form_token}
    for headers in (
        {"Host": "shop.example"},
        {"Origin": "https://shop.example"},
        {"Origin": "http://127.0.0.1:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
    ):
        assert visitor.get("/cards", headers=headers).status_code == 403, headers
        posted = visitor.post(f"/cards/{card_id}/retire", data=form, headers=headers)
        assert posted.status_code == 403, headers
    assert app.core.cards.get(card_id).status == "active"


def test_every_post_needs_the_form_token(visitor, card_id):
    for path in [*routes("POST"), "/sign-out"]:
        for form in ({}, {"form_token": "wröng"}):
            assert visitor.post(re.sub(r"{\w+}", card_id, path), data=form).status_code == 403


def test_a_form_cannot_send_the_browser_elsewhere(visitor, card_id):
    for back in ("//shop.example", "/\\shop.example", "/\t/shop.example", "https://shop.example"):
        form = {"form_token": visitor.form_token, "feedback": "helpful", "back": back}
        reply = visitor.post(f"/cards/{card_id}/feedback", data=form, follow_redirects=False)
        assert reply.headers["location"].startswith(f"/cards/{card_id}?")


def test_every_answer_has_a_strict_policy(visitor, stranger):
    for reply in (visitor.get("/cards"), visitor.get("/nowhere"), stranger.get("/")):
        policy = reply.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert not re.search(r"unsafe|\*|http", policy)
        assert reply.headers["cache-control"] == "no-store"


def test_ui_signs_in_beside_another_home(cuecard, visitor, card_id, tmp_path, monkeypatch):
    """The visitor holds the cookie of the in-process home, and now meets a real manager."""
    opened = tmp_path / "opened"
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho noise; printf %s "$1" > {opened}\n')
    browser.chmod(0o755)
    with monkeypatch.context() as second:
        second.setenv("CUECARD_HOME", str(tmp_path / "second"))
        second.setenv("BROWSER", str(browser))
        try:
            cuecard("learn", "A card of the second home")
            unused = httpx.URL(cuecard("ui", "--no-open")["url"])
            assert visitor.get(unused.join("/cards")).status_code == 401
            link = cuecard("ui")["url"]
            assert eventually(lambda: opened.exists() and opened.read_text()) == link
            visitor.get(link)
            assert "A card of the second home" in visitor.get(unused.join("/cards")).text
            second.setenv("CLAUDECODE", "1")
            refused = cuecard.run("ui", "--no-open")
            assert (refused.returncode, refused.stdout) == (1, "")
        finally:
            lifecycle.stop(Home(), grace_s=3)
    assert SUMMARY in visitor.get("/cards").text
