import re
import time
from datetime import timedelta

import pytest

from cuecard.briefing import api as briefing
from cuecard.editing import api as editing
from cuecard.errors import RefusedError
from cuecard.learnings import api as learnings
from cuecard.schema.activity import Preview
from cuecard.schema.cards import CardEdit, Learn
from cuecard.schema.projects import Pause
from cuecard.upkeep import projects
from tests.support.program import files_holding
from tests.support.repositories import make_repository
from tests.support.sessions import FakeSession, in_process
from tests.support.waiting import eventually

HOSTS = ["claude", "codex", "gemini"]
FACT = "Database migrations must run with alembic upgrade before the integration tests"
ASKING = "how do I run the database migrations with alembic before the integration tests?"


@pytest.fixture
def learn(app, user):
    return lambda summary, **more: (
        learnings.learn(app.call(user), Learn(summary=summary, **more)).id
    )


def ids(text):
    return re.findall(r"^\[(\w+)\]", text, re.MULTILINE)


@pytest.mark.parametrize("host", HOSTS)
def test_a_card_is_sent_once_and_again_after_an_edit(app, user, learn, new_session, host):
    card = learn(FACT)
    session = new_session(host)
    assert session.prompt("what is the weather in Lisbon today?") == ""
    assert session.prompt("yes") == session.prompt("go on") == ""
    assert [ids(session.prompt(f"{ASKING} {'!' * n}")) for n in range(50)] == [[card]] + [[]] * 49
    editing.edit(app.call(user), card, CardEdit(detail="Now with a detail"))
    assert "Now with a detail" in session.prompt(ASKING)


def test_a_compaction_makes_a_card_eligible_again(app, learn, new_session):
    app.core.settings.set("briefing.learnings", False)
    card = learn(FACT)
    session = new_session()
    assert card in session.prompt(ASKING)
    session.start("compact")
    assert card in session.prompt(ASKING)


def test_geminis_ledger_ages_out(learn, clock, new_session):
    card = learn(FACT)
    session = new_session("gemini")
    session.start()
    assert card in session.prompt("hello")
    assert session.prompt(ASKING) == ""
    clock.advance(hours=3)
    assert card in session.prompt("hello again")


@pytest.mark.parametrize("host", HOSTS)
def test_exact_matches_reach_every_host(learn, new_session, host):
    command = learn("Push only to your own branch", on_command=["git push"])
    file = learn("Generated; do not edit", on_file=["gen/**/*.py"])
    error = learn("Start the database", on_error=["could not connect to server on port 5432"])
    assert new_session(host).shell('git commit -m "then git push"') == ""
    assert ids(new_session(host).shell("make && git push origin | tail")) == [command]
    assert ids(new_session(host).write("gen/api/models.py")) == [file]
    assert ids(new_session(host).shell("sed -n 1,9p gen/a.py")) == [file]
    output = "psql: could not connect to server on port 6543"
    assert ids(new_session(host).shell("pytest 2>&1 | tail", output)) == [error]
    assert new_session(host).shell("cat old.log", output) == ""


def test_an_exact_match_repeats_as_one_line_in_a_later_turn(learn, new_session):
    card = learn(
        "Push only to your own branch", detail="Main is protected", on_command=["git push"]
    )
    session = new_session()
    session.prompt("first")
    assert "Main is protected" in session.shell("git push")
    assert session.shell("git push") == ""
    session.prompt("second")
    assert session.shell("git push").splitlines()[1:] == [
        f"[{card}] rule from user: Push only to your own branch"
    ]


def test_reads_and_successful_output_get_no_similar_card(learn, new_session):
    card = learn(FACT)
    assert new_session().after("make docs", FACT) == ""
    assert new_session().shell(f"grep -r '{FACT}' .", FACT) == ""
    assert new_session().read("database/migrations/alembic/integration_tests.py") == ""
    assert card in new_session().after("make", f"error: {FACT}", 2)


def test_three_cards_a_cue_and_seen_ones_make_room(learn, new_session):
    saved = {learn(f"Rule {n} " + "text " * 120, on_command=["deploy"]) for n in range(5)}
    session = new_session()
    first, second = session.before("deploy"), session.before("deploy")
    assert (len(ids(first)), len(ids(second))) == (3, 2)
    assert {*ids(first), *ids(second)} == saved
    assert len(first.encode()) <= 2000
    assert "(2 more left out" in first


def test_the_session_cap_bounds_similar_cards_but_not_matches(app, learn, new_session):
    app.core.settings.set("recall.session_cap", 1)
    app.core.settings.set("briefing.learnings", False)
    other = "Thumbnail images are resized by the imagemagick worker queue overnight"
    first, second, exact = learn(FACT), learn(other), learn("Careful", on_command=["deploy"])
    session = new_session()
    assert ids(session.prompt(ASKING)) == [first]
    assert session.prompt(other) == ""
    assert ids(session.before("deploy")) == [exact]
    session.start("compact")
    assert ids(session.prompt(other)) == [second]


def test_a_long_card_is_a_required_read_and_the_api_base_is_sent_when_it_changes(
    app, learn, new_session
):
    first, second, third = (
        learn(f"Long {n}", detail="hidden " * 200, on_command=[n]) for n in ("aa", "bb", "cc")
    )
    session = new_session()
    text = session.before("aa")
    assert f"GET /v1/cards/{first}" in text
    assert "hidden" not in text
    assert re.search(r"^API base: http://127.0.0.1:1/t/\w+$", text, re.MULTILINE)
    assert second in (text := session.before("bb"))
    assert "API base" not in text
    app.core.url = "http://127.0.0.1:2"
    assert session.before("ls").startswith("API base: http://127.0.0.1:2/")
    assert third in (text := session.before("cc"))
    assert "API base" not in text


def test_a_late_reply_does_not_count_as_delivered(app, project, learn, new_session):
    card = learn("Careful", on_command=["deploy"])
    session = new_session()
    late = FakeSession(in_process(app, time.monotonic() - 1), project, id=session.id)
    assert late.before("deploy") == ""
    assert ids(session.prompt("hello")) == [card]
    assert late.start("compact") == ""
    assert "First commit" in session.prompt("hello again")


def test_an_event_that_arrives_twice_is_handled_once(app, learn, new_session):
    learn("A fact")
    session = new_session("codex")
    assert session.start("compact")
    assert session.start("compact") == ""


def test_each_subagent_has_its_own_ledger(learn, new_session):
    card = learn("Careful", on_command=["deploy"])
    session = new_session()
    assert card in session.before("deploy")
    assert card in session.before("deploy", agent_id="a1")
    assert session.before("deploy", agent_id="a1") == ""


def test_nothing_is_printed_at_the_end_of_a_turn(learn, new_session):
    learn(FACT)
    session = new_session("gemini")
    session.start()
    session.stop(FACT)
    assert session.reply == {}


def test_a_failing_check_marks_a_card_and_ranks_it_lower(project, learn, new_session):
    (project / "cart.py").write_text("Decimal")
    check = {"type": "grep_present", "target": "*.py", "pattern": "Decimal"}
    checked = learn("Totals use Decimal", impact=1, checks=[check])
    plain = learn("Another fact")
    text = new_session().start()
    assert ids(text) == [checked, plain]
    assert "outdated" not in text
    (project / "cart.py").write_text("float and more")
    text = eventually(lambda: "outdated" in (t := new_session().start()) and t)
    assert ids(text) == [plain, checked]
    assert re.search(r"Possibly outdated: .*Decimal", text)


def test_expired_cards_are_never_delivered_and_unhelpful_ones_sink(
    app, user, clock, learn, new_session
):
    kept, disliked = learn("Older fact"), learn("Newer fact")
    brief = learn(FACT, on_command=["deploy"], expires_at=clock() + timedelta(hours=1))
    assert ids(new_session().start()) == [disliked, kept, brief]
    clock.advance(hours=2)
    editing.edit(app.call(user), disliked, CardEdit(feedback="unhelpful"))
    assert ids(new_session().start()) == [kept, disliked]
    assert new_session().before("deploy") == new_session().prompt(ASKING) == ""


def test_a_paused_project_records_and_receives_nothing(
    app, home, user, tmp_path, learn, new_session
):
    learn("Everywhere", scope="user")
    assert projects.pause(app.call(user), Pause(paused=True)).paused
    session = new_session()
    assert session.start() == session.prompt("a very private request here") == ""
    assert briefing.sessions(app.call(user)).sessions == []
    assert files_holding(home, "very private") == []
    with pytest.raises(RefusedError, match="paused"):
        learnings.learn(app.call(session.caller), Learn(summary="x"))
    elsewhere = make_repository(tmp_path / "other")
    assert "Everywhere" in new_session(cwd=elsewhere).start()
    projects.pause(app.call(user), Pause(paused=False))
    assert "Everywhere" in new_session().start()
    projects.pause(app.call(user), Pause(paused=True, all=True))
    assert new_session(cwd=elsewhere).start() == ""


def test_only_short_excerpts_are_kept_and_they_expire(app, home, user, clock, learn, new_session):
    learn("Careful", on_error=["error: the frobnicator is jammed"])
    session = new_session()
    session.prompt("PROMPTSTART " + "many words " * 100 + "PROMPTEND")
    session.after(
        "make", "error: the frobnicator is jammed\n" + "more output\n" * 100 + "OUTPUTEND", 1
    )
    assert files_holding(home, "PROMPTSTART")
    assert files_holding(home, "PROMPTEND") == files_holding(home, "OUTPUTEND") == []
    clock.advance(days=15)
    app.tidy()
    assert files_holding(home, "PROMPTSTART") == briefing.why(app.call(user)).deliveries == []


def test_with_zero_days_no_excerpt_is_kept(app, home, user, learn, new_session):
    app.core.settings.set("activity.days", 0)
    card = learn(FACT)
    assert card in new_session().prompt(f"{ASKING} Zebra")
    assert files_holding(home, "Zebra") == []
    assert briefing.why(app.call(user)).deliveries[0].cards[0].id == card


def test_preview_shows_what_would_come_and_why_shows_what_came(app, user, learn, new_session):
    card = learn("Careful", on_command=["git push"])
    previewed = briefing.preview(app.call(user), Preview(command="git push"))
    assert previewed.cards[0].why == "matches the command: git push"
    assert briefing.stats(app.call(user)).cues == 0
    session = new_session()
    assert session.before("git push") == previewed.text
    session.before("ls")
    (delivery,) = briefing.why(app.call(user), session.id).deliveries
    assert (delivery.cards[0].id, delivery.cards[0].reason) == (card, "command")
    assert (delivery.text, delivery.excerpt) == (previewed.text, "git push")
    stats = briefing.stats(app.call(user))
    assert (stats.cues, stats.deliveries, stats.tokens) == (2, 1, previewed.tokens)
