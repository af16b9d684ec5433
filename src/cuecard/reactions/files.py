"""Reads a project's files, which may be missing, huge or not text at all."""

import os

from cuecard.textfile import detect_encoding

_LARGEST = 300_000


def text_of(path: str, *, whole: bool = True) -> str | None:
    """None unless it is a regular text file. Without `whole`, a large one gives its start."""
    try:
        if not os.path.isfile(path):
            return None
        with open(path, "rb") as file:
            data = file.read(_LARGEST + 1)
    except (OSError, ValueError):
        return None
    encoding, mark = detect_encoding(data)
    text = data.removeprefix(mark).decode(encoding, "replace")
    if "\0" in text or (whole and len(data) > _LARGEST):
        return None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def stamp_of(path: str) -> str:
    """Differs after any write. Empty for a missing file."""
    try:
        info = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{info.st_ino}:{info.st_size}:{info.st_mtime_ns}"
