"""Reads a host's JSON, in which any field may be missing or of the wrong type."""

import os
import re
from collections.abc import Mapping
from typing import Any

_LONGEST_ID = 200
_LONGEST_PATH = 4096
_DRIVE = re.compile(r"/([A-Za-z])(?::|%3[Aa])?(?:/|$)")
# A scan of history asks millions of times, and `dict` is much quicker to test for.
_OBJECTS = (dict, Mapping)


class Fields:
    """A JSON object. Each method tries several names, and returns an empty value if none fits."""

    def __init__(self, value: object) -> None:
        self.raw: Mapping[str, Any] = value if isinstance(value, _OBJECTS) else {}

    def __contains__(self, name: str) -> bool:
        return name in self.raw

    def text(self, *names: str) -> str:
        for name in names:
            if (value := self.raw.get(name)) and isinstance(value, str):
                return clean(value)
        return ""

    def id(self, *names: str) -> str:
        return self.text(*names)[:_LONGEST_ID]

    def path(self, *names: str, base: str = "") -> str:
        return absolute(self.text(*names), base)

    def number(self, *names: str) -> int | None:
        values = (self.raw.get(name) for name in names)
        return next((value for value in values if type(value) is int), None)

    def flag(self, *names: str) -> bool:
        return any(self.raw.get(name) is True for name in names)

    def child(self, *names: str) -> "Fields":
        for name in names:
            if (value := self.raw.get(name)) is not None and isinstance(value, _OBJECTS):
                return Fields(value)
        return Fields({})

    def items(self, name: str) -> list[Any]:
        value = self.raw.get(name)
        return value if isinstance(value, list) else []

    def children(self, name: str) -> "list[Fields]":
        return [Fields(item) for item in self.items(name)]

    def blocks(self, name: str) -> str:
        """Return the text of a value that is either text or a list of `{"text": ...}` blocks."""
        return self.text(name) or "\n".join(block.text("text") for block in self.children(name))


def clean(value: object) -> str:
    """Return `value` if it is text, without the lone surrogates that SQLite and UTF-8 refuse."""
    if not isinstance(value, str):
        return ""
    return value if value.isascii() else value.encode(errors="replace").decode()


def absolute(path: str, base: str = "") -> str:
    """Return `path` made absolute from `base`, or an empty text if it cannot name a file."""
    if not path or "\0" in path or len(path) > _LONGEST_PATH:
        return ""
    # Cursor spells a Windows path as in a URL, and Git Bash has a spelling of its own.
    if os.name == "nt" and (drive := _DRIVE.match(path)):
        path = f"{drive[1].upper()}:/{path[drive.end() :]}"
    joined = os.path.join(base, path)
    return os.path.normpath(joined) if os.path.isabs(joined) else ""
