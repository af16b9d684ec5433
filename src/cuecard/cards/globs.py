"""File globs, read as in .gitignore, with `{a,b}` as well. Matching takes linear time."""

import os
import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any

import re2

_TOKEN = re.compile(r"\*\*/|\*+|\?|\[[!^]?[\w.-]+\]|\{[^{}]*,[^{}]*\}|.", re.S)
_WILD = re.compile(r"[*?]|\[[!^]?[\w.-]+\]|\{[^{}]*,[^{}]*\}")


class Glob:
    """A file pattern. Without a slash it matches at any depth; a folder matches all below it."""

    def __init__(self, pattern: str) -> None:
        pattern = pattern.strip().replace("\\", "/")
        if pattern.startswith("~/"):
            pattern = os.path.expanduser(pattern)
        self.is_anchored = "/" in pattern.rstrip("/")
        self.is_absolute = pattern.startswith("/")
        self.segments = [part for part in pattern.split("/") if part not in ("", ".")]
        self.text = "/".join(self.segments)
        self.is_literal = not _WILD.search(self.text)
        self._longest_literal = max(_WILD.split(self.text), key=len).strip("/")

    @property
    def keys(self) -> list[str]:
        """Return keys that any matching path has among its `path_keys`."""
        if any("/" in wild for wild in _WILD.findall(self.text)):
            return []
        keys = []
        for segment in self.segments:
            first, *others = _WILD.split(segment)
            if not others:
                keys.append(segment)
            elif "." in others[-1]:
                keys.append("*." + others[-1].rpartition(".")[2])
            elif len(first) >= 3:
                keys.append(first[:3] + "*")
        return keys

    @property
    def folder(self) -> str:
        """Return the folder that holds every match."""
        fixed = _WILD.split(self.text)[0]
        return fixed.rpartition("/")[0]

    def matches(self, path: str) -> bool:
        """Return True if the path fits. It uses `/` and has none in front."""
        # Names such as `app/[id]/page.tsx` look like globs.
        if path == self.text or path.startswith(f"{self.text}/"):
            return True
        if self.is_literal:
            return not self.is_anchored and f"/{self.text}/" in f"/{path}/"
        if self._longest_literal not in path:
            return False
        return self._regex.fullmatch(path.encode("utf-8", "replace")) is not None

    def covers(self, relative: str | None, whole: str) -> bool:
        """Return True if a file fits, by its path in the project or, outside, by its whole path."""
        is_inside = relative is not None and self.matches(relative)
        return is_inside or (self.is_absolute and self.matches(whole))

    @cached_property
    def _regex(self) -> Any:
        start = "" if self.is_anchored else "(?:.*/)?"
        # `src/*` names what is in src; `*.egg-info` or `packages/*/dist` may name folders.
        end = "" if self.text.endswith("*") and self.is_anchored else "(?:/.*)?"
        return re2.compile(f"(?s){start}{_translate(self.text)}{end}".encode("utf-8", "replace"))


@lru_cache(maxsize=256)
def glob_of(pattern: str) -> Glob:
    """Return a glob that is compiled only once."""
    return Glob(pattern)


def split_exclusions(patterns: Iterable[str]) -> tuple[list[str], list[str]]:
    """Return the globs that take files in, and without their `!` those that leave files out."""
    included: list[str] = []
    excluded: list[str] = []
    for pattern in patterns:
        (excluded if pattern.startswith("!") else included).append(pattern.removeprefix("!"))
    return included, excluded


def path_keys(path: str) -> set[str]:
    """Return the keys of a path by which globs are looked up."""
    keys = set()
    for segment in path.split("/"):
        keys |= {segment, "*." + segment.rpartition(".")[2], segment[:3] + "*"}
    return keys


def _translate(glob: str) -> str:
    return "".join(map(_translate_token, _TOKEN.findall(glob)))


def _translate_token(token: str) -> str:
    if token.startswith("*"):
        return {"*": "[^/]*", "**/": "(?:.*/)?"}.get(token, ".*")
    if token == "?":
        return "[^/]"
    if len(token) == 1:
        return token if token.isalnum() or not token.isascii() else f"\\x{{{ord(token):x}}}"
    if token.startswith("{"):
        return f"(?:{'|'.join(map(_translate, token[1:-1].split(',')))})"
    negated = token[1] in "!^"
    members = "".join(
        part if len(part) == 3 and part[0] <= part[2] else part.replace("-", r"\-")
        for part in re.findall(r"\w-\w|.", token[1 + negated : -1])
    )
    literal = "".join(map(_translate_token, token))
    return f"(?:[{'^/' if negated else ''}{members}]|{literal})"
