"""Which transcripts a scan reads, how far, and what a damaged one costs."""

import codecs
import shutil

import pytest

from cuecard.errors import InvalidError, RefusedError
from cuecard.history import api
from cuecard.history.digest import Digest
from cuecard.history.hooks import ScanStoppedError
from cuecard.hosts.history import records
from cuecard.schema.history import ScanHistory
from cuecard.schema.projects import Pause
from cuecard.upkeep.projects import pause
from tests.support.repositories import git, make_repository
from tests.support.waiting import eventually


def test_a_scan_changes_no_transcript_and_runs_no_command(history, past, project):
    session = past().prompt("Rotate the signing key").shell(f"touch {project}/ran").say("Rotated.")
    before = session.path.read_bytes(), session.path.stat().st_mtime_ns

    result = history.scan()

    assert (result.sessions, result.turns, result.hosts) == (1, 1, {"claude": 1})
    assert (session.path.read_bytes(), session.path.stat().st_mtime_ns) == before
    assert not (project / "ran").exists()


def test_the_next_scan_reads_only_what_is_new(history, past):
    grows = past().turn("Rotate the signing key").prompt("Rename the invoice exporter")
    past().turn("Upgrade the compiler")
    history.scan()
    again = history.scan()
    assert (again.sessions, again.unchanged, again.turns) == (0, 2, 0)

    # Were the first turn read again, this damage would be reported.
    grows.path.write_bytes(b"#" + grows.path.read_bytes()[1:])
    grows.write("billing/ledger.py").say("It is now the ledger writer.").turn("Drop the cache")
    later = history.scan()

    assert (later.sessions, later.unchanged, later.turns, later.skipped) == (1, 1, 1, [])
    [continued] = history.search("invoice exporter").results
    assert continued.answer == "It is now the ledger writer."
    assert continued.files == ["billing/ledger.py"]


def test_a_transcript_that_was_rewritten_is_read_from_its_start(history, past):
    session = past().turn("Rotate the signing key").turn("Upgrade the compiler")
    history.scan()
    session.path.write_bytes(b"")
    session.turn("Drop the thumbnail cache", "Dropped. " * 50).turn("Rename the exporter")

    result = history.scan()

    assert (result.turns, result.skipped) == (2, [])
    assert history.sessions("thumbnail cache") == [session.id]


def test_a_stopped_scan_goes_on_where_it_was(history, past, monkeypatch):
    sessions = [past(days_ago=9 - n).turn(f"Repair the widget{n} gauge") for n in range(5)]
    save = Digest.save

    def save_then_stop(digest, source, *rest):
        if source.session == sessions[1].id:
            api.stop_scan(history.call, "mine")
        return save(digest, source, *rest)

    monkeypatch.setattr(Digest, "save", save_then_stop)
    with pytest.raises(ScanStoppedError, match="goes on where it was"):
        history.scan(ticket="mine")
    assert len(history.sessions("gauge")) == 2

    rest = history.scan()
    assert (rest.sessions, rest.unchanged) == (3, 2)
    assert len(history.sessions("gauge")) == 5


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b'{"type": "user", "mess', "not valid JSON"),
        (b"\0" * 40, "not valid JSON"),
        (b'{"text": "\xff\xfe"}', "not valid UTF-8"),
        (b"[" * 100_000, "not valid JSON"),
        (b'"' + b"x" * 300_000 + b'"', "too long"),
    ],
    ids=["cut", "zeros", "bytes", "deep", "long"],
)
@pytest.mark.parametrize("turns_before", [0, 1])
def test_a_broken_line_costs_only_itself(history, past, monkeypatch, line, reason, turns_before):
    monkeypatch.setattr(records, "LONGEST_RECORD", 200_000)
    session = past()
    for _ in range(turns_before):
        session.turn("Rotate the signing key")
    session.append(line + b"\n").turn("Upgrade the compiler")

    result = history.scan()

    assert result.turns == turns_before + 1
    [skipped] = result.skipped
    assert skipped.where == f"{session.path}:{2 * turns_before + 1}"
    assert reason in skipped.reason


def test_records_of_unknown_kinds_and_shapes_are_passed_over(history, past):
    session = past().prompt("Rotate the signing key")
    for line in (b'{"type": "hologram"}', b"[1]", b"null", b"", b'{"type": "user", "message": 7}'):
        session.append(line + b"\n")
    session.record("assistant", [None, 3, {"type": "tool_use", "name": "Bash", "input": []}])
    session.record("user", {"nested": True}, timestamp="soon", cwd=["a"]).say("Rotated \ud83d.")

    assert history.scan().turns == 1
    assert history.search("signing key").results[0].answer.startswith("Rotated")


def test_a_line_that_is_still_being_written_is_read_once_it_is_whole(history, past):
    session = past().turn("Rotate the signing key").prompt("Upgrade the compiler")
    whole = session.path.read_bytes()
    session.path.write_bytes(whole[:-30])
    assert history.scan().turns == 1

    session.append(whole[-30:])
    assert history.scan().turns == 1
    assert history.sessions("compiler") == [session.id]


def test_many_broken_lines_are_reported_briefly(history, past):
    past().turn("Rotate the signing key").append(b"oops\n" * 500)
    assert [each.reason for each in history.scan().skipped][3:] == ["497 more broken lines."]


def test_a_file_that_cannot_be_read_costs_only_itself(history, past):
    marked, wide, junk, empty = (past().turn("Rotate the signing key") for _ in range(4))
    marked.path.write_bytes(codecs.BOM_UTF8 + marked.path.read_bytes().replace(b"\n", b"\r\n"))
    wide.path.write_text(wide.path.read_text(), encoding="utf-16")
    junk.path.write_text("not a transcript")
    empty.path.write_text("")
    past().path.mkdir()

    reasons = {each.where: each.reason for each in history.scan().skipped}

    assert history.sessions("signing key") == [marked.id]
    assert reasons.keys() == {str(wide.path), str(junk.path)}
    assert "UTF-16" in reasons[str(wide.path)]


def test_a_fork_adds_only_its_own_turns(history, past):
    parent = past().turn("Rotate the signing key")
    fork = parent.fork().turn("Upgrade the compiler")

    assert history.scan().turns == 2
    assert history.sessions("signing key") == [parent.id]
    assert history.sessions("compiler") == [fork.id]


def test_a_subagents_edits_belong_to_the_turn_that_started_it(history, past):
    session = past().prompt("Split the invoice exporter")
    session.subagent().prompt("Always indent with tabs.").write("export/pdf.py").say("Indented.")
    session.say("It is split.").turn("Upgrade the compiler")

    result = history.scan()

    assert (result.sessions, result.turns, result.drafts) == (1, 2, [])
    [turn] = history.search(file="export/pdf.py").results
    assert (turn.request, turn.answer) == ("Split the invoice exporter", "It is split.")


def test_a_projects_worktrees_and_subfolders_count_but_no_other_project(
    history, past, project, tmp_path
):
    git(project, "worktree", "add", "-q", tmp_path / "branch")
    (project / "api").mkdir()
    folders = [project / "api", tmp_path / "branch", project / ".worktrees" / "removed"]
    ours = [past(cwd).prompt("Rotate the signing key").write("keys.py") for cwd in folders]
    other = make_repository(tmp_path / "shop-two")
    theirs = past(other).turn("Rotate the signing key")

    assert history.scan().sessions == 3
    assert history.app.core.projects.ids() == [history.call.workspace.project]
    found = {turn.session: turn.files for turn in history.search("signing key").results}
    assert [found[each.id] for each in ours] == [["api/keys.py"], ["keys.py"], ["keys.py"]]

    assert history.scan(all=True).sessions == 1
    assert history.of(other).sessions("signing key") == [theirs.id]
    assert theirs.id not in history.sessions("signing key")


def test_sessions_of_a_folder_that_is_gone_are_named_and_can_be_claimed(history, past, tmp_path):
    gone = tmp_path / "old" / "shop"
    session = past(gone).turn("Rotate the signing key")

    [skipped] = history.scan().skipped
    assert (skipped.where, "--also" in skipped.reason) == (f"{gone} (1 session)", True)

    history.scan(also=[str(gone)])
    assert history.sessions("signing key") == [session.id]


def test_a_paused_project_is_left_out(history, past, project, tmp_path):
    secret = make_repository(tmp_path / "secret")
    pause(history.of(secret).call, Pause(paused=True))
    past(secret).turn("Plan the merger")
    visitor = past().turn("Rotate the signing key")
    visitor.cwd = str(secret)
    visitor.turn("Sign the merger")

    result = history.scan(all=True)

    assert (result.sessions, result.turns) == (1, 1)
    assert [each.reason for each in result.skipped] == ["The project is paused."]
    assert history.sessions("merger") == history.of(secret).sessions("merger") == []
    with pytest.raises(RefusedError, match="paused"):
        history.of(secret).scan()


@pytest.mark.parametrize("all", [False, True])
def test_what_happened_during_a_pause_stays_out_afterwards(history, past, clock, all):
    session = past(days_ago=1).turn("Rotate the signing key")
    pause(history.call, Pause(paused=True, all=all))
    session.at = clock.now
    session.prompt("Plan the merger").write("merger.md").say("The merger is planned.")
    clock.advance(hours=1)
    pause(history.call, Pause(paused=False, all=all))
    session.at = clock.now
    session.turn("Upgrade the compiler")

    assert history.scan().turns == 2
    assert history.sessions("merger") == history.sessions(file="merger.md") == []


def test_new_sessions_join_by_themselves_only_after_a_scan(history, past, tmp_path):
    first = past().turn("Rotate the signing key")
    history.capability.follow()
    assert "history scan" in history.search("signing key").note

    history.scan()
    other = make_repository(tmp_path / "other")
    assert history.of(other).sessions("compiler") == []
    second, _ = (past(cwd).turn("Upgrade the compiler") for cwd in (first.cwd, other))
    history.capability.follow()

    assert history.sessions("compiler") == [second.id]
    assert history.of(other).scan().sessions == 1


def test_the_end_of_a_turn_has_its_session_join(history, past, new_session):
    history.scan()
    history.capability.start()
    session = past(days_ago=0).turn("Upgrade the compiler")

    new_session(id=session.id).stop()

    assert eventually(lambda: history.sessions("compiler")) == [session.id]


def test_following_can_be_switched_off(history, past, app):
    history.scan()
    app.core.settings.set("history.follow", False)
    past().turn("Upgrade the compiler")
    history.capability.follow()
    assert history.sessions("compiler") == []


def test_the_digest_outlives_a_transcript_that_the_host_deleted(history, past):
    session = past().turn("Rotate the signing key")
    history.scan()
    shutil.rmtree(session.path.parent)
    history.scan()
    assert [turn.resume for turn in history.search("signing key").results] == [""]


def test_an_agent_can_neither_scan_nor_forget(app, new_session):
    call = app.call(new_session().caller)
    with pytest.raises(RefusedError):
        api.scan_history(call, ScanHistory(folders={}))
    with pytest.raises(RefusedError):
        api.forget_history(call)


@pytest.mark.parametrize("folders", [{"claude": "relative"}, {"emacs": "/"}, {"claude": "/a\0"}])
def test_a_bad_folder_is_refused(history, folders):
    with pytest.raises(InvalidError, match="absolute path"):
        api.scan_history(history.call, ScanHistory(folders=folders))
