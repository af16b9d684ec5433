"""Turns the fields that a source gives into those of a valid card."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from cuecard.cards import authoring
from cuecard.cards.store import validated
from cuecard.errors import InvalidError
from cuecard.exchange import values
from cuecard.exchange.reading import Fields
from cuecard.exchange.values import parse_time
from cuecard.masking import mask, mask_all, mask_private
from cuecard.schema.cards import Card
from cuecard.schema.exchange import DateOrder

SUMMARY_CHARS = 2000
DETAIL_CHARS = 64_000
_SHORT_SUMMARY_CHARS = 400

TIMES = tuple(name for name in Card.model_fields if name.endswith("_at"))
_TEXTS = ("summary", "detail", "focus", "author", "source")
_Reader = Callable[[str, Any], Any]
_READERS_BY_TYPE: dict[object, _Reader] = {
    str: values.text,
    Literal: values.word,
    int: values.count,
    float: values.fraction,
    bool: values.flag,
    list: values.lines,
}
# Lists that people do not write one item to a line.
_READERS_BY_NAME: dict[str, _Reader] = {
    "tags": values.labels,
    "keywords": values.labels,
    "on_error": values.example,
    "on_file": values.globs,
    "on_edit": values.items,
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
# `recall --json` and `show --json` add these to a card, and `revisions` is read apart.
_NOT_FIELDS = {"score", "confident", "outdated", "derived_matches", "revisions"}


@lru_cache(maxsize=256)
def field_name(name: str) -> str:
    key = values.key(name)
    return _OTHER_NAMES.get(key, key)


def normalise_fields(
    given: Fields, dates: DateOrder | None, *, is_trusted: bool = True
) -> tuple[Fields, list[str]]:
    """Return the parsed and masked fields that have a value, and the names that are no field.

    Only a trusted source keeps a card as typed.
    """
    as_typed = is_trusted and given.get("as_typed") is True
    level = mask_private if as_typed else mask
    fields: Fields = {}
    unknown = []
    for written, value in given.items():
        name = field_name(str(written))
        if (
            name in _NOT_FIELDS
            or value in (None, "", [])
            or (name == "as_typed" and not is_trusted)
        ):
            continue
        if name not in Card.model_fields:
            unknown.append(str(written))
        elif name in fields:
            raise InvalidError(f"{name}: it is given twice. Keep one of the two.")
        elif name in _TEXTS:
            fields[name] = level(values.text(name, value))
        elif name in ("id", "role"):
            # A spreadsheet may turn the id 101 into 101.0.
            if label := re.sub(r"^(\d+)[.,]0+$", r"\1", values.text(name, value).strip()):
                fields[name] = mask(label) if name == "role" else label
        elif not values.is_blank(value):
            fields[name] = mask_all(_value(name, value, dates), level)
    if not fields.get("summary", "").strip(" \t\r\n"):
        raise InvalidError("summary: it is missing or empty. Every card needs one.")
    return fields, unknown


def drop_unusable(fields: Fields) -> list[str]:
    """Remove the tags, file matches and checks that a card cannot have. Return a note for each."""
    notes = []
    for name in ("tags", "on_file", "on_edit", "checks"):
        usable = []
        for item in fields.get(name, ()):
            # Alone, a glob that leaves files out would be refused.
            if problem := _problem(name, item.removeprefix("!") if name == "on_file" else item):
                notes.append(f"It came without one of its `{name}`. {problem}")
            else:
                usable.append(item)
        if len(usable) > (most := 20 if name == "checks" else 50):
            notes.append(f"It came with only the first {most} of its `{name}`.")
        if name in fields:
            fields[name] = usable[:most]
    return notes


def split_to_fit(fields: Fields) -> Iterator[Fields]:
    """Yield the fields of one card, or of several if the text is too long for one.

    Nothing is cut off: a long summary continues in the detail, and a long detail in further cards.
    """
    summary, detail = fields["summary"], fields.get("detail", "")
    if len(summary) <= SUMMARY_CHARS and len(detail) <= DETAIL_CHARS:
        yield fields
        return
    if len(summary) > SUMMARY_CHARS:
        summary, detail = split_summary(summary)[0], f"{summary}\n\n{detail}".strip()
    part, rest = _cut(detail, DETAIL_CHARS)
    yield fields | {"summary": summary, "detail": part}
    number = 1
    while rest:
        number += 1
        part, rest = _cut(rest, DETAIL_CHARS)
        more = {"summary": f"{split_summary(summary)[0]} (part {number})", "detail": part}
        yield {k: v for k, v in fields.items() if k not in ("id", "supersedes")} | more


def split_summary(text: str) -> tuple[str, str]:
    """Return the start of the first paragraph as a one-line summary, and the rest of the text."""
    text = mask(text.strip())  # A secret that is cut in two would no longer be recognised.
    end = re.search(r"\n\s*(?:\n|[-*+] |\d+[.)] |```|~~~|\|)|\Z", text[: _SHORT_SUMMARY_CHARS + 1])
    at = end.start() if end else 0
    if at > _SHORT_SUMMARY_CHARS:
        sentences = re.match(r".{30,}(?:[.!?](?=\s)|[。！？])", text[:_SHORT_SUMMARY_CHARS], re.S)
        at = sentences.end() if sentences else len(_cut(text, _SHORT_SUMMARY_CHARS)[0])
    return " ".join(text[:at].split()), text[at:].strip()


def title_and_body(page: str) -> tuple[str, str]:
    """Return a page's first heading, or else a summary from its start, and the rest."""
    first, _, rest = page.strip().partition("\n")
    if heading := re.match(r"#{1,6}\s+(.*)", first):
        return heading[1].strip(), rest.strip()
    return split_summary(page)


def _problem(name: str, item: Any) -> str:
    if name == "tags":
        return "" if 0 < len(item) <= 80 else "A tag has 1 to 80 characters."
    try:
        trial = {"id": "trial", "summary": "trial", "created_at": 0, "updated_at": 0}
        authoring.validate(validated(trial | {name: [item]}))
    except InvalidError as error:
        return str(error)
    return ""


def _value(name: str, value: Any, dates: DateOrder | None) -> Any:
    if name in TIMES:
        return parse_time(name, value, dates)
    reader = _reader_of(name)
    return reader(name, value) if reader else value


@cache
def _reader_of(name: str) -> _Reader | None:
    """Return what reads a card's field from loose input; None for a record such as a plan."""
    annotation = Card.model_fields[name].annotation
    if NoneType in get_args(annotation):
        annotation = get_args(annotation)[0]
    return _READERS_BY_NAME.get(name) or _READERS_BY_TYPE.get(get_origin(annotation) or annotation)


def _cut(text: str, limit: int) -> tuple[str, str]:
    if len(text) <= limit:
        return text, ""
    ends = (text.rfind(gap, limit // 2, limit) for gap in ("\n\n", "\n", " "))
    end = next((end for end in ends if end > 0), limit)
    return text[:end].strip(), text[end:].strip()
