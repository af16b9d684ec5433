"""Cuecard's JSON Lines: one card a line, or a role or a run that names itself in `record`."""

from collections.abc import Iterator
from pathlib import Path

from cuecard.exchange.found import Fields, Found, FoundCard, FoundRecord, Reading, Skip
from cuecard.exchange.jsonfiles import first_objects, objects


def recognises(path: Path) -> bool:
    return path.is_file() and (
        path.suffix.lower() in (".jsonl", ".ndjson") or bool(first_objects(path))
    )


def read(reading: Reading) -> Iterator[Found]:
    source = reading.source(reading.path)
    for line in objects(reading, reading.path):
        yield line if isinstance(line, Skip) else found(*line, source)


def found(where: str, fields: Fields, source: str | None) -> Found:
    if "record" in fields:
        return FoundRecord(where, str(fields.pop("record")), fields)
    return FoundCard(where, fields, source)
