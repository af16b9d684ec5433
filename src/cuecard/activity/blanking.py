"""Empties the recorded texts that quote a purged card, and leaves the rest of each record."""

import json
from collections.abc import Callable
from typing import Any

from cuecard.storage.database import Database

IsPurged = Callable[[str, str], bool]
"""Takes a text and the project that it was recorded in."""

_NAMES = ("id", "session", "project", "host", "agent", "at", "updated_at")


def blank_column(database: Database, table: str, column: str, is_purged: IsPurged) -> None:
    """Go through a column of text or of JSON objects, in a table with a `project` column."""
    changed = []
    for row, project, stored in database.rows(f"SELECT rowid, project, {column} FROM {table}"):
        try:
            value = json.loads(stored) if stored.startswith("{") else stored
        except ValueError:
            value = stored
        if (blanked := _blanked(value, project, is_purged)) != value:
            text = blanked if isinstance(blanked, str) else json.dumps(blanked, ensure_ascii=False)
            changed.append((text, row, stored))
    if changed:
        with database.write() as connection:
            sql = f"UPDATE {table} SET {column} = ? WHERE rowid = ? AND {column} = ?"
            missed = len(changed) - connection.executemany(sql, changed).rowcount
        if missed:  # A hook has rewritten a row meanwhile.
            blank_column(database, table, column, is_purged)


def _blanked(value: Any, project: str, is_purged: IsPurged) -> Any:
    if isinstance(value, dict):
        return {k: v if k in _NAMES else _blanked(v, project, is_purged) for k, v in value.items()}
    if isinstance(value, list):
        items = [_blanked(item, project, is_purged) for item in value]
        return [new for new, old in zip(items, value, strict=True) if new or not old]
    return "" if isinstance(value, str) and is_purged(value, project) else value
