import pytest

from cuecard.core import Caller
from cuecard.editing import api as editing
from cuecard.errors import InvalidError, NotFoundError, UnavailableError
from cuecard.exchange.hooks import ExchangeCapability
from cuecard.learnings import api as learnings
from cuecard.schema.briefing import Search
from cuecard.schema.cards import CardEdit, Learn
from tests.support.program import files_holding
from tests.support.repositories import make_repository


def counts(report):
    return report.imported, report.merged, report.updated, len(report.skipped)


def test_a_line_needs_only_a_summary_and_is_searchable_at_once(app, user, bring, write):
    bring(write("a.jsonl", [{"summary": "Totals use Decimal"}, {"id": "K_1", "summary": "Other"}]))
    (found,) = learnings.recall(app.call(user), Search(query="decimal")).cards
    assert (found.origin, found.status) == ("import", "active")
    assert app.core.cards.require("K_1").summary == "Other"


def test_only_exact_duplicates_merge_and_they_keep_their_tags(app, bring, write):
    lines = [
        {"id": "a", "summary": "npm, not pnpm", "tags": ["js"]},
        {"id": "b", "summary": "NPM,  not pnpm.", "tags": ["tools"]},
        {"id": "c", "summary": "pnpm, not npm"},
        {"id": "d", "summary": "npm, not pnpm", "detail": "Only in CI."},
    ]
    file = write("a.jsonl", lines)
    assert counts(bring(file, dry_run=True)) == (3, 1, 0, 0)
    assert app.core.cards.last_change == 0
    assert counts(bring(file)) == (3, 1, 0, 0)
    assert app.core.cards.require("a").tags == ["js", "tools"]
    before = app.core.cards.last_change
    assert counts(bring(file)) == (0, 4, 0, 0)
    assert app.core.cards.last_change == before


def test_a_card_that_was_learned_is_not_added_again(app, user, bring, write):
    learnings.learn(app.call(user), Learn(summary="Use pnpm"))
    assert counts(bring(write("a.jsonl", [{"id": "x", "summary": "use pnpm"}]))) == (0, 1, 0, 0)


@pytest.mark.parametrize("given", [{}, {"id": "a", "status": "active"}])
def test_a_second_run_undoes_no_edit_or_retirement(app, user, bring, write, stored, given):
    file = write("a.jsonl", [{"summary": "Old wording", "tags": ["x"], **given}])
    bring(file)
    card_id = stored()["Old wording"].id
    editing.edit(
        app.call(user), card_id, CardEdit(summary="New wording", tags=[], status="retired")
    )
    assert counts(bring(file)) == (0, 1, 0, 0)
    assert [(c.summary, c.status, c.tags) for c in stored().values()] == [
        ("New wording", "retired", [])
    ]


def test_an_edited_source_updates_its_card_and_keeps_the_old_text(app, bring, write):
    bring(write("a.jsonl", [{"id": "a", "summary": "Port 80"}]))
    assert counts(bring(write("a.jsonl", [{"id": "a", "summary": "Port 81"}]))) == (0, 0, 1, 0)
    assert app.core.cards.require("a").summary == "Port 81"
    assert [old.summary for old in app.core.cards.history("a")] == ["Port 80"]


def test_an_id_that_names_other_text_overwrites_nothing(app, bring, write, stored):
    first = write("a.jsonl", [{"id": 1, "summary": "One"}, {"id": 1, "summary": "Two"}])
    second = write("b.jsonl", [{"id": "1", "summary": "Three"}])
    for _ in range(2):
        bring(first)
        bring(second)
    assert sorted(stored()) == ["One", "Three", "Two"]
    assert (app.core.cards.require("1").summary, app.core.cards.history("1")) == ("One", [])


def test_an_id_of_another_project_is_replaced_and_links_follow(app, bring, write, tmp_path):
    lines = [
        {"id": "new", "summary": "New", "supersedes": "old"},
        {"id": "old", "summary": "Old", "status": "superseded", "superseded_by": "new"},
    ]
    file, other = write("a.jsonl", lines), Caller("user", str(make_repository(tmp_path / "other")))
    bring(file)
    home = app.core.cards.require("new")
    assert "in use elsewhere" in bring(file, other).notes[0].reason
    assert counts(bring(file, other)) == (0, 2, 0, 0)
    copies = {c.summary: c for c in editing.list_cards(app.call(other), status="all").cards}
    assert copies["New"].supersedes == copies["Old"].id != "old"
    assert app.core.cards.require("new") == home


def test_long_text_is_kept_whole(bring, write, stored):
    words = [f"w{number}" for number in range(20_000)]
    file = write("a.jsonl", [{"summary": " ".join(words)}])
    assert counts(bring(file)) == (3, 0, 0, 0)
    assert sorted(w for card in stored().values() for w in card.detail.split()) == sorted(words)
    assert bring(file).imported == 0


def test_each_bad_line_is_reported_with_its_place_and_spoils_no_other(bring, write, stored):
    lines = [
        b'{"summary": "First"}',
        b'{"summary": "cut',
        b"[1]",
        b'{"detail": "no summary"}',
        b'{"summary": "a", "impact": 7}',
        b'{"summary": "b", "created_at": "01/02/2026"}',
        b'{"summary": "c", "checks": [{"type": "glob_exists", "target": "../x"}]}',
        b'{"summary": "d", "role": "Nobody"}',
        b'{"summary": "e", "summary": "f"}',
        b'{"summary": "Last", "colour": "red"}',
    ]
    report = bring(write("a.jsonl", b"\n".join(lines)))
    causes = [
        "valid JSON",
        "object",
        "summary",
        "impact",
        "--dates",
        "..",
        "role",
        "twice",
    ]
    assert [skip.where for skip in report.skipped] == [f"a.jsonl, line {n}" for n in range(2, 10)]
    assert all(cause in s.reason for cause, s in zip(causes, report.skipped, strict=True))
    assert sorted(stored()) == ["First", "Last"]
    assert "'colour'" in report.notes[0].reason


def test_secrets_reach_neither_the_store_nor_the_report(bring, write, home):
    token = "ghp_" + "a1B2" * 9
    lines = [{"summary": f"Push with {token}"}, {"summary": "x", "impact": f"as the token {token}"}]
    file = write("a.jsonl", lines)
    assert token[:14] not in bring(file).model_dump_json()
    assert files_holding(home, token) == []
    assert bring(file).imported == 0


def test_a_missing_or_unknown_source_names_the_next_step(bring, write, tmp_path):
    with pytest.raises(NotFoundError, match="Check the path"):
        bring(tmp_path / "none.jsonl")
    with pytest.raises(InvalidError, match="--from"):
        bring(write("picture.png", b"\x89PNG\r\n\x1a\n\0\0"))
    with pytest.raises(InvalidError, match="CSV UTF-8"):
        bring(write("cards.xlsx", b"PK"))


def test_a_stopped_import_keeps_what_it_stored(app, bring, write):
    file = write("a.jsonl", [{"summary": f"Fact {number}"} for number in range(1200)])
    app.core.cards.on_change(lambda: app.core.capability(ExchangeCapability).imports.stop("first"))
    with pytest.raises(UnavailableError, match="Run it again"):
        bring(file, ticket="first")
    rerun = bring(file)
    assert 0 < rerun.merged == 1200 - rerun.imported < 1200


def test_a_dry_run_finds_duplicates_far_apart_in_a_file(bring, write):
    numbers = [*range(1200), 0, 650, 1199]
    file = write(
        "a.jsonl", [{"id": f"c{n}", "summary": f"Fact {k}"} for n, k in enumerate(numbers)]
    )
    report = bring(file, dry_run=True)
    assert (report.imported, report.merged) == (1200, 3)


def test_flags_that_differ_in_case_are_not_duplicates(bring, write):
    rules = ["Use git branch -d", "Use git branch -D", "use Git branch -D."]
    file = write("flags.jsonl", [{"summary": rule} for rule in rules])
    report = bring(file)
    assert (report.imported, report.merged) == (2, 1)
    assert bring(file).imported == 0
