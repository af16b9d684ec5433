"""What one import has met so far. It is kept in a scratch file, so that memory stays flat."""

import json
import sqlite3

_MARKS = 4_000_000
_ROWS_PER_WRITE = 100


class Seen:
    """Holds ids and digests, and never a card's text."""

    def __init__(self) -> None:
        self._scratch = sqlite3.connect("")
        self._scratch.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -2000;"
            "CREATE TABLE seen (id TEXT PRIMARY KEY, text TEXT) WITHOUT ROWID;"
            "CREATE INDEX seen_by_text ON seen (text);"
        )
        # Nearly every card is new, and a value whose hash is unmarked needs no query.
        self._marks = bytearray(_MARKS)
        self._unwritten: dict[str, str] = {}

    def add(self, card_id: str, text: str) -> None:
        self._marks[hash(card_id) % _MARKS] = self._marks[hash(text) % _MARKS] = 1
        self._unwritten.setdefault(card_id, text)
        if len(self._unwritten) >= _ROWS_PER_WRITE:
            self._write()

    def text_of(self, card_id: str) -> str | None:
        return self._find("SELECT text FROM seen WHERE id = ?", card_id)

    def id_with(self, text: str) -> str | None:
        return self._find("SELECT id FROM seen WHERE text = ?", text)

    def close(self) -> None:
        self._scratch.close()

    def _find(self, sql: str, value: str) -> str | None:
        if not self._marks[hash(value) % _MARKS]:
            return None
        self._write()
        row = self._scratch.execute(sql, (value,)).fetchone()
        return row[0] if row else None

    def _write(self) -> None:
        if self._unwritten:
            sql = "INSERT OR IGNORE INTO seen SELECT key, value FROM json_each(?)"
            self._scratch.execute(sql, (json.dumps(self._unwritten),))
            self._unwritten.clear()
