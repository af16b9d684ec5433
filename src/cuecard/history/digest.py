"""All SQL that writes `history.db`: consent, how far each file was read, and the turns."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cuecard.edge.home import Home
from cuecard.files import FileStamp
from cuecard.history.turns import MOST_FILES, Turn
from cuecard.hosts.history.records import Position, Transcript
from cuecard.recall.terms import terms_of
from cuecard.storage.database import IN_LIST
from cuecard.storage.opening import MIGRATIONS, open_database

EVERY_PROJECT = ""


class Bookmark(NamedTuple):
    """How a file was when it was last read, and where its last turn begins."""

    size: int = 0
    modified: int = 0
    position: Position = Position()
    first_key: str = ""
    """The key of that turn's prompt. If another is found there, the file has been rewritten."""

    def is_current(self, stamp: FileStamp) -> bool:
        return (self.size, self.modified) == (stamp.size, stamp.modified_ns)


@dataclass(slots=True)
class News:
    """What one reading of a session has found."""

    turns: list[Turn] = field(default_factory=list)
    keys: set[int] = field(default_factory=set)
    bookmarks: dict[Path, Bookmark] = field(default_factory=dict)


class Digest:
    def __init__(self, home: Home) -> None:
        self.database = open_database(home.history, MIGRATIONS / "history")

    def agree(self, project: str, folders: Iterable[tuple[str, str]]) -> None:
        with self.database.write() as connection:
            if project == EVERY_PROJECT:
                connection.execute("DELETE FROM consents")
            connection.execute("INSERT OR REPLACE INTO consents VALUES (?, 1)", (project,))
            connection.executemany("INSERT OR IGNORE INTO folders VALUES (?, ?)", folders)

    def is_agreed(self, project: str) -> bool:
        sql = "SELECT agreed FROM consents WHERE project IN ('', ?) ORDER BY project DESC"
        return bool(self.database.value(sql, (project,)))

    def folders(self) -> list[tuple[str, str]]:
        """Return the hosts' folders, or none if no project is to be read."""
        sql = "SELECT * FROM folders WHERE EXISTS (SELECT 1 FROM consents WHERE agreed)"
        return [(host, path) for host, path in self.database.rows(sql)]

    def bookmark(self, path: Path) -> Bookmark:
        row = self.database.row("SELECT * FROM transcripts WHERE path = ?", (os.fsencode(path),))
        if row is None:
            return Bookmark()
        position = Position(row["start"], row["line"])
        return Bookmark(row["size"], row["modified"], position, row["first_key"])

    def first_seen_in(self, key: int) -> str | None:
        sql = "SELECT id FROM seen JOIN sessions ON number = session WHERE key = ?"
        session: str | None = self.database.value(sql, (key,))
        return session

    def save(self, source: Transcript, project: str, news: News) -> int:
        """Store a session's news in one transaction, and return how many turns are new."""
        terms = [
            (terms_of(turn.request), terms_of(f"{turn.answer} {turn.notes}")) for turn in news.turns
        ]
        with self.database.write() as connection:
            # The user may have had the project forgotten while this session was being read.
            if not self.is_agreed(project):
                return 0
            name = (source.host, source.session)
            connection.execute(
                "INSERT OR IGNORE INTO sessions (host, id, project, cwd) VALUES (?, ?, ?, ?)",
                (*name, project, source.cwd),
            )
            sql = "SELECT number FROM sessions WHERE host = ? AND id = ?"
            session = self.database.value(sql, name)
            connection.executemany(
                "INSERT OR IGNORE INTO seen VALUES (?, ?)", [(key, session) for key in news.keys]
            )
            connection.executemany(
                "INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?, ?, ?, ?, ?)",
                [
                    (os.fsencode(path), session, size, modified, *position, first_key)
                    for path, (size, modified, position, first_key) in news.bookmarks.items()
                ],
            )
            pairs = zip(news.turns, terms, strict=True)
            added = sum(self._save_turn(session, turn, *both) for turn, both in pairs)
            connection.execute(
                "UPDATE sessions SET length = (SELECT total(length) FROM turns WHERE session = ?1)"
                " WHERE number = ?1",
                (session,),
            )
            return added

    def _save_turn(self, session: int, turn: Turn, request: list[str], answer: list[str]) -> bool:
        connection, name = self.database.connection, (session, turn.at.timestamp(), turn.key)
        is_new = self.database.execute(
            "INSERT OR IGNORE INTO turns VALUES (NULL, ?, ?, ?, 0)", name
        )
        sql = "SELECT number FROM turns WHERE session = ? AND at = ? AND key = ?"
        number = self.database.value(sql, name)
        if not is_new and not self.database.value("SELECT 1 FROM texts WHERE turn = ?", (number,)):
            return False
        # A subagent's file is read only when it has changed, so what it edited has to stay.
        paths = list(dict.fromkeys([*self.files_of(number), *turn.files]))[:MOST_FILES]
        files = list(dict.fromkeys(terms_of(" ".join(paths))))
        connection.executemany(
            "INSERT OR IGNORE INTO files VALUES (?, ?)", [(number, path) for path in paths]
        )
        connection.execute(
            "INSERT OR REPLACE INTO texts VALUES (?, ?, ?, ?)",
            (number, turn.request, turn.answer, turn.notes),
        )
        connection.execute(
            "INSERT OR REPLACE INTO postings (rowid, request, answer, files) VALUES (?, ?, ?, ?)",
            (number, *map(" ".join, (request, answer, files))),
        )
        length = len(request) + len(answer) + len(files)
        connection.execute("UPDATE turns SET length = ? WHERE number = ?", (length, number))
        connection.executemany(
            "INSERT OR IGNORE INTO statements (turn, text, stands_alone) VALUES (?, ?, ?)",
            [(number, *statement) for statement in turn.statements.items()],
        )
        return bool(is_new)

    def files_of(self, turn: int) -> list[str]:
        rows = self.database.rows("SELECT path FROM files WHERE turn = ?", (turn,))
        return [row[0] for row in rows]

    def forget(self, project: str) -> int:
        """Erase a project's sessions and the consent to read them, and return how many it had."""
        sessions = "SELECT number FROM sessions WHERE ?1 IN ('', project)"
        with self.database.write() as connection:
            if project == EVERY_PROJECT:
                connection.execute("DELETE FROM consents")
                connection.execute("DELETE FROM folders")
            connection.execute("INSERT OR REPLACE INTO consents VALUES (?, 0)", (project,))
            turns = connection.execute(
                f"SELECT number FROM turns WHERE session IN ({sessions})", (project,)
            )
            self._unindex([row[0] for row in turns])
            count = self.database.execute(
                "DELETE FROM sessions WHERE ?1 IN ('', project)", (project,)
            )
        self.database.scrub()
        return count

    def forget_text(self, is_purged: Callable[[str, str], bool]) -> None:
        """Erase the turns that hold a purged card's text."""
        rows = self.database.connection.execute(
            "SELECT turn, project, text FROM (SELECT turn, text FROM statements UNION ALL"
            " SELECT turn, request || char(10) || answer || char(10) || notes FROM texts)"
            " JOIN turns ON turns.number = turn"
            " JOIN sessions ON sessions.number = session"
        )
        turns = list({turn for turn, project, text in rows if is_purged(text, project)})
        if turns:
            with self.database.write() as connection:
                self._unindex(turns)
                # The empty turn stays, so that reading it again does not bring the text back.
                for table in ("texts", "files", "statements"):
                    sql = f"DELETE FROM {table} WHERE turn {IN_LIST}"
                    connection.execute(sql, (json.dumps(turns),))
            self.database.scrub()

    def move(self, source: str, target: str) -> None:
        with self.database.write() as connection:
            connection.execute(
                "UPDATE sessions SET project = ? WHERE project = ?", (target, source)
            )
            sql = "UPDATE OR IGNORE consents SET project = ? WHERE project = ?"
            connection.execute(sql, (target, source))

    def _unindex(self, turns: Sequence[int]) -> None:
        self.database.execute(f"DELETE FROM postings WHERE rowid {IN_LIST}", (json.dumps(turns),))
        # Until its segments are merged, FTS5 only marks terms as deleted.
        self.database.execute("INSERT INTO postings (postings) VALUES ('optimize')")
