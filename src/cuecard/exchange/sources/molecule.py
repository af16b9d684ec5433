"""Reads Molecule's `cron-learnings.jsonl`."""

from collections.abc import Iterator
from pathlib import Path

from cuecard.errors import InvalidError
from cuecard.exchange import parsing
from cuecard.exchange.molecule import FILE_NAME, entry_of
from cuecard.exchange.reading import Found, FoundCard, Skip, SourceReading
from cuecard.exchange.values import key

_TYPES = {"mechanical-fix": "workaround", "pattern": "pattern", "repo-state": "pattern"}


def recognises(path: Path) -> bool:
    if path.is_dir():
        return (path / FILE_NAME).is_file()
    names = {key(name) for line in parsing.first_objects(path) for name in line}
    return path.name == FILE_NAME or ("ts" in names and bool(names & {"next_action", "category"}))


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
        entry = entry_of(line[1])
        category = entry.category.lower()
        fields = {
            "id": entry.card_id,
            "summary": entry.summary,
            "detail": entry.action and f"Next: {entry.action}",
            "type": _TYPES.get(category, "gotcha"),
            "tags": [category] if category else [],
            "created_at": entry.time,
        }
        yield FoundCard(line[0], fields, source)
