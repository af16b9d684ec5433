"""Cuecard's Markdown export, or any folder with one note a file."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from cuecard.exchange import cardfile, frontmatter
from cuecard.exchange.files import each_file, folders_in, walk
from cuecard.exchange.found import Found, FoundCard, FoundRecord, Reading, Skip
from cuecard.exchange.jsonfiles import document, head, objects
from cuecard.exchange.sources.jsonl import found

_SNIFFED_FILES = 5
_PLACES = ("", "user/", "roles/*/", "projects/*/")


def recognises(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() == ".md" and _has_field(path, "id|summary")
    if (path / cardfile.LOCAL_FOLDER / cardfile.RECORDS_FILE).is_file():
        return True
    samples = (islice(path.glob(f"{place}*.md"), _SNIFFED_FILES) for place in _PLACES)
    return any(
        _has_field(file, "revision") for files in samples for file in files if file.is_file()
    )


def holds_notes(path: Path) -> bool:
    """A repository's pages are documentation, so its root is never taken for notes unasked."""
    return path.is_dir() and not (path / ".git").exists() and any(walk(path, _is_note))


def read(reading: Reading) -> Iterator[Found]:
    path = reading.path
    records = path / cardfile.LOCAL_FOLDER / cardfile.RECORDS_FILE
    for line in objects(reading, records) if records.is_file() else ():
        yield line if isinstance(line, Skip) else found(*line, None)
    personas = [folder / cardfile.PERSONA_FILE for folder in folders_in(path / "roles")]
    yield from each_file(reading, [file for file in personas if file.is_file()], _role)
    files = [file for file in walk(path, _is_note) if file not in personas]
    yield from each_file(reading, files if path.is_dir() else [path], _card)


def _is_note(path: str) -> bool:
    return path.lower().endswith(".md") and Path(path).name.lower() != "readme.md"


def _has_field(file: Path, names: str) -> bool:
    """Summary and detail may be in the header, and long, so a later field may be out of sight."""
    header = re.match(r"\s*---[ \t]*\n(.*?)(?:^---|\Z)", head(file, 400_000), re.S | re.M)
    return bool(header and re.search(rf"^(?:{names})\s*:", header[1], re.I | re.M))


def _role(reading: Reading, file: Path) -> Iterator[Found]:
    fields = {"id": file.parent.name, "persona": frontmatter.text_of(file)}
    yield FoundRecord(reading.place(file), "role", fields)


def _card(reading: Reading, file: Path) -> Iterator[Found]:
    fields = cardfile.parse(frontmatter.text_of(file))
    if "id" in fields and "revision" in fields:
        fields["revisions"] = []
        local = reading.path / cardfile.LOCAL_FOLDER / f"{file.stem}.json"
        if local.is_file() and isinstance(more := document(local), dict):
            names = (*cardfile.LOCAL_FIELDS, "revisions")
            fields |= {name: more[name] for name in names if name in more}
    yield FoundCard(reading.place(file), fields, reading.source(file))
