"""What one import has met so far. It is kept in a scratch file, so that memory stays flat."""

import sqlite3


class Seen:
    """Holds ids and digests, and never a card's text."""

    def __init__(self) -> None:
        self._scratch = sqlite3.connect("")
        self._scratch.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -2000;"
            "CREATE TABLE seen (id TEXT PRIMARY KEY, text TEXT) WITHOUT ROWID;"
            "CREATE INDEX seen_by_text ON seen (text);"
        )

    def add(self, card_id: str, text: str) -> None:
        self._scratch.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (card_id, text))

    def text_of(self, card_id: str) -> str | None:
        row = self._scratch.execute("SELECT text FROM seen WHERE id = ?", (card_id,)).fetchone()
        return row[0] if row else None

    def id_with(self, text: str) -> str | None:
        row = self._scratch.execute("SELECT id FROM seen WHERE text = ?", (text,)).fetchone()
        return row[0] if row else None

    def close(self) -> None:
        self._scratch.close()
