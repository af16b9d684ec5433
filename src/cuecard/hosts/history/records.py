"""What the readers of all hosts share: a transcript's description, and its lines as records."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, NamedTuple

from cuecard.errors import InvalidError
from cuecard.hosts.fields import Fields
from cuecard.schema.events import Event
from cuecard.textfile import encoding_of

LONGEST_RECORD = 12 * 1024 * 1024
"""Parsing takes several times a record's size in memory. Only embedded media get this long."""

ACTS = ("shell", "edit")
"""The kinds of tool call that teach anything. Readers may leave the others out."""

_SKIP_BYTES = 1024 * 1024


@dataclass(frozen=True, slots=True)
class Transcript:
    """One file of a session, as its first records describe it."""

    host: str
    path: Path
    session: str
    cwd: str
    started: datetime
    agent: str = ""
    """The subagent that it belongs to; empty for the main agent."""
    origin: str = ""
    """The repository's remote address, if the host noted it."""
    lineage: str = ""
    """The session that it was forked from, or else its own."""


class Position(NamedTuple):
    """The start of a record."""

    offset: int = 0
    line: int = 1


class Row(NamedTuple):
    """One record of a transcript. If it cannot be read, `fields` is empty and `fault` says why."""

    position: Position
    fields: Fields
    fault: str = ""


Reader = Callable[[Fields], Iterator[Event]]
"""Turns each record of one transcript, in order, into the events that it completes."""


def json_lines(path: Path, start: Position) -> Iterator[Row]:
    """Yield the records of a JSON Lines file from `start` on."""
    offset, number = start
    with path.open("rb") as file:
        # A crash can leave zeros in a file, which are damage and no sign of an encoding.
        if any(head := file.read(4)) and not (encoding := encoding_of(head)).startswith("utf-8"):
            raise InvalidError(f"It is {encoding.upper()}, which no host writes. Save it as UTF-8.")
        file.seek(offset)
        while line := file.readline(LONGEST_RECORD):
            position, size = Position(offset, number), len(line)
            if size == LONGEST_RECORD and not line.endswith(b"\n"):
                size += _skip_line(file)
                yield Row(position, Fields(None), "The line is too long to read.")
            elif not line.isspace():
                yield parsed(line, position)
            offset, number = offset + size, number + 1


class Format(NamedTuple):
    """How one host keeps its transcripts."""

    patterns: tuple[str, ...]
    """Globs below the host's folder."""
    describe: Callable[[Path, Collection[str]], Transcript | None]
    """Reads a file's start, given the known projects' folders. None if it holds no session."""
    reader: Callable[[Transcript], Reader]
    resume: tuple[str, ...]
    """The command that resumes a session, without the session's id."""
    rows: Callable[[Path, Position], Iterator[Row]] = json_lines


def parsed(data: bytes, position: Position) -> Row:
    try:
        return Row(position, Fields(json.loads(data.decode("utf-8-sig"))))
    except UnicodeDecodeError:
        return Row(position, Fields(None), "It is not valid UTF-8.")
    except (ValueError, RecursionError):
        return Row(position, Fields(None), "It is not valid JSON.")


def first_row(rows: Iterator[Row], wanted: Callable[[Fields], object]) -> Fields | None:
    """Return the first wanted record. If there is none but some are broken, say why."""
    fault = ""
    for row in rows:
        if wanted(row.fields):
            return row.fields
        fault = fault or row.fault
    if fault:
        raise InvalidError(fault)
    return None


def time_of(record: Fields, name: str = "timestamp") -> datetime | None:
    try:
        moment = datetime.fromisoformat(record.text(name))
    except ValueError:
        return None
    if not 1970 < moment.year < 9999:
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def start_time(path: Path, record: Fields, name: str = "timestamp") -> datetime:
    return time_of(record, name) or datetime.fromtimestamp(path.stat().st_mtime, UTC)


def past(event: Event | None, at: datetime, *identity: str) -> Iterator[Event]:
    """Yield the event with its time, and with a key that its copy in a forked session shares."""
    if event:
        call = event.tool
        content = (call.command, *call.paths) if call else (event.prompt,)
        named = "\0".join((event.host, event.moment, *identity, *content))
        key = hashlib.blake2b(named.encode(errors="replace"), digest_size=16).hexdigest()
        yield replace(event, at=at, key=key, key_is_unique=True)


def _skip_line(file: BinaryIO) -> int:
    """Read past the rest of a line, and return how many bytes that was."""
    size = 0
    while part := file.readline(_SKIP_BYTES):
        size += len(part)
        if part.endswith(b"\n"):
            break
    return size
