import re
import shutil

import pytest

from cuecard.core import Caller
from cuecard.editing import api as editing
from cuecard.learnings import api as learnings
from cuecard.schema.cards import Card, CardEdit, Learn
from tests.support.repositories import make_repository

FORM = {"summary": "Run the linter first", "type": "pattern", "impact": "0.5", "scope": "project"}


def listed(reply):
    assert reply.status_code == 200
    return re.findall(r'class="title" href="/cards/([\w-]+)', reply.text)


def test_pages_hold_every_card_once(visitor, app, user, clock):
    project = app.core.projects.locate(user.cwd).project
    app.core.cards.put_many(
        Card(id=f"c{n}", summary=f"Fact {n}", project=project, created_at=now, updated_at=now)
        for n, now in enumerate([clock()] * 120)
    )
    for query in ("", "&q=fact&status=all"):
        pages = [visitor.get(f"/cards?page={page}{query}") for page in (1, 2, 3)]
        assert [len(listed(page)) for page in pages] == [50, 50, 20]
        assert len({id for page in pages for id in listed(page)}) == 120
        assert ['rel="next"' in page.text for page in pages] == [True, True, False]


def test_search_and_filters(visitor, app, user, learn):
    deploy = learn("Deploys need the VPN")
    mine = learn("Write short commit subjects", scope="user")
    retired = learn('Deploys took 100% of "blue" workers')
    editing.forget(app.call(user), retired)

    def found(**query):
        return listed(visitor.get("/cards", params=query))

    assert found() == [mine, deploy]
    assert found(q="deploying") == [deploy]
    assert found(scope="user") == [mine]
    assert found(kind="plan") == []
    assert found(status="retired") == found(q=f"[{retired}]") == [retired]
    assert found(q="DEPLOYS", status="all") == [retired, deploy]
    assert found(q="%", status="all") == found(q='"blue"', status="all") == [retired]
    assert found(q="summary", status="all") == []


def test_a_card_shows_its_checks_uses_and_history(visitor, app, user, learn, new_session):
    check = {"type": "glob_exists", "target": "Makefile"}
    card = learn("Build with make", on_command=["ninja"], checks=[check])
    new_session().before("ninja")
    editing.edit(app.call(user), card, CardEdit(summary="Build with just"))

    text = visitor.get(f"/cards/{card}").text
    assert "no file matches Makefile" in text
    assert "1 time<" in text
    assert "Build with <del>make</del><ins>just</ins>" in text
    assert ">failing<" in visitor.get("/cards").text


def test_the_form_keeps_always_and_edit_matches_and_the_page_shows_them(visitor, app):
    edit = {"edit_new": "new", "edit_files": "*.{ts,tsx}, lib/", "edit_adds": r":\s*any"}
    visitor.submit("/new-card", **FORM, **edit, always="on")
    [card] = listed(visitor.get("/cards"))
    form = visitor.get(f"/cards/{card}/edit").text
    assert 'name="always" checked' in form
    assert 'value="*.{ts,tsx}, lib/"' in form
    visitor.submit(f"/cards/{card}/edit", **FORM | {"detail": "More"}, **edit, always="on")

    saved = app.core.cards.get(card)
    assert (saved.detail, saved.always) == ("More", True)
    assert saved.on_edit[0].files == ["*.{ts,tsx}", "lib/"]
    page = visitor.get(f"/cards/{card}").text
    assert "in every briefing" in page
    assert r"adds /:\s*any/ to *.{ts,tsx} or lib/ (new)" in page


def test_retire_and_restore(visitor, app, learn):
    card = learn("Deploys need the VPN")
    visitor.submit(f"/cards/{card}/retire")
    assert app.core.cards.get(card).status == "retired"
    visitor.submit(f"/cards/{card}/restore")
    assert app.core.cards.get(card).status == "active"


@pytest.mark.parametrize(
    ("mistake", "named"), [({"impact": "7"}, "Impact:"), ({"guard": "on"}, "Guard:")]
)
def test_a_refused_form_keeps_what_was_typed(visitor, app, mistake, named):
    reply = visitor.submit("/new-card", **FORM | {"detail": "Ten minutes of typing"} | mistake)
    assert reply.status_code == 422
    assert named in reply.text
    assert "Ten minutes of typing" in reply.text
    assert app.core.cards.shelves() == []


def test_the_switcher_starts_where_ui_ran(visitor, new_link, app, learn, tmp_path):
    here = learn("Deploys need the VPN")
    elsewhere = Caller("user", str(make_repository(tmp_path / "billing")))
    there = learnings.learn(app.call(elsewhere), Learn(summary="Invoices are immutable")).id
    project = app.core.cards.get(there).project

    assert listed(visitor.get("/cards")) == [here]
    assert f'href="/cards?project={project}"' in visitor.get("/cards").text
    visitor.submit(f"/new-card?project={project}", **FORM)
    assert len(listed(visitor.get(f"/cards?project={project}"))) == 2
    visitor.get(new_link(elsewhere))
    assert here not in listed(visitor.get("/cards"))


def test_a_project_whose_folder_is_gone_stays_readable(visitor, app, learn, project):
    card = learn("Deploys need the VPN")
    shutil.rmtree(project)
    assert listed(visitor.get("/cards")) == [card]
    assert "cuecard project link" in visitor.submit("/new-card", **FORM).text
    assert len(app.core.projects.ids()) == 1


def test_a_wrong_address_gets_a_page(visitor):
    for path, status in (
        ("/cards/absent", 404),
        ("/runs/absent", 404),
        ("/nowhere", 404),
        ("/static/absent.css", 404),
        ("/cards?project=absent", 404),
        ("/cards?page=0", 422),
        ("/cards?status=lost", 422),
        (f"/?before={10**30}", 422),
        ("/cards?page=9999&path=x&self=y", 200),
        ("/cards?q=%00%ff%22(&status=all", 200),
    ):
        reply = visitor.get(path)
        assert (reply.status_code, reply.headers["content-type"][:9]) == (status, "text/html"), path


@pytest.mark.parametrize(
    ("summary", "shown"),
    [
        ("**Never** run `a <b>`", "<strong>Never</strong> run <code>a &lt;b&gt;</code>"),
        ("**Use `<i>`**: always", "<strong>Use <code>&lt;i&gt;</code></strong>: always"),
        ("Lint src/**/a.ts and **/b/**", "Lint src/**/a.ts and **/b/**"),
        (
            "Pass **kwargs and **options, or `**x**`",
            "**kwargs and **options, or <code>**x**</code>",
        ),
    ],
)
def test_bold_and_code_are_marked_and_other_stars_stay(visitor, learn, summary, shown):
    assert shown in visitor.get(f"/cards/{learn(summary)}").text
