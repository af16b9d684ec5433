import time
from datetime import UTC, datetime

import pytest

from cuecard.cards.store import CardStore
from cuecard.edge.home import Home
from cuecard.pace import Pace
from cuecard.recall import Query, Recall
from cuecard.recall.model_files import download_model, find_model
from cuecard.schema.cards import Card
from cuecard.schema.recall import RecallSettings
from cuecard.settings import SettingsFile
from cuecard.storage.opening import open_store

NOW = datetime(2026, 3, 1, tzinfo=UTC)
NOTES = {
    "pnpm": "Use pnpm, not npm, to install dependencies",
    "db": "Integration tests need Postgres running, or they fail with connection refused",
    "cents": "Money is stored as integer cents, never as floats",
    "utc": "All timestamps are timezone-aware UTC",
    "webhook": "Stripe retries webhooks, so every handler must be idempotent",
    "cursor": "List endpoints use cursor pagination",
    "celery": "Celery tasks take ids, because ORM objects cannot be serialised",
    "colour": "Use the Tailwind design tokens for colours",
    "deploy": "Deploys to production run from a version tag",
    "log": "Never log email addresses or card numbers",
    "file": "Add each new file to the manifest before you commit",
    "bom": "CSV exports start with a byte order mark for Excel",
}


class Library:
    """A store with recall over it."""

    now = NOW

    def __init__(self, root):
        self.home = Home(root)
        self.home.create()
        self.cards = CardStore(open_store(self.home), lambda: NOW)
        self.settings = SettingsFile(self.home.settings)
        self.recall = Recall(self.home, self.cards, self.settings, Pace())

    def card(self, card_id, summary, **fields):
        defaults = {"project": "p", "created_at": NOW, "updated_at": NOW}
        return Card(id=card_id, summary=summary, **defaults | fields)

    def add(self, card_id, summary, **fields):
        return self.cards.put(self.card(card_id, summary, **fields))

    def add_many(self, notes, **fields):
        self.cards.put_many(self.card(*note, **fields) for note in notes.items())

    def search(self, text, cue="search", shelves=("project:p",), **options):
        return self.recall.search(Query(shelves, text, cue, **options))

    def ids(self, text, cue="search", **options):
        """What a search lists, or what another cue delivers."""
        hits = self.search(text, cue, **options).hits
        return [hit.id for hit in hits if hit.confident or cue == "search"]

    def restart(self):
        self.close()
        self.__init__(self.home.root)

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition(state := self.recall.embeddings()):
            assert time.monotonic() < deadline, state
            time.sleep(0.01)

    def use_model(self, folder):
        self.settings.set("recall.model", str(folder))
        self.recall.start()
        self.wait_until(lambda state: state.ready and not state.pending)

    def close(self):
        self.recall.close()
        self.cards.database.close()


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    home, name = Home(tmp_path_factory.mktemp("model")), RecallSettings().model
    download_model(home, name, progress=False)
    return find_model(home, name).tokenizer.parent


@pytest.fixture
def empty(tmp_path):
    library = Library(tmp_path / "library")
    yield library
    library.close()


@pytest.fixture
def library(empty):
    """Twelve cards, and no model."""
    empty.add_many(NOTES)
    return empty


@pytest.fixture
def hybrid(library, model_folder):
    library.use_model(model_folder)
    return library


@pytest.fixture(scope="module", params=["keywords", "model"])
def either(request, tmp_path_factory):
    """The same twelve cards under each gate. Tests share it, so they must not write."""
    library = Library(tmp_path_factory.mktemp("library"))
    library.add_many(NOTES)
    if request.param == "model":
        library.use_model(request.getfixturevalue("model_folder"))
    yield library
    library.close()
