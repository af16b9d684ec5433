"""Files as people, Windows and spreadsheets save them."""

import json
from datetime import UTC, datetime

import pytest

from cuecard.errors import InvalidError
from cuecard.exchange.values import parse_time

CLEAN = """summary,impact,tags,created_at
"Prix net, café",0.8,"a,b",2026-03-02
"Second
line",0.25,,2026-03-25
"""
GERMAN = """Team notes;;;
;;;
 SUMMARY ;Impact (0-1);Tags;Created At
Prix net, café;0,8;"a;b";02.03.2026

"Second
line";25 %;;25.03.2026
;;;
"""
AMERICAN = "sep=\t\nTitle\tImportance\tLabels\tDate\n"
AMERICAN += 'Prix net, café\t.8\ta|b\t3/2/2026\n"Second\nline"\t0.25\t\t3/25/2026'
MARCH_2 = datetime(2026, 3, 2, tzinfo=UTC)


@pytest.mark.parametrize("text", [CLEAN, GERMAN, AMERICAN], ids=["clean", "german", "american"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_spreadsheet_gives_the_same_cards_however_it_is_saved(
    bring, write, stored, text, encoding
):
    report = bring(write("cards.csv", text.replace("\n", "\r\n").encode(encoding)))
    assert (report.skipped, report.notes) == ([], [])
    assert {s: (c.impact, c.tags, c.created_at) for s, c in stored().items()} == {
        "Prix net, café": (0.8, ["a", "b"], MARCH_2),
        "Second\nline": (0.25, [], MARCH_2.replace(day=25)),
    }


def test_what_surrounds_a_table_becomes_no_card(bring, write, stored):
    rows = ["```csv", "Summary,Id", "One,101.0", "SUMMARY,ID", "# checked by Ann", "Total,1", "```"]
    assert len(bring(write("cards.csv", "\n".join(rows))).skipped) == 2
    assert [(card.summary, card.id) for card in stored().values()] == [("One", "101")]


def test_an_ambiguous_date_is_refused_until_its_order_is_given(bring, write, stored):
    file = write("cards.csv", "summary,created\nOne,02/03/2026\n")
    assert "--dates" in bring(file).skipped[0].reason
    bring(file, dates="day-first")
    assert stored()["One"].created_at == MARCH_2


def test_broken_rows_are_named(bring, write, stored):
    report = bring(write("cards.csv", 'summary,impact\nGood,0.5\nOne,0,8\n"Open,0.5\nLost,0.5\n'))
    assert [s.where for s in report.skipped] == ["cards.csv, line 3", "cards.csv, line 4 to 5"]
    assert list(stored()) == ["Good"]
    with pytest.raises(InvalidError, match="no column `summary`"):
        bring(write("other.csv", "a,b\n1,2\n"))


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_list_is_read_whatever_its_name(bring, write, indent):
    text = json.dumps([{"Summary": "One"}, {"Summary": "Two"}], indent=indent)
    assert bring(write("cards.jsonl", text.encode("utf-16"))).imported == 2


@pytest.mark.parametrize(
    "written",
    [
        *("2026-03-02", "20260302", "2026/3/2", "2 March 2026", "Mar 2, 2026", "2026年3月2日"),
        *("2026-03-02T08:00:00+08:00", "2026-03-02 02:00 GMT+2", "46083", 1772409600000),
        *("Mon, 02 Mar 2026 00:00:00 GMT", "2.3.2026", "02-Mar-26"),
    ],
)
def test_date_spellings(written):
    assert parse_time("created", written) == MARCH_2


@pytest.mark.parametrize(
    "written", ["March 2", "2026", "soon", "2026-13-01", "2026-03-02 9:00 CST"]
)
def test_what_is_not_a_whole_date_is_refused(written):
    with pytest.raises(InvalidError):
        parse_time("created", written)


@pytest.mark.parametrize("form", ["My notes\r\n\r\n{%s}\r\n", "{%s}", "[\n{\n%s\n}\n]"])
def test_the_briefing_reads_a_molecule_file_from_windows_and_repeats_no_card(
    bring, write, user_home, new_session, form
):
    line = {"TS": "2 March 2026", "Summary": "Linter timed out", "nextAction": "Skip vendor/"}
    text = form % json.dumps(line)[1:-1]
    file = write(user_home / ".molecule/cron-learnings.jsonl", text.encode("utf-16"))
    assert "2026-03-02: Linter timed out Next: Skip vendor/" in new_session().start()
    bring(file)
    assert new_session().start().count("Linter timed out") == 1


def test_a_single_column_keeps_its_commas_as_written(bring, write, stored):
    rows = ["Send at most 1,000 rows, then wait", "Lint *.{ts,tsx}", "Quoted, as usual"]
    bring(write("list.csv", f'Summary\n{rows[0]}\n{rows[1]},\n"{rows[2]}"\n'))
    assert sorted(stored()) == sorted(rows)


def test_a_short_year_is_not_put_far_into_the_future():
    assert [parse_time("date", day).year for day in ("02.03.99", "02.03.26")] == [1999, 2026]


@pytest.mark.parametrize(
    ("name", "header", "row"), [("a.csv", "summary", "%s"), ("a.jsonl", "", '{"summary": "%s"}')]
)
def test_a_legacy_code_page_is_refused_before_any_card_is_stored(
    bring, write, stored, name, header, row
):
    lines = [header, *(row % f"Fact {number}" for number in range(2000)), row % "café"]
    with pytest.raises(InvalidError, match=r"not valid UTF-8 \(line 2002\)"):
        bring(write(name, "\r\n".join(lines).encode("cp1252")))
    assert stored() == {}


def test_two_joined_tables_give_no_card_for_their_marks(bring, write, stored):
    bring(write("a.csv", "\ufeffsummary,tags\nOne,a\n\ufeffsummary,tags\nTwo,b\n\x1a"))
    assert sorted(stored()) == ["One", "Two"]


def test_a_stray_comma_costs_only_its_line(bring, write, stored):
    [skip] = bring(write("a.jsonl", '{"summary": "One"},\n{"summary": "Two"}\n')).skipped
    assert (skip.where, "column 19" in skip.reason) == ("a.jsonl, line 1", True)
    assert list(stored()) == ["Two"]
