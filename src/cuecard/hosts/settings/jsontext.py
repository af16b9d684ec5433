"""Edits JSON text in place, so that everything outside an edit keeps its bytes.

Removing a member undoes adding it exactly, which is why `uninstall` needs no copy of a user's
file. The standard parser reads a twin of the text in which comments are spaces.
"""

import json
import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field

from cuecard.errors import InvalidError
from cuecard.hosts.settings.userfile import UserFile
from cuecard.schema.base import Record

Syntax = Literal["strict", "comments", "comments and trailing commas"]
Pointer = tuple[str | int, ...]

# What is never closed matches too, or else the search would start again inside it.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*[\s\S]*?\*/)|/\*[\s\S]*")
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[}}\]])")
_SEPARATORS = re.compile(r"[\s,:]*")
_SPACE = " \t\r\n"


class Footprint(Record):
    """What had to be made in one file to hold our entries."""

    created: bool = False
    made: set[str] = Field(default_factory=set)
    """Members that were not there, as JSON lists of keys."""
    paddings: dict[str, str] = Field(default_factory=dict)
    """The white space of containers that were there, but empty."""


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


class JsonText:
    """JSON text that can be read and edited by pointer.

    Raises `json.JSONDecodeError`, with the true line, for text that the host could not read.
    """

    def __init__(self, text: str, syntax: Syntax) -> None:
        self._syntax = syntax
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
        self._indent = indented[1] if indented else "  "
        self._load(text)

    def get(self, pointer: Pointer) -> Any:
        """Return the value at `pointer`, or None if it is missing."""
        node = self._data
        for step in pointer:
            if isinstance(node, dict):
                node = node.get(step)
            elif isinstance(node, list) and isinstance(step, int) and step < len(node):
                node = node[step]
            else:
                return None
        return node

    def line(self, pointer: Pointer) -> int:
        return self.text.count("\n", 0, self._find(pointer).value) + 1

    @property
    def blank(self) -> bool:
        return not self._plain.strip()

    def padding(self, pointer: Pointer) -> str | None:
        """Return the white space inside an empty container; None if it holds even a comment."""
        found = self._find(pointer)
        inner = self.text[found.value + 1 : found.end - 1]
        return None if inner.strip(_SPACE) else inner

    def pad(self, pointer: Pointer, padding: str) -> None:
        found = self._find(pointer)
        self._splice(found.value + 1, found.end - 1, padding)

    def start(self) -> None:
        """Give blank text an empty object, on a line of its own."""
        ended = not self.text or self.text.endswith("\n")
        self._load(self.text + (f"{{}}{self._newline}" if ended else f"{self._newline}{{}}"))

    def put(self, pointer: Pointer, value: object) -> None:
        """Replace a member of an existing container, or add it as the last one."""
        parent = self._find(pointer[:-1])
        members = self._members(parent)
        same = [member for member in members if member.key == pointer[-1]]
        if same:
            margin = self._margin(same[-1].start)
            self._splice(same[-1].value, same[-1].end, self._dump(value, margin))
            return
        key = f"{json.dumps(pointer[-1])}: " if isinstance(pointer[-1], str) else ""
        inner = self.text[parent.value + 1 : parent.end - 1]
        at = parent.value + 1 + len(inner.rstrip(_SPACE))
        outer = self._margin(parent.start)
        if members and "\n" not in inner:
            new = f" {key}{json.dumps(value, ensure_ascii=False)}"
        else:
            own_line = members and "\n" in self.text[parent.value : members[-1].start]
            margin = self._margin(members[-1].start) if own_line else outer + self._indent
            new = f"{self._newline}{margin}{key}{self._dump(value, margin)}"
        if not inner.strip(_SPACE):
            self._splice(at, parent.end - 1, f"{new}{self._newline}{outer}")
        elif not members:
            self._splice(at, at, new)
        elif "," in self._uncommented[members[-1].end : at]:
            self._splice(at, at, f"{new},")
        else:
            self._splice(members[-1].end, at, f",{self.text[members[-1].end : at]}{new}")

    def remove(self, pointer: Pointer) -> None:
        found = self._find(pointer)
        before, after = self.text[: found.start], self.text[found.end :]
        if not pointer:
            ended = after.startswith(self._newline)
            after = after.removeprefix(self._newline)
            self._load((before if ended else before.removesuffix(self._newline)) + after)
            return
        ahead, behind = self._uncommented[found.end :], self._uncommented[: found.start].rstrip()
        if ahead.lstrip().startswith(","):
            comma = ahead.index(",")
            after = after[:comma] + after[comma + 1 :]
        elif behind.endswith(","):
            before = before[: len(behind) - 1] + before[len(behind) :]
        trimmed = before.rstrip(_SPACE)
        # Joining two lines would pull what follows into a line comment.
        in_comment = any(
            (match[1] or "").startswith("//")
            for match in _COMMENT.finditer(trimmed.rpartition("\n")[2])
        )
        joins = in_comment and not after.lstrip(" \t").startswith(("\r", "\n"))
        self._load((before if joins else trimmed) + after)

    def _load(self, text: str) -> None:
        self.text = self._uncommented = self._plain = text
        if self._syntax != "strict":
            self._uncommented = self._plain = _COMMENT.sub(_blanked, text)
        if self._syntax == "comments and trailing commas":
            self._plain = _TRAILING_COMMA.sub(_blanked, self._plain)
        self._data: Any = None if self.blank else json.loads(self._plain)

    def _splice(self, start: int, end: int, new: str) -> None:
        self._load(self.text[:start] + new + self.text[end:])

    def _find(self, pointer: Pointer) -> _Member:
        start = len(self._plain) - len(self._plain.lstrip())
        found = _Member("", start, start, len(self._plain.rstrip()))
        for step in pointer:
            # Of two equal keys, every host's parser keeps the last.
            found = [member for member in self._members(found) if member.key == step][-1]
        return found

    def _members(self, container: _Member) -> list[_Member]:
        decode = json.JSONDecoder().raw_decode
        members: list[_Member] = []
        at = container.value + 1
        while (start := self._skip(at)) < container.end - 1:
            key: str | int = len(members)
            value = start
            if self._plain[container.value] == "{":
                key, at = decode(self._plain, start)
                value = self._skip(at)
            at = decode(self._plain, value)[1]
            members.append(_Member(key, start, value, at))
        return members

    def _skip(self, at: int) -> int:
        separators = _SEPARATORS.match(self._plain, at)
        return separators.end() if separators else at

    def _margin(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _dump(self, value: object, margin: str) -> str:
        text = json.dumps(value, indent=self._indent, ensure_ascii=False)
        return text.replace("\n", self._newline + margin)


class JsonFile:
    """A host's JSON settings. It notes what it makes, so that removal leaves no empty containers.

    Without a footprint, whatever our removals leave empty is taken to be ours.
    """

    def __init__(self, path: Path, text: str, syntax: Syntax, footprint: Footprint | None) -> None:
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


def read_json(path: Path, *keys: str) -> Any:
    """Return the value at `keys` in a host's file, or None if the file or the value is missing."""
    return JsonFile(path, UserFile(path).text, "comments and trailing commas", None).get(keys)


def _blanked(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0]) if match[1] else match[0]
