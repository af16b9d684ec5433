"""Finding a past session, and what the digest holds of it."""

import shlex
from datetime import timedelta

import pytest

from cuecard.errors import InvalidError
from cuecard.history import api
from cuecard.history.turns import ANSWER_CHARS, REQUEST_CHARS
from cuecard.schema.history import SearchHistory
from tests.support.program import files_holding


@pytest.fixture
def sessions(history, past):
    made = {
        "signing": past(days_ago=40)
        .turn("Tidy the changelog")
        .prompt("Releases have to be signed")
        .write("ci/release.yml")
        .say("Signing now uses cosign with a keyless identity."),
        "release": past(days_ago=20)
        .prompt("Set up a nightly release")
        .write("ci/release.yml")
        .write("ci/nightly.yml")
        .say("It runs at three."),
        "japanese": past().turn("請求書の出力を直して", "文字コードが原因でした。"),
        "locale": past().turn("Why does parseLocale crash?", "It met an empty header."),
    }
    history.scan()
    return made


def test_a_result_has_the_fitting_turn_and_the_way_back_to_it(history, sessions, project):
    turn, session = history.search("how did we set up signing?").results[0], sessions["signing"]

    assert (turn.session, turn.host) == (session.id, "claude")
    assert turn.request == "Releases have to be signed"
    assert turn.answer == "Signing now uses cosign with a keyless identity."
    assert turn.files == ["ci/release.yml"]
    assert turn.at == session.at - timedelta(seconds=3)
    assert shlex.split(turn.resume) == ["cd", str(project), "&&", "claude", "--resume", session.id]


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("請求書", "japanese"),
        ("parse_locale", "locale"),
        ('"cosign" AND (keyless* OR \0', "signing"),
        ("nightly.yml", "release"),
    ],
)
def test_a_query_is_only_words(history, sessions, query, name):
    assert history.sessions(query) == [sessions[name].id]


@pytest.mark.parametrize("query", ["how did we set up kubernetes autoscaling?", "???", "the"])
def test_it_says_so_when_nothing_fits(history, sessions, query):
    found = history.search(query)
    assert found.results == []
    assert found.note.startswith("Nothing fits in 4 past sessions.")


def test_it_names_the_words_that_no_session_has(history, sessions):
    found = history.search("keyless cosign signing in Jenkins")
    assert (len(found.results), found.note) == (1, "No session mentions Jenkins.")


def test_an_empty_query_is_refused(history):
    with pytest.raises(InvalidError, match="name a file"):
        history.search(" ")


def test_sessions_that_changed_a_file_come_newest_first(history, sessions, project):
    both = [sessions["release"].id, sessions["signing"].id]
    (project / "ci").mkdir()

    for file in ("ci/release.yml", "./ci/", "release.yml", str(project / "ci" / "release.yml")):
        assert history.sessions(file=file) == both
    assert history.of(project / "ci").sessions(file="release.yml") == both
    assert history.sessions(file="ci", limit=1) == both[:1]
    assert history.sessions("signed releases", file="ci")[0] == both[1]
    assert history.sessions("cosign", file="ci/nightly.yml") == history.sessions(file="c%") == []


def test_an_edit_that_the_user_refused_changed_no_file(history, past, project):
    refused = {"file_path": f"{project}/keys.py", "content": "x"}
    past().prompt("Rotate the key").tool("Write", refused, "The user said no.", is_error=True)
    history.scan()
    assert history.sessions(file="keys.py") == []


def test_an_agent_is_not_shown_its_own_session(app, sessions, new_session):
    call = app.call(new_session(id=sessions["signing"].id).caller)
    found = api.search_history(call, SearchHistory(file="ci/release.yml", limit=1))
    assert [turn.session for turn in found.results] == [sessions["release"].id]


def test_the_digest_is_masked_and_holds_no_output(history, past, home):
    token = "ghp_" + "Zx81Qw7Er5Ty3Ui9Op2As4Df6Gh0Jk1Lm3Nb"
    session = past().prompt(f"Publish with {token} <private>for Okonkwo</private>")
    session.shell("make publish", "uploaded quagmire.tar").write("notes.md", "a walrus")
    session.say(f"Published with {token}.\x1b[2J\u202e")
    history.scan()

    [turn] = history.search("publish").results
    assert turn.answer.isprintable()
    for text in (token[4:], token[4:].lower(), "Okonkwo", "okonkwo", "quagmire", "walrus"):
        assert files_holding(home, text) == []


def test_a_long_turn_is_cut_and_shown_at_the_passage_that_fits(history, past):
    filler = "Some lines say little.\n" * 40
    past().turn("Explain " + "this log " * 50_000, f"{filler}The zeppelin is late.\n{filler * 99}")
    history.scan()

    [turn] = history.search("zeppelin").results
    assert "The zeppelin is late." in turn.answer
    assert len(turn.request) + len(turn.answer) < 900
    stored = "SELECT length(request) + length(answer) FROM texts"
    assert history.capability.digest().database.value(stored) <= REQUEST_CHARS + ANSWER_CHARS


def test_no_hook_pushes_history(sessions, new_session):
    session = new_session()
    delivered = session.start() + session.prompt("Releases have to be signed")
    assert "cosign" not in delivered + session.write("ci/release.yml")


def test_a_cause_that_was_named_on_the_way_is_found_and_shown(history, past):
    cause = "The replica lags behind the primary, so the table is not there yet."
    past().prompt("Why is the test flaky?").say(cause).say("All tests pass now. " * 30)
    history.scan()

    assert history.search("replica lag").results[0].answer == cause
    assert history.search("flaky test").results[0].answer.startswith("All tests pass")


def test_words_that_stand_together_rank_first(history, past):
    together = past(days_ago=2).turn("Rename the release branch, then tidy docs, logos and notes")
    past(days_ago=1).turn("Rename the release notes, then tidy docs, logos and branch")
    history.scan()

    assert history.sessions("release branch")[0] == together.id
