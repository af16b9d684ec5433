import json

import pytest

from cuecard.exchange import api as exchange
from cuecard.schema.exchange import Import


@pytest.fixture
def bring(app, user):
    """Imports a path, and returns the report."""

    def run(path, caller=user, **options):
        return exchange.import_from(app.call(caller), Import(path=str(path), **options))

    return run


@pytest.fixture
def write(tmp_path):
    """Writes text, bytes, or a list of objects as JSON Lines."""

    def run(name, content):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = "".join(json.dumps(line) + "\n" for line in content)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    return run


@pytest.fixture
def stored(app):
    """Every card of the store, by its summary."""
    return lambda: {
        c.summary: c for shelf in app.core.cards.shelves() for c in app.core.cards.each(shelf)
    }
