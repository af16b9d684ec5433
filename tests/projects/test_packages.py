import pytest

from cuecard.core import Caller
from cuecard.editing import api as editing
from cuecard.learnings import api as learnings
from cuecard.schema.cards import CardEdit, Learn


@pytest.fixture
def learn(app, project, clock):
    for folder in ("packages/api/db/migrations", "packages/web", "docs"):
        (project / folder).mkdir(parents=True)

    def save(summary, folder="", origin="user", **fields):
        clock.advance(seconds=1)
        call = app.call(Caller(origin, str(project / folder)))
        saved = learnings.learn(call, Learn(summary=summary, **fields))
        return app.core.cards.require(saved.id)

    return save


@pytest.mark.parametrize("origin", ["user", "agent"])
@pytest.mark.parametrize("start", ["packages/api", "packages/api/db"])
@pytest.mark.parametrize(
    "tie",
    [
        lambda name, text: {"summary": text, "on_file": [f"packages/{name}/**/*.py"]},
        lambda name, text: {"summary": f"{text} in packages/{name}/"},
        lambda name, text: {"summary": text, "folder": f"packages/{name}"},
    ],
    ids=["glob", "cited", "saved there"],
)
def test_a_session_is_briefed_on_its_package_first(learn, project, new_session, tie, start, origin):
    learn(**tie("api", "Handlers return problem documents"), origin=origin)
    learn("Releases are cut on Tuesdays", origin=origin)
    for n in range(25):
        learn(**tie("web", f"Widget {n} renders lazily"), origin=origin)
    briefing = new_session(cwd=project / start).start()
    assert briefing.index("Handlers return") < briefing.index("Widget")
    assert "Widget 24" in new_session(cwd=project / "packages/web").start()


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("db/migrations/**", "packages/api/db/migrations/**"),
        ("db/seeds/*.sql", "packages/api/db/seeds/*.sql"),
        ("./gen/**", "packages/api/gen/**"),
        ("../web/**", "packages/web/**"),
        ("packages/api/db/**", "packages/api/db/**"),
        ("docs/**", "docs/**"),
        ("*.sql", "*.sql"),
    ],
)
def test_a_glob_typed_in_a_package_is_stored_from_the_root(app, project, learn, typed, stored):
    assert learn("Never edit these", "packages/api", on_file=[typed]).on_file == [stored]
    call = app.call(Caller("user", str(project / "packages/api")))
    assert editing.edit(call, learn("Other").id, CardEdit(on_file=[typed])).on_file == [stored]


def test_a_glob_typed_in_a_package_fires(project, learn, new_session):
    learn("Never edit a migration", "packages/api", on_file=["db/migrations/**"])
    session = new_session(cwd=project / "packages/api")
    assert "Never edit a migration" in session.read("db/migrations/001.sql")
