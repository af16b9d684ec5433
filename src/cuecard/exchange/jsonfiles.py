"""JSON and JSON Lines files, as readers meet them."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from cuecard.errors import InvalidError
from cuecard.exchange.found import Fields, Reading, Skip
from cuecard.textfile import is_damaged, json_line, open_text, read_text

NOT_UTF8 = "It is not valid UTF-8. Save the file as UTF-8 and import it again."
_NO_OBJECT = 'It is not a JSON object. Write it as {"summary": "..."}.'
_SNIFFED_LINES = 50


def objects(reading: Reading, file: Path) -> Iterator[tuple[str, Fields] | Skip]:
    """Each line's object with its place. One broken line spoils no other."""
    with open_text(file) as text:
        size = max(file.stat().st_size, 1)
        name = reading.place(file)
        for number, line in enumerate(text, 1):
            if file == reading.path and not number % 64:
                reading.share = text.buffer.tell() / size
            if line := json_line(line):
                where = f"{name}, line {number}"
                try:
                    yield where, _object(line)
                except InvalidError as error:
                    yield Skip(where, str(error))


def head(file: Path, chars: int = 20_000) -> str:
    with open_text(file) as text:
        return text.read(chars)


def is_one_value(file: Path) -> bool:
    """Whether it is a list or an indented object rather than lines, whatever its name says."""
    start = head(file).lstrip()
    first_line = start.partition("\n")[0].strip()
    return first_line in ("[", "{") or start.replace(" ", "").startswith("[{")


def listed(reading: Reading, file: Path, entries: Any) -> Iterator[tuple[str, Fields] | Skip]:
    """Like `objects`, for the entries of a JSON list."""
    if not isinstance(entries, list):
        raise InvalidError(
            f"{file.name} holds no list of entries. Check that it is the right file."
        )
    for number, entry in enumerate(entries, 1):
        reading.share, where = number / len(entries), f"{file.name}, entry {number}"
        yield (where, entry) if isinstance(entry, dict) else Skip(where, _NO_OBJECT)


def first_objects(file: Path) -> list[Fields]:
    with open_text(file) as text:
        lines = list(islice(iter(lambda: text.readline(4_000_000), ""), _SNIFFED_LINES))
    found = []
    for line in lines:
        try:
            found.append(_object(json_line(line)))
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
        raise InvalidError(_NO_OBJECT)
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> Fields:
    fields = dict(pairs)
    for name, value in pairs if len(fields) < len(pairs) else ():
        if fields[name] != value:
            raise InvalidError(f"{name[:40]}: it is given twice. Keep one of the two.")
    return fields


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_without_repeats)
