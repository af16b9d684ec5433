"""Reads text files as people really save them."""

import codecs
import io
import re
from pathlib import Path

from cuecard.errors import InvalidError

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def detect_encoding(head: bytes) -> tuple[str, bytes]:
    """The encoding of a file that starts with `head`, and its byte order mark, if any."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding, mark
    even, odd = head[:400:2], head[1:400:2]
    if odd.count(0) > len(odd) / 2 and not even.count(0):
        return "utf-16-le", b""
    if even.count(0) > len(even) / 2 and not odd.count(0):
        return "utf-16-be", b""
    return "utf-8", b""


def decode(data: bytes, name: str) -> str:
    """Text with `\\n` line ends. A legacy code page is refused: which one it is cannot be told."""
    encoding, mark = detect_encoding(data)
    data = data.removeprefix(mark)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InvalidError(
            f"{name} is not valid {encoding.upper()} (line {line}). Save it as UTF-8."
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise _unreadable(path, error) from None


def open_text(path: Path) -> "io.TextIOWrapper[io.BufferedReader]":
    """For a file too large to hold. Ask `is_damaged` of each line: bad bytes do not raise."""
    try:
        file = path.open("rb")
        encoding, mark = detect_encoding(file.read(400))
        file.seek(len(mark))
    except OSError as error:
        raise _unreadable(path, error) from None
    return io.TextIOWrapper(file, encoding, "surrogateescape" if encoding == "utf-8" else "replace")


def is_damaged(line: str) -> bool:
    return not line.isascii() and re.search("[\udc80-\udcff]", line) is not None


def json_line(line: str) -> str:
    """Without the byte order mark of a joined file, DOS's end mark, or a stray last comma."""
    line = line.strip().strip("\ufeff\x1a\0").rstrip(", ")
    return line[:-1].rstrip(", ") + "}" if line.endswith("}") else line


def _unreadable(path: Path, error: OSError) -> InvalidError:
    return InvalidError(f"Cannot read {path}: {error.strerror}. Check the path.")
