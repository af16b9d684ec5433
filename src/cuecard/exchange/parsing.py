"""Parses the kinds of file that readers meet: Markdown, YAML, JSON, JSON Lines and SQLite."""

import json
import os
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import re2

from cuecard import markdown
from cuecard.errors import InvalidError, UnavailableError
from cuecard.exchange import values
from cuecard.exchange.reading import Fields, Skip, SourceReading
from cuecard.files import FileStamp, file_stamp
from cuecard.textfile import open_text, read_start, read_text

_CONFLICT = re2.compile(rb"(?sm)^<{7} .*?^={7}$.*?^>{7} ")
_MOST_PAGE_BYTES = 8 * 1024 * 1024

_NO_OBJECT = 'It is not a JSON object. Write it as {"summary": "..."}.'
_SAMPLE_LINES = 50
SAMPLE_BYTES = 80_000
"""How much of a file is read to tell its format."""

_JOURNALS = ("-wal", "-journal")
_TRIES = 5


def read_page(file: Path) -> str:
    """Return the text of a Markdown or YAML file, unless it is huge, binary or in conflict."""
    if file.stat().st_size > _MOST_PAGE_BYTES:
        raise InvalidError("It has over 8 MB, which is too much for notes. Split it.")
    text = read_text(file)
    if "\0" in text:
        raise InvalidError("It is not a text file. Save it as UTF-8.")
    # A page may show a conflict as an example. In a card's own file, git has put it there.
    if has_conflict(text) and (
        has_conflict(markdown.without_fenced_code(text)) or re.match(r"---\nid: ", text)
    ):
        raise InvalidError("It holds an unresolved merge conflict. Resolve it first.")
    return text


def has_conflict(text: str) -> bool:
    return "\n=======\n" in text and bool(_CONFLICT.search(text.encode(errors="replace")))


def changed_at(file: Path) -> datetime:
    return datetime.fromtimestamp(file.stat().st_mtime, UTC)


def split_page(text: str, *, loose: bool = False) -> tuple[Fields, str]:
    """Return a Markdown page's front matter, with its names normalised, and its body."""
    header, body = markdown.front_matter(text, loose=loose)
    return {values.key(name): value for name, value in header.items()}, body


def read_yaml(file: Path) -> Fields:
    """Return the fields of a YAML file."""
    return markdown.yaml_fields(read_page(file))


def json_lines(reading: SourceReading, file: Path) -> Iterator[tuple[str, Fields] | Skip]:
    """Yield the place and object of each line of a file, or a `Skip` for a broken line."""
    with open_text(file) as text:
        size = max(file.stat().st_size, 1)
        name = reading.place(file)
        for number, line in enumerate(text, 1):
            if file == reading.path and not number % 64:
                reading.progress = text.buffer.tell() / size
            if line := line.strip():
                where = f"{name}, line {number}"
                try:
                    yield where, _object(line)
                except InvalidError as error:
                    yield Skip(where, str(error))


def is_one_value(file: Path) -> bool:
    """Return True if a file holds a list or an indented object, and not JSON Lines."""
    start = read_start(file, SAMPLE_BYTES).lstrip()
    first_line = start.partition("\n")[0].strip()
    return first_line in ("[", "{") or start.replace(" ", "").startswith("[{")


def json_entries(
    reading: SourceReading, file: Path, entries: Any
) -> Iterator[tuple[str, Fields] | Skip]:
    """Yield the place and object of each entry of a JSON list, or a `Skip` for any other value."""
    if not isinstance(entries, list):
        raise InvalidError(
            f"{file.name} holds no list of entries. Check that it is the right file."
        )
    for number, entry in enumerate(entries, 1):
        reading.progress, where = number / len(entries), f"{file.name}, entry {number}"
        yield (where, entry) if isinstance(entry, dict) else Skip(where, _NO_OBJECT)


def first_objects(file: Path) -> list[Fields]:
    """Return the JSON objects among a file's first lines, to tell its format by."""
    lines = read_start(file, _MOST_PAGE_BYTES).split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    found = []
    for line in lines:
        try:
            found.append(_object(line.strip()))
        except InvalidError:
            continue
    return found


def read_json(file: Path) -> Any:
    """Return the one JSON value of a file."""
    try:
        return json.loads(read_text(file), strict=False)
    except json.JSONDecodeError as error:
        problem = f"line {error.lineno}: {error.msg.lower()}"
        raise InvalidError(f"{file.name} is not valid JSON ({problem}). Correct it.") from None
    except (ValueError, RecursionError):
        raise InvalidError(f"{file.name} has a value that is too large. Correct it.") from None


def _object(line: str) -> Fields:
    try:
        value = _DECODER.decode(line)
    except json.JSONDecodeError as error:
        problem = f"{error.msg.lower().removesuffix(' at')} at column {error.colno}"
        raise InvalidError(f"It is not valid JSON: {problem}. Correct the line.") from None
    except (ValueError, RecursionError):
        raise InvalidError("It has a value that is too large. Correct the line.") from None
    if not isinstance(value, dict):
        raise InvalidError(_NO_OBJECT)
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> Fields:
    fields = dict(pairs)
    for name, value in pairs if len(fields) < len(pairs) else ():
        if fields[name] != value:
            raise InvalidError(f"{name[:40]}: it is given twice. Keep one of the two.")
    return fields


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_without_repeats)


def has_table(path: Path, table: str) -> bool:
    """Return True if the file is a SQLite database with this table."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if file.read(16) != b"SQLite format 3\0":
            return False
    # The file alone nearly always tells, and saves copying a large database.
    with (
        suppress(sqlite3.DatabaseError),
        closing(sqlite3.connect(_read_only_uri(path), uri=True)) as bare,
    ):
        if names := [row[0] for row in bare.execute("SELECT name FROM sqlite_master")]:
            return table in names
    with snapshot(path) as database:
        return bool(columns(database, table))


def columns(database: sqlite3.Connection, table: str) -> set[str]:
    return {row[0] for row in database.execute("SELECT name FROM pragma_table_info(?)", (table,))}


def rows(
    reading: SourceReading, database: sqlite3.Connection, table: str, condition: str = "1"
) -> Iterator[Fields]:
    """Yield a table's rows. `table` and `condition` go into the SQL, so they must be ours."""
    total = database.execute(f"SELECT count(*) FROM {table} WHERE {condition}").fetchone()[0]
    for number, row in enumerate(database.execute(f"SELECT * FROM {table} WHERE {condition}")):
        reading.progress = number / total
        yield dict(row)


@contextmanager
def snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """Open another tool's database without changing any of its files.

    Even a read-only connection writes to `-shm`, so a database with a journal is read as a copy.
    """
    with tempfile.TemporaryDirectory(prefix="cuecard-") as folder:
        has_journal = any(os.path.exists(f"{path}{suffix}") for suffix in _JOURNALS)
        uri = _copy(path, Path(folder)).as_uri() if has_journal else _read_only_uri(path)
        try:
            with closing(sqlite3.connect(uri, uri=True)) as database:
                database.row_factory = sqlite3.Row
                database.text_factory = lambda data: data.decode("utf-8", "replace")
                database.execute("PRAGMA trusted_schema = OFF")
                yield database
        except sqlite3.DatabaseError as error:
            raise InvalidError(f"{path} cannot be read: {error}. Check the file.") from None


def _read_only_uri(path: Path) -> str:
    """Return a URI that opens a database without locks or journal, and never creates it."""
    return f"{path.as_uri()}?mode=ro&immutable=1"


def _copy(path: Path, folder: Path) -> Path:
    for attempt in range(_TRIES):
        copy, before = folder / f"{attempt}.db", _stamps(path)
        try:
            for suffix in before:
                shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
        except FileNotFoundError:
            continue
        if _stamps(path) == before:
            return copy
    raise UnavailableError(f"{path} keeps changing. Stop the tool that uses it and try again.")


def _stamps(path: Path) -> dict[str, FileStamp]:
    """Return the stamps of the database and of the journals that it has, by suffix."""
    return {end: stamp for end in ("", *_JOURNALS) if (stamp := file_stamp(f"{path}{end}"))}
