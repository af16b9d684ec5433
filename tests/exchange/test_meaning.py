"""An import keeps what a person meant, and reports what it leaves out."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from cuecard.clock import typed_expiry

OUTAGES = "We have had several outages this year that careless use of git has caused. " * 3


@pytest.mark.parametrize(
    ("page", "negation"),
    [
        ("# Never do these\n\n- {}\n\n## Database\n\n- drop tables", "Never"),
        ("# Forbidden actions\n\n## Git\n\n- {}", "Forbidden"),
        ("# Verboten\n\n## Git\n\n- {}", "Verboten"),
        ("# Anti-pattern guide\n\n## Git\n\n- {}", "Anti-pattern"),
        ("# ❌ Rules\n\n## Git\n\n- {}", "❌"),
        ("## Forbidden by our guidelines\n\n- {}", "Forbidden"),
        ("Never do any of the following.\n\n- drop tables\n- {}", "Never"),
        ("Never do the following.\n\nThey cause outages.\n\n- {}", "Never"),
        ("Das ist alles verboten.\n\n- {}", "verboten"),
        ("禁止以下操作。\n\n1. 删除数据库\n2. {}", "禁止"),
        (f"{OUTAGES}So never do any of these:\n\n- {{}}", "never"),
        (f"Never do this. {OUTAGES}For example:\n\n- {{}}", "Never"),
        ("**DO**\n- rebase\n\n❌ Don't\n- {}", "Don't"),
        ("**DO**\n- rebase\n❌ Don't\n- {}", "Don't"),
        ("Do:\n1. Always rebase\nDon't:\n2. {}", "Don't"),
        ("**Never:**\n\n{}", "Never"),
        ("> Never:\n\n- {}", "Never"),
        ("- Never:\n  - drop tables\n  - {}", "Never"),
        ("<never>\n- drop tables\n- {}\n</never>", "never"),
        ("<do_not>- drop tables\n- {}</do_not>", "do not"),
        ("<rules>\n  <never>\n  ## Git\n  - {}\n  </never>\n</rules>", "never"),
        ('<rules kind="forbidden">\n{}\n</rules>', "forbidden"),
        ("Never do this:\n<rules>\n- {}\n</rules>", "Never"),
    ],
)
def test_a_rule_keeps_what_negates_it(bring, write, stored, page, negation):
    bring(write("shop/CLAUDE.md", page.format("push to main")))
    [summary] = [summary for summary in stored() if "push to main" in summary]
    assert negation in summary.partition("push to main")[0]
    assert "drop tables" not in summary


@pytest.mark.parametrize(
    "page",
    [
        "<never>\n- push to main\n</never>\n- Use pnpm",
        "<never>\n## Git\n- push to main\n</never>\n\nUse pnpm",
        "Never:\n- push to main\n\nUse pnpm",
        "# Shop\n\nNever push to main.\n\n- Use pnpm",
        "# Python Coding Guidelines\n\n- Use pnpm",
    ],
)
def test_a_rule_takes_nothing_that_is_not_its_own(bring, write, stored, page):
    bring(write("shop/CLAUDE.md", page))
    assert "Use pnpm" in stored()


@pytest.mark.parametrize(
    ("page", "summaries"),
    [
        (
            "---\n\nImportant: never push to main\n\n- Run the tests\n\n---\n\n- Use pnpm",
            {"Important: never push to main", "Run the tests", "Use pnpm"},
        ),
        ("---\nImportant: never push to main\n", {"Important: never push to main"}),
        ("# Shop\n\n## Use pnpm\n\n## Never force push", {"Use pnpm", "Never force push"}),
        (
            "# Style guide\n\n1. Target Python 3.11.\n2. Never catch bare exceptions.",
            {"Target Python 3.11.", "Never catch bare exceptions."},
        ),
        ("1. Stop the worker.\n2. Then run the migration.", {"1. Stop the worker."}),
        ("<shop_docs>\n\nUse pnpm\n\n</shop_docs>", {"Use pnpm"}),
        ("# Edit with Caution\n\n| File |\n|---|\n| a.ts |\n\n## X", {"Edit with Caution"}),
    ],
)
def test_each_rule_is_one_card(bring, write, stored, page, summaries):
    bring(write("shop/CLAUDE.md", page))
    assert set(stored()) == summaries


@pytest.mark.parametrize(
    "code",
    ["<!-- generated -->\n<div></div>", "<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE", "<a>"],
)
def test_code_is_kept_as_it_is(bring, write, stored, code):
    bring(write("shop/CLAUDE.md", f"- Write so\n\n```\n{code}\n```\n"))
    assert stored()["Write so"].detail == f"```\n{code}\n```"


def test_what_is_left_out_is_reported(bring, write, stored):
    page = "---\nglobs: a\nmood: calm\n---\nSee @AGENTS.md\n\n<!-- later -->\n## Todo\n"
    report = bring(write("shop/.cursor/rules/a.mdc", page))
    assert stored() == {}
    assert [remark.where[7:] for remark in report.skipped + report.notes] == [
        *("line 8", "line 5", "line 7", "")
    ]


def test_a_rule_that_always_applies_is_not_narrowed_to_its_globs(bring, write, stored):
    bring(write("shop/.cursor/rules/a.mdc", "---\nglobs: *.py\nalwaysApply: true\n---\nBe brief."))
    assert stored()["Be brief."].on_file == []


def test_a_title_keeps_its_number_sign(bring, write, stored):
    bring(write("notes/a.md", "---\ntitle: Fix issue #4 in cart\n---\nbody").parent)
    assert list(stored()) == ["Fix issue #4 in cart"]


@pytest.mark.parametrize(
    ("table", "summaries"),
    [
        ("note,owner\nUse pnpm,ann\nUse VPN,bo\ntitle,date\nLast,2026-01-01", 3),
        ("| summary | detail |\n|---|:-:|\n| Use pnpm | npm breaks |", 1),
    ],
)
def test_every_row_of_a_table_is_one_card(bring, write, stored, table, summaries):
    bring(write("table.txt" if "|" in table else "table.csv", table))
    assert (len(stored()), "Use pnpm" in stored()) == (summaries, True)


def test_rows_above_a_header_are_reported(bring, write):
    report = bring(write("a.csv", "Use pnpm,ann\nsummary,detail\nUse VPN,always"))
    assert "above the header" in report.notes[0].reason


@pytest.fixture
def eight_hours_west(monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("The time zone cannot be set here.")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "PST8")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2030-03-02T10:00", "2030-03-02T18:00:00Z"),
        ("2030-03-02 10:00:00", "2030-03-02T18:00:00Z"),
        ("2030-03-02T10:00Z", "2030-03-02T10:00:00Z"),
        ("2030-03-02", "2030-03-03T07:59:59Z"),
    ],
)
def test_a_typed_time_is_local_and_a_date_lasts_to_its_end(eight_hours_west, typed, meant):
    assert datetime.fromisoformat(typed_expiry(typed)) == datetime.fromisoformat(meant)


def test_an_expiry_may_count_from_now():
    ahead = datetime.fromisoformat(typed_expiry("2w")) - datetime.now(UTC)
    assert timedelta(days=13) < ahead <= timedelta(days=14)


@pytest.mark.parametrize("day", ["2030-03-02", "2 March 2030", "02.03.2030"])
def test_an_imported_expiry_date_lasts_to_its_end(eight_hours_west, bring, write, stored, day):
    bring(write("a.jsonl", [{"summary": "Frozen", "expires": day}]))
    assert stored()["Frozen"].expires_at == datetime(2030, 3, 3, 7, 59, 59, tzinfo=UTC)
