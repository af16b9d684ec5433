"""Reads cards from JSON Lines, or from one JSON value such as the output of `list --json`."""

from collections.abc import Iterator
from pathlib import Path

from cuecard.exchange import parsing
from cuecard.exchange.reading import Fields, Found, FoundCard, FoundRecord, Skip, SourceReading
from cuecard.textfile import read_start


def recognises_lines(path: Path) -> bool:
    return path.is_file() and (
        path.suffix.lower() in (".jsonl", ".ndjson") or bool(parsing.first_objects(path))
    )


def read_lines(reading: SourceReading) -> Iterator[Found]:
    source = reading.source(reading.path)
    for line in parsing.json_lines(reading, reading.path):
        yield line if isinstance(line, Skip) else card_or_record(*line, source)


def card_or_record(where: str, fields: Fields, source: str | None) -> Found:
    """Return an object as a card, or as the role or run that its field `record` names."""
    if "record" in fields:
        return FoundRecord(where, str(fields.pop("record")), fields)
    return FoundCard(where, fields, source)


def recognises_value(path: Path) -> bool:
    start = read_start(path, parsing.SAMPLE_BYTES).strip() if path.is_file() else ""
    if not start:
        return False
    if parsing.is_one_value(path) or start.replace(" ", "").startswith('{"cards":'):
        return True
    return path.suffix.lower() == ".json" and not parsing.first_objects(path)


def read_value(reading: SourceReading) -> Iterator[Found]:
    content, source = parsing.read_json(reading.path), reading.source(reading.path)
    cards = content.get("cards", [content]) if isinstance(content, dict) else content
    for entry in parsing.json_entries(reading, reading.path, cards):
        yield entry if isinstance(entry, Skip) else card_or_record(*entry, source)
