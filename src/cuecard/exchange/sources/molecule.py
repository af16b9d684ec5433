"""Molecule's `cron-learnings.jsonl`."""

from collections.abc import Iterator
from pathlib import Path

from cuecard.errors import InvalidError
from cuecard.exchange.found import Found, FoundCard, Reading, Skip
from cuecard.exchange.jsonfiles import document, first_objects, is_one_value, listed, objects
from cuecard.exchange.molecule_entries import FILE_NAME, entry_of
from cuecard.exchange.values import key

_TYPES = {"mechanical-fix": "workaround", "pattern": "pattern", "repo-state": "pattern"}


def recognises(path: Path) -> bool:
    if path.is_dir():
        return (path / FILE_NAME).is_file()
    names = {key(name) for line in first_objects(path) for name in line}
    return path.name == FILE_NAME or ("ts" in names and bool(names & {"next_action", "category"}))


def read(reading: Reading) -> Iterator[Found]:
    file = reading.path / FILE_NAME if reading.path.is_dir() else reading.path
    if not file.is_file():
        raise InvalidError(f"{reading.path} holds no {FILE_NAME}. Check the path.")
    source = reading.source(file)
    is_list = is_one_value(file)
    for line in listed(reading, file, document(file)) if is_list else objects(reading, file):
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
