"""Records what each import has changed, and which instruction files it keeps reading."""

import json
from collections.abc import Iterable
from typing import Literal, NamedTuple

from cuecard.storage.database import Database

_KEPT_IMPORTS = 20


class ImportChange(NamedTuple):
    kind: Literal["card", "role", "run"]
    id: str
    first_revision: int = 0
    """The card's, before the import. 0 if the import added it."""
    last_revision: int = 0
    """For a run, the number of its checkpoints."""
    earlier_item: str | None = None


class PastImport(NamedTuple):
    id: int
    path: str


class FollowedFile(NamedTuple):
    shelf: str
    source: str
    digest: str
    """Of the content that was last read. Empty once the file is deleted."""
    import_id: int
    by_agent: bool


class Journal:
    """Serves one import. An import that changes nothing leaves no entry."""

    def __init__(
        self, store: Database, project: str, path: str, *, by_agent: bool, import_id: int = 0
    ) -> None:
        self._store = store
        self._row = (project, path, by_agent)
        self._id = import_id

    def record(self, changes: Iterable[ImportChange]) -> None:
        if not (changes := list(changes)):
            return
        sql = (
            "INSERT INTO import_changes VALUES (?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (import, kind, id) DO UPDATE SET last_revision = excluded.last_revision"
            # If the user has edited the card in between, an undo must still see that.
            " WHERE last_revision = excluded.first_revision"
        )
        with self._store.write(flush=False) as connection:
            import_id = self._entry()
            connection.executemany(sql, [(import_id, *change) for change in changes])

    def follow(self, shelf: str, source: str, digest: str) -> None:
        sql = "SELECT digest FROM followed_files WHERE shelf = ? AND source = ?"
        if self._store.value(sql, (shelf, source)) != digest:
            with self._store.write():
                sql = "INSERT OR REPLACE INTO followed_files VALUES (?, ?, ?, ?)"
                self._store.execute(sql, (shelf, source, digest, self._entry()))

    def _entry(self) -> int:
        if not self._id:
            sql = "INSERT INTO imports (project, path, by_agent) VALUES (?, ?, ?)"
            self._id = self._store.connection.execute(sql, self._row).lastrowid or 0
        return self._id


class PastImports:
    def __init__(self, store: Database) -> None:
        self._store = store

    def last(self, project: str, path: str | None) -> PastImport | None:
        sql = (
            "SELECT id, path FROM imports WHERE project = ? AND path = coalesce(?, path)"
            " ORDER BY id DESC LIMIT 1"
        )
        row = self._store.row(sql, (project, path))
        return PastImport(*row) if row else None

    def changes(self, import_id: int) -> list[ImportChange]:
        """Return an import's changes, cards first."""
        sql = "SELECT * FROM import_changes WHERE import = ? ORDER BY kind, id"
        return [ImportChange(*row[1:]) for row in self._store.rows(sql, (import_id,))]

    def remove(self, import_id: int, removed_cards: list[str]) -> None:
        with self._store.write():
            sql = "DELETE FROM source_items WHERE card IN (SELECT value FROM json_each(?))"
            self._store.execute(sql, (json.dumps(removed_cards),))
            self._store.execute("DELETE FROM imports WHERE id = ?", (import_id,))

    def followed(self) -> list[FollowedFile]:
        sql = "SELECT followed_files.*, by_agent FROM followed_files JOIN imports ON id = import"
        return [FollowedFile(*row) for row in self._store.rows(sql)]

    def move_project(self, projects: tuple[str, str], shelves: tuple[str, str]) -> None:
        self._store.execute("UPDATE imports SET project = ?2 WHERE project = ?1", projects)
        sql = "UPDATE OR IGNORE followed_files SET shelf = ?2 WHERE shelf = ?1"
        self._store.execute(sql, shelves)

    def expire(self) -> None:
        """Forget all but each project's last imports, and those whose files are followed."""
        self._store.execute(
            "DELETE FROM imports WHERE id NOT IN (SELECT import FROM followed_files) AND ? <="
            " (SELECT count(*) FROM imports later"
            " WHERE later.project = imports.project AND later.id > imports.id)",
            (_KEPT_IMPORTS,),
        )
