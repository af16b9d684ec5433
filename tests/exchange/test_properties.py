import csv
import io
import json
import re
import shutil
from contextlib import suppress
from datetime import UTC

import pytest
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st

from cuecard.cards.store import validated
from cuecard.errors import CuecardError, InvalidError
from cuecard.exchange import api as exchange
from cuecard.exchange.page_rules import rules_of
from cuecard.exchange.sources import SOURCES
from cuecard.schema.cards import Card
from cuecard.schema.exchange import Export

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
PIECES = [
    "---",
    "# ",
    "- ",
    "1. ",
    "```",
    "\n",
    "\r\n",
    "\n\n",
    "  ",
    ": ",
    '"',
    "'",
    ",",
    ";",
    "null",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=6), min_size=1, max_size=8).map("".join)
times = st.datetimes(timezones=st.just(UTC))
loose_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=4,
)
NAMES = [
    *Card.model_fields,
    "revisions",
    "ts",
    "title",
    "steps",
    "assertions",
    "content",
    "expires",
]
loose_objects = st.dictionaries(st.sampled_from(NAMES), loose_values, max_size=4)


def clear(app):
    for shelf in app.core.cards.shelves():
        for card in app.core.cards.each(shelf):
            app.core.cards.purge(card.id)


@pytest.mark.parametrize("format", ["jsonl", "markdown"])
@seeded
@given(
    fields=st.fixed_dictionaries(
        {"id": st.from_regex(r"[A-Za-z0-9_-]{1,8}", fullmatch=True), "summary": texts},
        optional={
            **dict.fromkeys(("detail", "focus"), texts),
            **dict.fromkeys(("author", "source"), texts.filter(bool)),
            "tags": st.lists(texts, max_size=2),
            "impact": st.floats(0, 1),
            "expires_at": times,
            "status": st.sampled_from(["draft", "retired", "archived"]),
        },
    ),
    when=times,
)
def test_any_card_survives_export_and_import(app, user, bring, tmp_path, format, fields, when):
    clear(app)
    shutil.rmtree(tmp_path / "out", ignore_errors=True)
    try:
        project = app.core.projects.locate(user.cwd).project
        card = validated(fields | {"project": project, "created_at": when, "updated_at": when})
    except InvalidError:
        assume(False)
    card, path = app.core.cards.put(card), tmp_path / "out/cards"
    exchange.export_to(app.call(user), Export(path=str(path), format=format, all=True))
    clear(app)
    assert bring(path).skipped == []
    assert app.core.cards.get(card.id) == card


@seeded
@given(lines=st.lists(loose_objects.map(lambda line: {"summary": "s"} | line), max_size=4))
def test_every_line_is_accounted_for_and_a_second_run_adds_nothing(app, bring, write, lines):
    clear(app)
    file = write("cards.jsonl", lines)
    first = bring(file, format="jsonl")
    assert first.imported + first.merged + first.updated + len(first.skipped) == len(lines)
    change = app.core.cards.last_change
    bring(file, format="jsonl")
    assert app.core.cards.last_change == change


@seeded
@given(content=st.binary(max_size=40) | texts | loose_objects.map(json.dumps))
def test_no_content_crashes_a_reader(bring, write, tmp_path, content):
    write("Role/persona.md", "A persona")
    in_folders = ["memory/recent/a.md", "memory/recent/b.json", "plans/active/p/plan.json"]
    for name in (*in_folders, "skills/s.md", "memory/consolidation-runs/r.json"):
        write(f"Role/{name}", content)
    write(".trw/learnings/entries/a.yaml", content)
    write(".trw/runs/t/r/meta/run.yaml", content)
    for folder in ("Role", ".trw"):
        assert bring(tmp_path / folder, dry_run=True).dry_run
    for source in SOURCES:
        with suppress(CuecardError):
            bring(write("file.txt", content), format=source.name, dry_run=True)


@seeded
@given(detail=texts, delimiter=st.sampled_from(",;\t"))
def test_a_cell_reaches_its_card_as_it_was_typed(app, bring, write, stored, detail, delimiter):
    assume(not re.search("[\0\x1a\ufeff]", detail))
    clear(app)
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["Summary", "Detail"], ["Row", f"a{detail}z"]])
    bring(write("cards.csv", text.getvalue().encode("utf-8-sig")))
    assert stored()["Row"].detail == re.sub("\r\n?", "\n", f"a{detail}z")


@settings(seeded, max_examples=300)
@given(pieces=st.lists(st.sampled_from(["\n", "\n\n", "- ", "  ", "1. ", "```", ":", "|", "W"])))
def test_splitting_a_page_loses_no_word(pieces):
    page = "".join(f" word{n} " if piece == "W" else piece for n, piece in enumerate(pieces))
    kept = " ".join(f"{rule.summary} {rule.detail}" for rule in rules_of(page))
    assert set(re.findall(r"word\d+", kept)) == set(re.findall(r"word\d+", page))
