"""A host's JSON settings, remembering what was made so that removal leaves no empty shells."""

import json
from pathlib import Path
from typing import Any

from cuecard.errors import InvalidError
from cuecard.install.jsontext import JsonText, Pointer, Syntax
from cuecard.install.receipt import Footprint


class JsonFile:
    def __init__(self, path: Path, text: str, syntax: Syntax, footprint: Footprint | None) -> None:
        """Without a footprint, whatever our removals leave empty is taken to be ours."""
        self._path = path
        self._footprint = footprint
        try:
            self._json = JsonText(text, syntax)
        except json.JSONDecodeError as error:
            comment = syntax == "strict" and text[error.pos : error.pos + 2] in ("//", "/*")
            cause = "its host reads no comments" if comment else error.msg.lower()
            raise self._unusable(f"is not valid JSON (line {error.lineno}: {cause})") from None
        except (RecursionError, ValueError):
            raise self._unusable("is too deep or holds too long a number") from None
        self.get = self._json.get

    @property
    def text(self) -> str:
        return self._json.text

    def put(self, pointer: Pointer, value: object) -> None:
        if self.get(pointer) == value:
            return
        self._prepare(pointer[:-1], [] if isinstance(pointer[-1], int) else {})
        if not self._has(pointer):
            self.claim(pointer)
        self._json.put(pointer, value)

    def append(self, pointer: Pointer, value: object) -> None:
        self._prepare(pointer, [])
        self._json.put((*pointer, len(self.get(pointer))), value)

    def remove(self, pointer: Pointer) -> None:
        self._json.remove(pointer)
        parent = pointer[:-1]
        if not pointer or self._json.padding(parent) is None:
            return
        if self.made(parent) and (parent or self._footprint):
            self.remove(parent)
        else:
            paddings = self._footprint.paddings if self._footprint else {}
            self._json.pad(parent, paddings.get(json.dumps(parent), ""))

    def claim(self, pointer: Pointer) -> None:
        if self._footprint:
            self._footprint.made.add(json.dumps(pointer))

    def made(self, pointer: Pointer) -> bool:
        return self._footprint is None or json.dumps(pointer) in self._footprint.made

    def _has(self, pointer: Pointer) -> bool:
        if not pointer:
            return not self._json.blank
        parent = self.get(pointer[:-1])
        if isinstance(parent, list):
            return isinstance(pointer[-1], int) and pointer[-1] < len(parent)
        return isinstance(parent, dict) and pointer[-1] in parent

    def _prepare(self, pointer: Pointer, empty: list[Any] | dict[str, Any]) -> None:
        """Make sure that there is a container of this kind to add to."""
        if not self._has(pointer):
            if pointer:
                self.put(pointer, empty)
            else:
                self._json.start()
                self.claim(pointer)
        elif not isinstance(self.get(pointer), type(empty)):
            name = ".".join(map(str, pointer)) or "the top level"
            kind = "a list" if isinstance(empty, list) else "an object"
            raise self._unusable(f"needs {kind} for {name} (line {self._json.line(pointer)})")
        elif self._footprint and (padding := self._json.padding(pointer)) is not None:
            self._footprint.paddings[json.dumps(pointer)] = padding

    def _unusable(self, cause: str) -> InvalidError:
        return InvalidError(f"{self._path} {cause} and was left alone. Fix it, then try again.")
