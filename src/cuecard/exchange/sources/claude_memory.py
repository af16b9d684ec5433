"""Reads Claude Code's auto memory: a folder with an index, MEMORY.md, and one file a topic."""

import re
from collections.abc import Iterator
from pathlib import Path

from cuecard.cards.identity import derived_id
from cuecard.exchange import parsing, values
from cuecard.exchange.fields import title_and_body
from cuecard.exchange.page_rules import PageRule
from cuecard.exchange.reading import Found, FoundCard, Note, SourceReading, each_file, walk
from cuecard.exchange.sources.instructions import read_rules

INDEX = "MEMORY.md"
_TYPES = {"feedback": "convention", "user": "convention", "project": "decision"}
_POINTER = re.compile(r"\[[^\]]*\]\(([^)]+\.md)\)|`?([\w./-]+\.md)`?")


def recognises(path: Path) -> bool:
    folder = path if path.is_dir() else path.parent
    if not path.is_dir() and path.suffix.lower() != ".md":
        return False
    at_its_place = folder.name == "memory" and folder.parent.parent.name == "projects"
    has_index = (folder / INDEX).is_file() and not (folder / ".git").exists()
    return path.name == INDEX or at_its_place or (has_index and path.is_dir())


def read(reading: SourceReading) -> Iterator[Found]:
    path = reading.path
    files = list(walk(path, lambda name: name.lower().endswith(".md"))) if path.is_dir() else [path]
    return each_file(reading, files, _cards)


def _cards(reading: SourceReading, file: Path) -> Iterator[Found]:
    return _index(reading, file) if file.name == INDEX else _topic(reading, file)


def _index(reading: SourceReading, file: Path) -> Iterator[Found]:
    """Yield the facts that older indexes hold, but not the lines that point to a topic's file."""
    for rule in read_rules(reading, file)[1]:
        if not isinstance(rule, PageRule):
            yield rule
            continue
        where, pointer = reading.place(file, rule.line), _POINTER.match(rule.text)
        if pointer and not rule.detail and (file.parent / (pointer[1] or pointer[2])).is_file():
            if reading.path == file:
                yield Note(where, "It points to another file. Import the folder to get those.")
            continue
        fields = {"summary": rule.summary, "detail": rule.detail}
        fields_with_date = fields | {"created_at": parsing.changed_at(file)}
        yield FoundCard(where, fields_with_date, reading.source(file))


def _topic(reading: SourceReading, file: Path) -> Iterator[Found]:
    header, body = parsing.split_page(parsing.read_page(file), loose=True)
    nested = header.get("metadata")
    header = (nested if isinstance(nested, dict) else {}) | header
    kind = values.word("type", header.get("type"))
    summary = " ".join(values.text("description", header.get("description")).split())
    if not summary:
        summary, body = title_and_body(body)
    fields = {
        "id": derived_id("claude-memory", *file.parts[-3:]),
        "summary": summary or header.get("name"),
        "detail": body.strip(),
        "focus": header.get("name"),
        "type": _TYPES.get(kind),
        # Such a memory describes the person, so it must not reach the project's team.
        "scope": "user" if kind == "user" else None,
        "tags": [kind] if kind else [],
        "updated_at": parsing.changed_at(file),
    }
    yield FoundCard(reading.place(file), fields, reading.source(file))
