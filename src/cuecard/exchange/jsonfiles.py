"""JSON and JSON Lines files, as readers meet them."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from cuecard.errors import InvalidError
from cuecard.exchange.found import Fields, Reading, Skip
from cuecard.textfile import is_damaged, open_text, read_text

NOT_UTF8 = "It is not valid UTF-8. Save the file as UTF-8 and import it again."
_SNIFFED_LINES = 50


def objects(reading: Reading, file: Path) -> Iterator[tuple[str, Fields] | Skip]:
    """Each line's object with its place. One broken line spoils no other."""
    with open_text(file) as text:
        size = max(file.stat().st_size, 1)
        name = reading.place(file)
        for number, line in enumerate(text, 1):
            if file == reading.path and not number % 64:
                reading.share = text.buffer.tell() / size
            # Joining files leaves a byte order mark in the middle; DOS ends one with Ctrl-Z.
            if line := line.strip().strip("\ufeff\x1a\0"):
                where = f"{name}, line {number}"
                try:
                    yield where, _object(line)
                except InvalidError as error:
                    yield Skip(where, str(error))


def first_objects(file: Path) -> list[Fields]:
    with open_text(file) as text:
        lines = list(islice(iter(lambda: text.readline(4_000_000), ""), _SNIFFED_LINES))
    found = []
    for line in lines:
        try:
            found.append(_object(line))
        except InvalidError:
            continue
    return found


def document(file: Path) -> Any:
    try:
        return json.loads(read_text(file).rstrip("\x1a"), strict=False)
    except json.JSONDecodeError as error:
        problem = f"line {error.lineno}: {error.msg.lower()}"
        raise InvalidError(f"{file.name} is not valid JSON ({problem}). Correct it.") from None
    except (ValueError, RecursionError):
        raise InvalidError(f"{file.name} has a value that is too large. Correct it.") from None


def _object(line: str) -> Fields:
    if is_damaged(line):
        raise InvalidError(NOT_UTF8)
    try:
        value = _DECODER.decode(line)
    except json.JSONDecodeError as error:
        problem = f"{error.msg.lower().removesuffix(' at')} at column {error.colno}"
        raise InvalidError(f"It is not valid JSON: {problem}. Correct the line.") from None
    except (ValueError, RecursionError):
        raise InvalidError("It has a value that is too large. Correct the line.") from None
    if not isinstance(value, dict):
        raise InvalidError('It is not a JSON object. Write it as {"summary": "..."}.')
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> Fields:
    fields = dict(pairs)
    for name, value in pairs if len(fields) < len(pairs) else ():
        if fields[name] != value:
            raise InvalidError(f"{name[:40]}: it is given twice. Keep one of the two.")
    return fields


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_without_repeats)
