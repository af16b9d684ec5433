"""Reads Cuecard's Markdown export, or any folder with one note a file."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from cuecard.exchange import cardfile, parsing
from cuecard.exchange.reading import (
    Found,
    FoundCard,
    FoundRecord,
    Skip,
    SourceReading,
    each_file,
    folders_in,
    walk,
)
from cuecard.exchange.sources.json_cards import card_or_record
from cuecard.markdown import split_front_matter
from cuecard.textfile import read_start

_SAMPLE_FILES = 5
_SAMPLE_BYTES = 1_000_000
_PLACES = ("", "user/", "roles/*/", "projects/*/")


def recognises(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() == ".md" and _has_field(path, "id|summary")
    if (path / cardfile.LOCAL_FOLDER / cardfile.RECORDS_FILE).is_file():
        return True
    samples = (islice(path.glob(f"{place}*.md"), _SAMPLE_FILES) for place in _PLACES)
    return any(
        _has_field(file, "revision") for files in samples for file in files if file.is_file()
    )


def holds_notes(path: Path) -> bool:
    """Return True for a folder of Markdown files, unless it is a repository's root.

    A repository's pages are documentation, and are imported only with `--from markdown`.
    """
    return path.is_dir() and not (path / ".git").exists() and any(walk(path, _is_note))


def read(reading: SourceReading) -> Iterator[Found]:
    path = reading.path
    records = path / cardfile.LOCAL_FOLDER / cardfile.RECORDS_FILE
    for line in parsing.json_lines(reading, records) if records.is_file() else ():
        yield line if isinstance(line, Skip) else card_or_record(*line, None)
    personas = [folder / cardfile.PERSONA_FILE for folder in folders_in(path / "roles")]
    yield from each_file(reading, [file for file in personas if file.is_file()], _role)
    files = [file for file in walk(path, _is_note) if file not in personas]
    yield from each_file(reading, files if path.is_dir() else [path], _card)


def _is_note(path: str) -> bool:
    return path.lower().endswith(".md") and Path(path).name.lower() != "readme.md"


def _has_field(file: Path, names: str) -> bool:
    """Return True if the front matter has one of the fields that the regex `names` matches."""
    # A header may hold a long detail and so end beyond what is read.
    header, _ = split_front_matter(read_start(file, _SAMPLE_BYTES) + "\n---")
    return re.search(rf"^(?:{names})\s*:", header, re.I | re.M) is not None


def _role(reading: SourceReading, file: Path) -> Iterator[Found]:
    fields = {"id": file.parent.name, "persona": parsing.read_page(file)}
    yield FoundRecord(reading.place(file), "role", fields)


def _card(reading: SourceReading, file: Path) -> Iterator[Found]:
    fields = cardfile.parse(parsing.read_page(file))
    if "id" in fields and "revision" in fields:
        fields["revisions"] = []
        local = reading.path / cardfile.LOCAL_FOLDER / f"{file.stem}.json"
        if local.is_file() and isinstance(more := parsing.read_json(local), dict):
            names = (*cardfile.LOCAL_FIELDS, "revisions")
            fields |= {name: more[name] for name in names if name in more}
    yield FoundCard(reading.place(file), fields, reading.source(file))
