"""Markdown files with a header between `---` lines, and YAML files."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import yaml

from cuecard.errors import InvalidError
from cuecard.exchange.found import Fields
from cuecard.exchange.values import key
from cuecard.textfile import read_text

_HEADER = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)
_OPENED = re.compile(r"\A\s*---[ \t]*\n\s*[\w-]+:")
_CONFLICT = re.compile(r"^<{7} .*?^={7}$.*?^>{7} ", re.S | re.M)
_MOST_BYTES = 8 * 1024 * 1024
# Every value stays text, so that `no` is not false and the id `0123` is not 83.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def text_of(file: Path) -> str:
    if file.stat().st_size > _MOST_BYTES:
        raise InvalidError("It has over 8 MB, which is too much for notes. Split it.")
    text = read_text(file).rstrip("\x1a")
    if "\0" in text:
        raise InvalidError("It is not a text file. Save it as UTF-8.")
    if has_conflict(text):
        raise InvalidError("It holds an unresolved merge conflict. Resolve it first.")
    return text


def has_conflict(text: str) -> bool:
    return "\n=======\n" in text and _CONFLICT.search(text) is not None


def changed_at(file: Path) -> datetime:
    return datetime.fromtimestamp(file.stat().st_mtime, UTC)


def split(text: str, *, loose: bool = False) -> tuple[Fields, str]:
    """The header, by tidy names, and the body.

    With `loose`, each value on one line is taken as it stands, or as JSON. Other tools write
    headers such as `globs: *.ts` and `title: Fix: issue #4`, which YAML refuses or cuts short.
    """
    header = _HEADER.match(text)
    if header and not header[1].strip():
        return {}, text[header.end() :]
    if not header or not re.search(r"^\s*[\"']?\w[\w \"'-]*:", header[1], re.M):
        if _OPENED.match(text):
            raise InvalidError("Its header has no end. Close it with a line of `---`.")
        return {}, text
    fields = _loosely(header[1]) if loose else mapping(header[1])
    return {key(name): value for name, value in fields.items()}, text[header.end() :]


def mapping(text: str) -> Fields:
    try:
        _refuse_blowups(text)
        fields = yaml.load(text, _LOADER)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = f" (line {mark.line + 1})" if mark else ""
        raise InvalidError(f"It is not valid YAML{line}. Correct it.") from None
    if not isinstance(fields, dict):
        raise InvalidError("It has no `name: value` lines. Check that it is the right file.")
    return fields


def _refuse_blowups(text: str) -> None:
    """Deep nesting overflows libyaml's stack, and aliases of aliases grow without bound."""
    depth = aliases = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > 30 or aliases > 20:
            raise InvalidError("Its YAML is nested or repeated too often. Simplify it.")


def _loosely(header: str) -> Fields:
    fields: Fields = {}
    for block in re.split(r"\n(?=[\w\"'])", header.strip()):
        name, colon, value = block.partition(":")
        if colon and not name.startswith("#"):
            fields[name] = _loose_value(value)
    return fields


def _loose_value(written: str) -> Any:
    value = written.strip()
    if value.startswith(('"', "[", "{")) or value == "null":
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    if value.startswith(("'", '"', "[")) or "\n" in written.rstrip():
        try:
            return mapping(f"value:{written}")["value"]
        except InvalidError:
            return re.sub(r"(?m)^\s*- ", "", value).strip("[]")
    return value
