"""Remembers what each file last said of a card, and works out what the file has changed since.

Comparing with the card alone cannot tell a value that was changed back in the file from one that
was edited here. Only digests are kept, so a purged card leaves no text behind.
"""

import json
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from pydantic_core import to_json

from cuecard.schema.cards import LIST_FIELDS, Card, Mark, fields_marked
from cuecard.storage.database import Database

IMPORTED = fields_marked(Mark.IMPORTED)
_DEFAULTS = {
    name: Card.model_fields[name].get_default(call_default_factory=True) for name in IMPORTED
}

Digests = dict[str, list[int]]
"""For each field that has a value: its digest, or for a list those of its items."""


class SourceItem(NamedTuple):
    shelf: str
    source: str
    card: str
    label: str
    """A row's number, a rule's place on its page, or the revision of an exported card."""
    digests: Digests
    is_gone: bool = False
    """We retired the card, as the file had lost it. It comes back when a file has it again."""


def digests_of(card: Card) -> Digests:
    return {
        name: [_digest(item) for item in (value if name in LIST_FIELDS else [value])]
        for name, default in _DEFAULTS.items()
        if (value := getattr(card, name)) != default
    }


def wording(digests: Digests) -> tuple[int, ...]:
    return (*digests["summary"], *digests.get("detail", ()))


def revision_label(card: Card) -> str:
    """Return what names one version of an exported card. An edit by hand leaves it as it is."""
    return f"{card.revision}@{card.updated_at.timestamp()}"


def changes_since(before: Digests, now: Card, stored: Card) -> dict[str, Any]:
    """Return the changes that do to `stored` what the file has done. Lists merge by item."""
    changes, digests = {}, digests_of(now)
    for name in IMPORTED:
        old, new, value = before.get(name, []), digests.get(name, []), getattr(now, name)
        if old == new:
            continue
        if name in LIST_FIELDS:
            ours = getattr(stored, name)
            value = [item for item in value if item in ours or _digest(item) not in old]
            value += [item for item in ours if _digest(item) not in (*old, *new)]
        if value != getattr(stored, name):
            changes[name] = value
    return changes


def _digest(value: object) -> int:
    return zlib.crc32(to_json(value))


class SourceItems:
    def __init__(self, store: Database) -> None:
        self._store = store

    def get(self, shelf: str, source: str, card_id: str) -> SourceItem | None:
        return next(iter(self._select("source = ? AND card = ?", shelf, source, card_id)), None)

    def of_source(self, shelf: str, source: str) -> list[SourceItem]:
        return self._select("source = ? ORDER BY length(label), label", shelf, source)

    def labels(self, shelf: str, source: str) -> dict[str, str]:
        """Return the ids of a file's cards by their labels."""
        sql = "SELECT label, card FROM source_items WHERE shelf = ? AND source = ?"
        return dict(map(tuple, self._store.rows(sql, (shelf, source))))

    def in_followed_files(self, shelf: str, card_id: str) -> list[SourceItem]:
        followed = "SELECT source FROM followed_files WHERE shelf = ?1"
        return self._select(f"source IN ({followed}) AND card = ?", shelf, card_id)

    def save(self, items: Iterable[SourceItem]) -> None:
        rows = [(*item[:4], to_json(item.digests).decode(), item.is_gone) for item in items]
        with self._store.write(flush=False) as connection:
            sql = "INSERT OR REPLACE INTO source_items VALUES (?, ?, ?, ?, ?, ?)"
            connection.executemany(sql, rows)

    def has_source(self, source: str) -> bool:
        return bool(self._store.value("SELECT 1 FROM source_items WHERE source = ?", (source,)))

    def mark_gone(self, shelf: str, source: str, card_id: str) -> None:
        sql = "UPDATE source_items SET is_gone = 1 WHERE shelf = ? AND source = ? AND card = ?"
        self._store.execute(sql, (shelf, source, card_id))

    def remove(self, shelf: str, source: str, card_id: str) -> None:
        sql = "DELETE FROM source_items WHERE shelf = ? AND source = ? AND card = ?"
        self._store.execute(sql, (shelf, source, card_id))

    def forget_shelf(self, shelf: str) -> None:
        self._store.execute("DELETE FROM source_items WHERE shelf = ?", (shelf,))

    def move_shelf(self, shelf: str, target: str) -> None:
        sql = "UPDATE OR IGNORE source_items SET shelf = ? WHERE shelf = ?"
        self._store.execute(sql, (target, shelf))
        self.forget_shelf(shelf)

    def _select(self, condition: str, *parameters: str) -> list[SourceItem]:
        sql = f"SELECT * FROM source_items WHERE shelf = ?1 AND {condition}"
        return [
            SourceItem(shelf, source, card, label, json.loads(digests), bool(is_gone))
            for shelf, source, card, label, digests, is_gone in self._store.rows(sql, parameters)
        ]
