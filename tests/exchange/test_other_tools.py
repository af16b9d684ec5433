import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from cuecard.errors import InvalidError
from cuecard.exchange.discovery import known_sources
from cuecard.runs import api as runs

MARCH_2 = datetime(2026, 3, 2, tzinfo=UTC)
ENTRY = r"""id: L-4f2a9c01
summary: Cart totals must use Decimal
detail: Floats lost a cent on large orders.
tags: [gotcha, billing, no]
impact: 0.8
status: active
created: 2026-03-02
expires: when the cart is rewritten
last_accessed_at: null
assertions:
  - {type: grep_absent, pattern: 'float\(', target: 'cart/**/*.py', last_result: true}
  - {type: grep_present, pattern: '(?<=a)b', target: '*.py'}
"""


def state(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.fixture
def bring_twice(app, bring):
    """Also checks that the source stays as it is, and that a second run adds nothing."""

    def run(path, **options):
        folder = path if path.is_dir() else path.parent
        before = state(folder)
        preview, report = bring(path, dry_run=True, **options), bring(path, **options)
        assert preview.model_copy(update={"dry_run": False}) == report
        change, again = app.core.cards.last_change, bring(path, **options)
        assert (again.imported, again.roles, again.runs, app.core.cards.last_change) == (
            0,
            0,
            0,
            change,
        )
        assert state(folder) == before
        return report

    return run


def in_use(file, script):
    """A database whose rows are still in its WAL, as while its tool runs."""
    file.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(file)
    database.executescript(f"PRAGMA journal_mode = WAL; {script}")
    return closing(database)


def test_a_trw_folder(app, user, bring_twice, write, stored, tmp_path):
    write("old/.trw/learnings/entries/2026-03-02-cart.yaml", ENTRY)
    write("old/.trw/learnings/entries/stale.yaml", "id: L-2\nsummary: A stale backup\n")
    write("old/.trw/learnings/entries/broken.yaml", "summary: [\n")
    write("old/.trw/learnings/entries/index.yaml", "entries: []\n")
    meta = "old/.trw/runs/cart/20260302T090000Z-1a2b3c4d/meta"
    write(f"{meta}/run.yaml", "task: cart\nstatus: active\nphase: implement\nobjective: New cart\n")
    write(f"{meta}/checkpoints.jsonl", [{"ts": "2026-03-02T09:00:00+00:00", "message": "API done"}])
    with in_use(
        tmp_path / "old/.trw/memory/memory.db",
        """CREATE TABLE memories (id, content, importance, status, tags, created_at, type);
        INSERT INTO memories
        VALUES ('L-2', 'Use Redis', 0.9, 'obsolete', '["db"]', '2026-03-02', 'incident');""",
    ):
        report = bring_twice(tmp_path / "old/.trw")
    assert (report.format, report.imported, report.runs) == ("trw", 2, 1)
    assert [skip.where for skip in report.skipped] == ["learnings/entries/broken.yaml"]
    cart, redis = app.core.cards.require("L-4f2a9c01"), stored()["Use Redis"]
    assert (cart.impact, cart.created_at, cart.tags) == (0.8, MARCH_2, ["gotcha", "billing", "no"])
    assert [check.pattern for check in cart.checks] == [r"float\("]
    assert cart.detail.endswith("Expires: when the cart is rewritten")
    assert len(report.notes) == 2
    assert (redis.status, redis.impact, redis.tags[0], redis.type) == (
        "retired",
        0.9,
        "db",
        "gotcha",
    )
    (run,) = runs.list_runs(app.call(user), 10, 0).runs
    assert (run.task, run.phase, run.last_checkpoint) == ("cart", "IMPLEMENT", "API done")


TRW_ROW = {
    "id": "L-1",
    "summary": "One",
    "status": "resolved",
    "tags": ["a", "b"],
    "created": "2026-03-02",
}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("out.json", json.dumps({"metadata": {"project": "shop"}, "learnings": [TRW_ROW]})),
        ("out.json", json.dumps([TRW_ROW], indent=2)),
        (
            "out.csv",
            "id,summary,status,tags,q_value,created\nL-1,One,resolved,a;b,0.5,2026-03-02\n",
        ),
    ],
)
def test_trw_exports(app, bring_twice, write, name, text):
    assert bring_twice(write(f"old/{name}", text)).notes == []
    card = app.core.cards.require("L-1")
    assert (card.status, card.tags, card.created_at) == ("retired", ["a", "b"], MARCH_2)


def test_claude_mem(bring, bring_twice, stored, tmp_path):
    file = tmp_path / "old/claude-mem.db"
    with in_use(
        file,
        """CREATE TABLE observations
            (id, project, type, title, narrative, facts, concepts, created_at_epoch);
        INSERT INTO observations VALUES
            (1, 'shop', 'bugfix', 'Rounding fixed', 'Floats lost cents.',
                '["Use Decimal"]', '["gotcha"]', 1772409600000),
            (2, 'shop/branch', 'decision', 'Chose Redis', NULL, NULL, NULL, 1772409600000),
            (3, 'shop', 'sensitive', 'The password', '', '[]', '[]', 1772409600000),
            (4, 'blog', 'feature', 'Added RSS', '', '[]', '[]', 1772409600000);
        CREATE TABLE session_summaries (id, project, request, learned, created_at);
        INSERT INTO session_summaries
        VALUES (1, 'shop', 'Fix tests', 'Tests need TZ', '2026-03-02T00:00:00Z');
        CREATE TABLE user_prompts (prompt_text); INSERT INTO user_prompts VALUES ('raw');""",
    ):
        report = bring_twice(file)
    assert sorted(stored()) == ["Chose Redis", "Rounding fixed", "Tests need TZ"]
    card = stored()["Rounding fixed"]
    assert card.detail == "Floats lost cents.\n\n- Use Decimal"
    assert (card.tags, card.created_at) == (["bugfix", "gotcha"], MARCH_2)
    assert [skip.where for skip in report.skipped] == ["observations, id 3", "project blog"]
    assert bring(file, source_project="blog").sample == ["Added RSS"]
    assert [path.name for path in file.parent.iterdir()] == [file.name]


def test_a_missing_database_is_not_created(bring, tmp_path):
    with pytest.raises(InvalidError, match="cannot be read"):
        bring(tmp_path, format="claude-mem")
    assert list(tmp_path.glob("*.db")) == []


def test_claude_codes_auto_memory(bring_twice, write, stored):
    filler = "\n" * 250
    index = f"# Memory\n- [Tests](tests.md) — how to test\n{filler}- Staging resets on Mondays\n"
    write("memory/MEMORY.md", index)
    header = "name: tests\ndescription: >\n  Run tests\n  with -x\nmetadata:\n  type: feedback"
    write("memory/tests.md", f"---\n{header}\n---\nIt saves time.\n")
    file = write("memory/unlisted.md", "# Deploys\nOnly from main.\n")
    assert bring_twice(file.parent).format == "claude-memory"
    assert {summary: (card.detail, card.tags) for summary, card in stored().items()} == {
        "Staging resets on Mondays": ("", []),
        "Run tests with -x": ("It saves time.", ["feedback"]),
        "Deploys": ("Only from main.", []),
    }


def test_molecule(bring_twice, write, stored):
    line = {"ts": "2026-03-02T00:00:00Z", "category": "tool-error", "summary": "Linter timed out"}
    lines = [line | {"next_action": "Skip vendor/"}] * 2
    assert bring_twice(write("old/ticks.jsonl", lines)).format == "molecule"
    (card,) = stored().values()
    assert (card.detail, card.tags, card.created_at) == (
        "Next: Skip vendor/",
        ["tool-error"],
        MARCH_2,
    )


TICKS = [
    {"tick": "2026-03-02T00:00Z", "role": "lead", "learnings": ["Tokens expire", "CI is slow"]},
    {"tick": "2026-03-02T01:00Z", "role": "lead", "learnings": []},
    {"ts": "2026-03-03T00:00:00Z", "summary": "Linter timed out", "next_action": "Skip vendor/"},
]


def test_molecule_ticks_give_a_card_for_each_learning(bring_twice, write, stored):
    report = bring_twice(write("old/ticks.jsonl", TICKS[:2]))
    assert (report.format, report.skipped) == ("molecule", [])
    assert {summary: (card.tags, card.created_at) for summary, card in stored().items()} == {
        "Tokens expire": (["lead"], MARCH_2),
        "CI is slow": (["lead"], MARCH_2),
    }


def test_molecule_ticks_beside_the_memory_folder_are_briefed_and_offered(
    project, write, new_session
):
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(project))
    file = write(Path.home() / ".claude/projects" / slug / "cron-learnings.jsonl", TICKS)
    shown = [line for line in new_session().start().splitlines() if "2026-03-0" in line]
    assert shown == [
        "| 2026-03-03: Linter timed out Next: Skip vendor/",
        "| 2026-03-02 lead: CI is slow",
        "| 2026-03-02 lead: Tokens expire",
    ]
    assert [source.path for source in known_sources(project, {})] == [str(file)]


def test_rabiroute_roles(app, bring_twice, write, stored, tmp_path):
    def put(name, content):
        write(
            f"data/roles/客服/{name}", content if isinstance(content, str) else json.dumps(content)
        )

    put("persona.md", "\ufeffYou help customers.\r\n")
    put("skills/README.md", "About skills")
    put(
        "skills/refunds.md",
        "---\ntitle: Refunds: how\nkeywords: refund, chargeback\n---\nLook it up.",
    )
    header = 'id: "vat"\ntitle: "Prices include VAT"\nkeywords: ["vat"]\n'
    header += 'updatedAt: "2026-03-02T00:00:00.000Z"'
    put("memory/recent/vat.md", f"---\n{header}\n---\nShop pages show gross prices.")
    put("memory/recent/vat.json", {"id": "vat", "title": "Outranked", "content": "Old"})
    put(
        "memory/recent/旧.json",
        {"title": "Summed up", "createdAt": "", "consolidatedAt": "2026-03-02"},
    )
    put(
        "memory/consolidated/sum.json",
        {"title": "The sum", "inputMemoryIds": ["旧"], "consolidationRunId": "r1"},
    )
    put(
        "memory/consolidation-runs/r1.json", {"inputMemoryIds": ["旧"], "writtenMemoryIds": ["sum"]}
    )
    steps = [{"id": "s1", "title": "Sketch API", "status": "进行中"}, "Build"]
    put("plans/items/active/cart.json", {"title": "New cart", "status": "进行中", "steps": steps})
    put("plans/history/cart.jsonl", {"before": {"title": "Cart"}})
    put("plans/feedback/cart.jsonl", {"kind": "guidance", "text": "Keep it small"})
    put("plans/archive/cart.json", {"title": "Outranked", "status": "已归档"})
    steps = [{"id": "a", "title": "A", "completedAt": "2026-03-02"}, {"id": "b", "title": "B"}]
    put(
        "plans/active/qa/plan.json",
        {"title": "QA", "status": "等待 QA", "currentStepId": "b", "steps": steps},
    )
    put(
        "plans/archive/done/plan.json",
        {"title": "Done", "status": "完成", "archiveStatus": "已归档"},
    )

    report = bring_twice(tmp_path / "data")
    assert (report.format, report.roles, report.imported, report.skipped) == ("rabiroute", 1, 7, [])
    cards = stored()
    assert app.roles.registry.get("客服").persona == "You help customers."
    assert cards["Refunds: how"].keywords == ["refund", "chargeback"]
    assert (app.core.cards.require("vat").updated_at, app.core.cards.require("vat").role) == (
        MARCH_2,
        "客服",
    )
    assert cards["Summed up"].status == "archived"
    work = app.roles.consolidations.get(cards["The sum"].memory.consolidation)
    assert work.inputs == cards["The sum"].memory.inputs == [cards["Summed up"].id]
    assert (work.outputs, work.status) == (["sum"], "completed")
    cart = cards["New cart"]
    assert (cart.plan.current_step_id, cart.plan.steps[1].title) == ("s1", "Build")
    assert "Keep it small" in cart.detail
    assert [old.summary for old in app.core.cards.history("cart")] == ["Cart"]
    assert [step.status for step in cards["QA"].plan.steps] == ["done", "in_progress"]
    assert (cards["Done"].status, cards["Done"].plan.status) == ("archived", "done")


def test_rabiroute_keeps_each_field_or_names_it(bring_twice, write, stored, tmp_path):
    plan = {
        "title": "New cart",
        "priority": "high",
        "kind": "feature",
        "project": {"name": "Shop", "path": "./"},
        "source": {"kind": "chat", "summary": "Asked by Ann"},
        "taskBinding": {"id": "t1"},
        "attachments": [],
        "steps": [{"title": "Sketch", "owner": "Bo"}],
    }
    write("Ann/persona.md", "You help.")
    write("Ann/README.md", "About the role")
    write("Ann/prompts/tone.md", "Be warm.")
    write("Ann/old/.gitkeep", "")
    write("Ann/plans/items/active/cart.json", json.dumps(plan))
    write("Ann/memory/recent/vat.json", json.dumps({"content": "VAT", "source": {"kind": "chat"}}))
    notes = bring_twice(tmp_path / "Ann").notes
    assert stored()["New cart"].detail.splitlines() == [
        "Priority: high",
        "Kind: feature",
        "Project: Shop, ./",
        "Source: chat, Asked by Ann",
    ]
    assert {note.reason.partition(" is not imported")[0] for note in notes} == {
        "A memory's `source`",
        "A plan's `task_binding`",
        "A step's `owner`",
        "prompts",
    }
