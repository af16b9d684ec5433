"""What `share` remembers: the shared shelves, and the last version of each card and file."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Literal

from cuecard.storage.database import IN_LIST, Database


@dataclass(frozen=True, slots=True)
class SharedCard:
    """The version of a card that was last written to a file, or that came from outside."""

    card: str
    digest: str = ""
    blob: str = ""
    made_here: bool = False
    is_due: bool = False
    """The card has changed here since, and no file has that change yet."""


@dataclass(frozen=True, slots=True)
class SeenFile:
    """A file as it was last read or written."""

    name: str
    stamp: str = ""
    blob: str = ""
    card: str = ""
    given_id: str = ""
    """The id in the file. The card has another if this one was taken."""
    digest: str = ""
    is_note: bool = False
    problem: str = ""
    draft: str = ""
    """While it has conflict markers, the draft that holds the other side."""
    absence: Literal["", "away", "deleted"] = ""
    """`away` if it is only missing from this branch."""


class SharedShelves:
    def __init__(self, store: Database) -> None:
        self._store = store

    def folders(self) -> dict[str, str]:
        return dict(map(tuple, self._store.rows("SELECT shelf, folder FROM shared_shelves")))

    def add(self, shelf: str, project: str | None, folder: str, scanned: int) -> None:
        self._store.execute(
            "INSERT INTO shared_shelves (shelf, project, folder, scanned) VALUES (?, ?, ?, ?)"
            " ON CONFLICT (shelf) DO UPDATE SET folder = excluded.folder",
            (shelf, project, folder, scanned),
        )

    def remove(self, shelf: str) -> None:
        self._store.execute("DELETE FROM shared_shelves WHERE shelf = ?", (shelf,))

    def seen_folders(self) -> list[str]:
        return [row[0] for row in self._store.rows("SELECT DISTINCT folder FROM shared_files")]

    def forget_folder(self, folder: str) -> None:
        self._store.execute("DELETE FROM shared_files WHERE folder = ?", (folder,))

    def next_offer(self, project: str) -> float:
        sql = "SELECT next_at FROM share_offers WHERE project = ?"
        return float(self._store.value(sql, (project,)) or 0)

    def put_off_offer(self, project: str, until: float) -> None:
        self._store.execute("INSERT OR REPLACE INTO share_offers VALUES (?, ?)", (project, until))


class ShelfState:
    """The rows of one shared shelf."""

    def __init__(self, store: Database, shelf: str) -> None:
        self._store, self.shelf = store, shelf

    @property
    def scanned(self) -> int:
        return int(self._value("scanned") or 0)

    def mark_scanned(self, change: int) -> None:
        self._set("scanned", change)

    def news(self) -> Counter[str]:
        return Counter(json.loads(self._value("news") or "{}"))

    def add_news(self, counts: Counter[str]) -> None:
        """Add to the counts that the user has yet to hear. Negative ones take away."""
        with self._store.write(flush=False):
            self._set("news", json.dumps(self.news() + counts))

    def cards(self, ids: Iterable[str]) -> dict[str, SharedCard]:
        return self._cards(f"card {IN_LIST}", json.dumps(list(ids)))

    def card(self, card_id: str) -> SharedCard:
        return self._cards("card = ?", card_id).get(card_id, SharedCard(card_id))

    def due(self) -> dict[str, SharedCard]:
        return self._cards("is_due")

    def has_conflicts(self) -> bool:
        sql = "SELECT 1 FROM shared_files WHERE shelf = ? AND draft != '' LIMIT 1"
        return bool(self._store.value(sql, (self.shelf,)))

    def files(self, folder: str) -> dict[str, SeenFile]:
        sql = "SELECT * FROM shared_files WHERE shelf = ? AND folder = ?"
        rows = self._store.rows(sql, (self.shelf, folder))
        return {row["name"]: SeenFile(*tuple(row)[2:]) for row in rows}

    def save_cards(self, cards: Iterable[SharedCard]) -> None:
        self._save("shared_cards", [(self.shelf, *astuple(card)) for card in cards])

    def save_file(self, folder: str, file: SeenFile) -> None:
        self._save("shared_files", [(self.shelf, folder, *astuple(file))])

    def forget_file(self, folder: str, name: str) -> None:
        sql = "DELETE FROM shared_files WHERE shelf = ? AND folder = ? AND name = ?"
        self._store.execute(sql, (self.shelf, folder, name))

    def _cards(self, condition: str, *values: str) -> dict[str, SharedCard]:
        sql = f"SELECT * FROM shared_cards WHERE shelf = ? AND {condition}"
        rows = self._store.rows(sql, (self.shelf, *values))
        return {row["card"]: SharedCard(*tuple(row)[1:]) for row in rows}

    def _save(self, table: str, rows: list[tuple[object, ...]]) -> None:
        if rows:
            marks = ", ".join("?" * len(rows[0]))
            with self._store.write(flush=False) as connection:
                connection.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({marks})", rows)

    def _value(self, column: str) -> str | None:
        sql = f"SELECT {column} FROM shared_shelves WHERE shelf = ?"
        value: str | None = self._store.value(sql, (self.shelf,))
        return value

    def _set(self, column: str, value: object) -> None:
        with self._store.write(flush=False):
            sql = f"UPDATE shared_shelves SET {column} = ? WHERE shelf = ?"
            self._store.execute(sql, (value, self.shelf))
