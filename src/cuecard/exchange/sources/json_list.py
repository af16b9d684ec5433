"""One JSON value that holds cards: a list, one card, or the output of `list --json`."""

from collections.abc import Iterator
from pathlib import Path

from cuecard.exchange.found import Found, Reading, Skip
from cuecard.exchange.jsonfiles import document, first_objects, head, is_one_value, listed
from cuecard.exchange.sources.jsonl import found


def recognises(path: Path) -> bool:
    start = head(path).strip() if path.is_file() else ""
    if not start:
        return False
    if is_one_value(path) or start.replace(" ", "").startswith('{"cards":'):
        return True
    return path.suffix.lower() == ".json" and not first_objects(path)


def read(reading: Reading) -> Iterator[Found]:
    content, source = document(reading.path), reading.source(reading.path)
    cards = content.get("cards", [content]) if isinstance(content, dict) else content
    for entry in listed(reading, reading.path, cards):
        yield entry if isinstance(entry, Skip) else found(*entry, source)
