"""Turns a source's loose fields into those of a valid card."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from cuecard.errors import InvalidError
from cuecard.exchange import values
from cuecard.exchange.dates import moment
from cuecard.exchange.found import Fields
from cuecard.masking import mask_all
from cuecard.schema.cards import Card
from cuecard.schema.exchange import DateOrder

SUMMARY_CHARS = 2000
DETAIL_CHARS = 64_000
_HEADLINE_CHARS = 240

TIMES = ("created_at", "updated_at", "viewed_at", "recalled_at", "expires_at")
_TEXTS = ("summary", "detail", "focus")
_READERS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(("id", "role", "project", "author", "source"), values.text),
    **dict.fromkeys(("supersedes", "superseded_by"), values.text),
    **dict.fromkeys(("kind", "type", "status", "scope", "origin"), values.word),
    **dict.fromkeys(("helpful", "unhelpful", "revision"), values.count),
    **dict.fromkeys(("tags", "keywords"), values.labels),
    "impact": values.fraction,
    "guard": values.flag,
    "on_command": values.lines,
    "on_error": values.example,
    "on_file": values.globs,
    "checks": values.items,
}
_OTHER_NAMES = {
    "details": "detail",
    "tag": "tags",
    "keyword": "keywords",
    "check": "checks",
    "created": "created_at",
    "updated": "updated_at",
    "expires": "expires_at",
}
# `recall --json` adds these to a card, and `revisions` is read apart.
_NOT_FIELDS = {"score", "confident", "outdated", "revisions"}


@lru_cache(maxsize=256)
def field_name(name: str) -> str:
    key = values.key(name)
    return _OTHER_NAMES.get(key, key)


def tidy(given: Fields, dates: DateOrder | None) -> tuple[Fields, list[str]]:
    """The fields that have a value, masked; and the names of those that a card does not have."""
    fields: Fields = {}
    unknown = []
    for written, value in given.items():
        name = field_name(str(written))
        if name in _NOT_FIELDS or value in (None, "", []):
            continue
        if name not in Card.model_fields:
            unknown.append(str(written))
        elif name in fields:
            raise InvalidError(f"{name}: it is given twice. Keep one of the two.")
        elif name in _TEXTS:
            fields[name] = mask_all(values.text(name, value))
        elif name == "id":
            fields[name] = values.text(name, value).strip()
        elif not values.is_blank(value):
            fields[name] = _value(name, value, dates)
    if not fields.get("summary", "").strip():
        raise InvalidError("summary: it is missing or empty. Every card needs one.")
    return fields, unknown


def fitted(fields: Fields) -> Iterator[Fields]:
    """No text is cut off: a long summary moves into the detail, and that into further cards."""
    summary, detail = fields["summary"].strip(), fields.get("detail", "").strip()
    if len(summary) > SUMMARY_CHARS:
        summary, detail = headline(summary), f"{summary}\n\n{detail}".strip()
    part, rest = _cut(detail, DETAIL_CHARS)
    yield fields | {"summary": summary, "detail": part}
    number = 1
    while rest:
        number += 1
        part, rest = _cut(rest, DETAIL_CHARS)
        more = {"summary": f"{headline(summary)} (part {number})", "detail": part}
        yield {k: v for k, v in fields.items() if k not in ("id", "supersedes")} | more


def headline(text: str) -> str:
    """The first sentence, or as much of it as suits a summary."""
    start = " ".join(text[: _HEADLINE_CHARS * 4].split())
    if len(start) <= _HEADLINE_CHARS:
        return start
    sentence = re.match(r".{30,}?(?:[.!?](?= )|[。！？])", start[:_HEADLINE_CHARS])
    return sentence[0] if sentence else _cut(start, _HEADLINE_CHARS)[0] + "…"


def _value(name: str, value: Any, dates: DateOrder | None) -> Any:
    if name in TIMES:
        return moment(name, value, dates)
    return mask_all(_READERS[name](name, value) if name in _READERS else value)


def _cut(text: str, limit: int) -> tuple[str, str]:
    if len(text) <= limit:
        return text, ""
    ends = (text.rfind(gap, limit // 2, limit) for gap in ("\n\n", "\n", " "))
    end = next((end for end in ends if end > 0), limit)
    return text[:end].strip(), text[end:].strip()
