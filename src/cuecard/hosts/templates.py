"""Recognises a command's template in a prompt, for hosts that expand it before a hook sees it."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

from cuecard.hosts import logs

_TEMPLATE_BYTES = 1 << 20
_MOST_TEMPLATES = 500


def texts(files: Iterable[Path]) -> Iterator[str]:
    """Yield the text of each file that defines commands, within limits. A missing one is empty."""
    for file in itertools.islice(files, _MOST_TEMPLATES):
        yield logs.head(str(file), _TEMPLATE_BYTES).decode("utf-8-sig", "replace")


def expands_to(fixed_parts: Iterable[str], prompt: str) -> bool:
    """Return True if the prompt holds the parts between a template's placeholders, in order."""
    parts = [" ".join(part.split()) for part in fixed_parts if part.strip()]
    rest = " ".join(prompt.split())
    for part in parts:
        _, found, rest = rest.partition(part)
        if not found:
            return False
    return bool(parts)
