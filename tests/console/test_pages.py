import html
import re

from cuecard.learnings import api as learnings
from cuecard.runs import api as runs
from cuecard.schema.cards import Learn
from cuecard.schema.runs import SaveCheckpoint, StartRun
from tests.team.conftest import shared_postgres  # noqa: F401


def text_of(reply):
    assert reply.status_code == 200
    return html.unescape(reply.text)


def test_activity_says_what_was_delivered_and_why(visitor, app, user, new_session):
    learnings.learn(app.call(user), Learn(summary="Use pnpm here", on_command=["npm install"]))
    claude, codex = new_session("claude"), new_session("codex")
    given = claude.before("npm install zod")
    codex.start()
    (delivery,) = app.core.deliveries.recent(session=claude.id)

    text = text_of(visitor.get("/"))
    for shown in (given, "matches the command: npm install", "Codex", codex.id):
        assert shown in text
    assert f"{delivery.tokens} tokens" in text
    assert f"{delivery.took_ms:.1f} ms" in text
    assert "Deliveries by day. Today: 2" in text
    assert "npm install zod" not in text_of(visitor.get("/", params={"session": codex.id}))


def test_older_deliveries_and_sessions_are_a_page_away(visitor, app, user, new_session):
    learnings.learn(app.call(user), Learn(summary="Use pnpm here", on_command=["npm install"]))
    sessions = [new_session() for _ in range(30)]
    for n, session in enumerate(sessions):
        session.before(f"npm install package{n}.")
    first = text_of(visitor.get("/"))
    assert "package0." not in first
    assert "package0." in text_of(visitor.get(re.search(r'href="(\S+)">Older', first)[1]))
    assert f"session-{sessions[0].id}" in text_of(visitor.get("/?page=3"))


def test_a_preview_records_nothing(visitor, app, user):
    learnings.learn(app.call(user), Learn(summary="Migrations only grow", on_file=["db/*.sql"]))
    for path in ("db/1.sql", " db/1.sql\r\n"):
        assert "rule from user: Migrations only grow" in text_of(
            visitor.submit("/try", cue="file", text=path)
        )
    assert "stay silent" in text_of(visitor.submit("/try", cue="command", text="ls"))
    assert "First commit" in text_of(visitor.submit("/try", cue="briefing"))
    assert app.core.deliveries.days(None) == []


def test_a_run_shows_its_phase_and_checkpoints(visitor, app, user):
    run = runs.start(app.call(user), StartRun(task="Fix refunds"))
    runs.checkpoint(app.call(user), SaveCheckpoint(message="Found the cause"))
    runs.checkpoint(app.call(user), SaveCheckpoint(message="Wrote the fix", phase="IMPLEMENT"))
    assert re.search(r'aria-current="step"[^>]*>Implement', text_of(visitor.get("/runs")))
    text = text_of(visitor.get(f"/runs/{run.id}"))
    assert text.index("Wrote the fix") < text.index("Found the cause")


def test_the_doctor_covers_hosts_and_store(visitor):
    text = text_of(visitor.get("/health/doctor"))
    assert "No host is set up here" in text
    assert "with 0 cards" in text


def test_settings_for_all_projects(visitor, app):
    form = {"recall.sensitivity": "eager", "was.recall.sensitivity": "balanced"}
    visitor.submit("/health/settings?everywhere=1", **form)
    assert app.core.settings.get().recall.sensitivity == "eager"
