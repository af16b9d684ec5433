"""What RabiRoute's memories, plans and skills have in common. Its own reads are lenient too."""

from datetime import datetime
from pathlib import Path
from typing import Any

from cuecard.errors import InvalidError
from cuecard.exchange import frontmatter, values
from cuecard.exchange.dates import moment
from cuecard.exchange.fields import title_and_body
from cuecard.exchange.found import Fields, Reading
from cuecard.exchange.jsonfiles import document


def fields_of(file: Path) -> Fields:
    if file.suffix.lower() == ".json":
        return named(document(file))
    header, body = frontmatter.split(frontmatter.text_of(file), loose=True)
    if not header and not body.strip():
        raise InvalidError("It is empty.")
    return header | {"content": body.strip() or header.get("content")}


def named(item: Any) -> Fields:
    if not isinstance(item, dict):
        raise InvalidError("It is not a JSON object. Check the file.")
    return {values.key(name): value for name, value in item.items()}


def common(role: str, kind: str, file: Path, item: Fields) -> Fields:
    name = file.parent.name if file.name == "plan.json" else file.stem
    title = item.get("title") or title_and_body(str(item.get("content") or ""))[0] or name
    return {
        "id": str(item.get("id") or name),
        "kind": kind,
        "role": role,
        "summary": title,
        "focus": item.get("focus") or title,
        "keywords": item.get("keywords"),
        "created_at": item.get("created_at"),
        "updated_at": item.get("updated_at")
        or item.get("created_at")
        or frontmatter.changed_at(file),
        "viewed_at": item.get("viewed_at"),
        "recalled_at": item.get("recalled_at"),
    }


def time_of(reading: Reading, item: Fields, name: str) -> datetime | None:
    value = item.get(name)
    return None if values.is_blank(value) else moment(name, value, reading.dates)
