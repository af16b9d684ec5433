"""What users stored or wrote against a release keeps working. Each release has a folder here."""

import gzip
import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from cuecard.app import App
from cuecard.exchange import api as exchange
from cuecard.learnings import api as learnings
from cuecard.schema.briefing import Search
from cuecard.schema.exchange import Import
from tests.formats.snapshot import (
    PROJECT,
    USER,
    contents,
    migration_digests,
    public_names,
)
from tests.support.sessions import FakeSession, in_process

pytestmark = pytest.mark.parametrize(
    "release", sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda folder: folder.name
)


def expected(release):
    return json.loads((release / "expected.json").read_text())


def as_released(now, then):
    """`now`, without the fields that were added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: as_released(now[name], then[name]) for name in then}
    if isinstance(then, list) and len(now) == len(then):
        return list(map(as_released, now, then))
    return now


def test_a_released_store_opens_whole(home, release):
    home.create()
    for file in release.glob("*.db.gz"):
        Path(home.path(file.stem)).write_bytes(gzip.decompress(file.read_bytes()))
    shutil.copy(release / "settings.toml", home.settings)
    stored = expected(release)["contents"]
    with closing(App(home)) as app:
        assert as_released(contents(app), stored) == stored
        assert (
            learnings.recall(app.call(USER), Search(query="金额")).cards[0].summary
            == "Totals use Decimal"
        )
        briefing = FakeSession(in_process(app), PROJECT, id="first-session").start("compact")
    assert all(part in briefing for part in ("You review", "Model done", "Totals use Decimal"))


def test_a_released_export_imports_whole(app, user, tmp_path, release):
    source = shutil.copy(release / "export.jsonl", tmp_path)
    assert exchange.import_from(app.call(user), Import(path=source)).skipped == []
    for card in expected(release)["contents"]["cards"]:
        imported = app.core.cards.require(card["id"])
        assert (imported.summary, imported.status) == (card["summary"], card["status"])


def test_no_released_migration_was_edited(release):
    assert expected(release)["migrations"].items() <= migration_digests().items()


def test_no_released_name_is_gone(release):
    assert set((release / "names.txt").read_text().splitlines()) - public_names() == set()
