"""Reads Molecule's `cron-learnings.jsonl`."""

from collections.abc import Iterator
from pathlib import Path

from cuecard.errors import InvalidError
from cuecard.exchange import parsing
from cuecard.exchange.molecule import FILE_NAME, MoleculeEntry, entries_of
from cuecard.exchange.reading import Fields, Found, FoundCard, Skip, SourceReading
from cuecard.exchange.values import key

_TYPES = {"mechanical-fix": "workaround", "pattern": "pattern", "repo-state": "pattern"}
_SIGNS = ({"ts", "next_action"}, {"ts", "category"}, {"tick", "learnings"})


def recognises(path: Path) -> bool:
    if path.is_dir():
        return (path / FILE_NAME).is_file()
    names = {key(name) for line in parsing.first_objects(path) for name in line}
    return path.name == FILE_NAME or any(names >= signs for signs in _SIGNS)


def read(reading: SourceReading) -> Iterator[Found]:
    file = reading.path / FILE_NAME if reading.path.is_dir() else reading.path
    if not file.is_file():
        raise InvalidError(f"{reading.path} holds no {FILE_NAME}. Check the path.")
    source = reading.source(file)
    is_list = parsing.is_one_value(file)
    for line in (
        parsing.json_entries(reading, file, parsing.read_json(file))
        if is_list
        else parsing.json_lines(reading, file)
    ):
        if isinstance(line, Skip):
            yield line
            continue
        for entry in entries_of(line[1]):
            yield FoundCard(line[0], _card_fields(entry), source)


def _card_fields(entry: MoleculeEntry) -> Fields:
    category = entry.category.lower()
    return {
        "id": entry.card_id,
        "summary": entry.summary,
        "detail": entry.action and f"Next: {entry.action}",
        "type": _TYPES.get(category, "gotcha"),
        "tags": [tag for tag in (category, entry.role) if tag],
        "created_at": entry.time,
    }
