"""What the user has declared secret: text in `<private>` tags, and their own patterns."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import re2

from cuecard.masking.values import MASK

# A tag in backticks, or before the word "tag", is only being spoken of.
_TAG = re.compile(r"(?i)<(/?)private(?: [^<>\n]{0,80})?>(`| tags?\b)?")
_patterns: tuple[Any, ...] = ()


def compile_pattern(pattern: str) -> Any:
    """Return one of the user's patterns as RE2, or raise a `ValueError` that says what is wrong."""
    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(f"(?m){pattern}".encode("utf-8", "replace"), options)
    except re2.error as error:
        cause = error.args[0].decode("utf-8", "replace").replace("(?m)", "")
        raise ValueError(f"{pattern!r} is no RE2 pattern: {cause}") from None
    if compiled.fullmatch(b""):
        raise ValueError(f"{pattern!r} also fits empty text")
    return compiled


def use_patterns(patterns: Sequence[str]) -> None:
    """Make this process mask what the patterns find, from now on."""
    global _patterns
    _patterns = tuple(map(compile_pattern, patterns))


def has_patterns() -> bool:
    return bool(_patterns)


def pattern_spans(data: bytes) -> Iterator[tuple[int, int]]:
    """Yield what the user's patterns find: the group named `secret`, or else the whole match."""
    for pattern in _patterns:
        group = pattern.groupindex.get(b"secret", 0)
        for found in pattern.finditer(data):
            start, end = found.span(group)
            # What is masked already stays as it is, even if the pattern fits a part of the mask.
            if start < end and data[start:end] not in MASK.encode():
                yield start, end


def without_private(text: str, replacement: str = "") -> str:
    """Return `text` without what stands in `<private>` tags. An open tag reaches to the end."""
    if "<" not in text:
        return text
    tags = list(_TAG.finditer(text))
    last_close = max((tag.start() for tag in tags if tag[1]), default=-1)
    pieces, position, depth = [], 0, 0
    for tag in tags:
        if tag[1]:
            if depth == 1:
                position = tag.end() - len(tag[2] or "")
            depth = max(depth - 1, 0)
        elif depth:
            depth += not tag[2]
        elif not tag[2] or tag.start() < last_close:
            pieces += [text[position : tag.start()], replacement]
            depth = 1
    return "".join(pieces if depth else [*pieces, text[position:]])
