"""Reads text files. UTF-8, UTF-16 and UTF-32 open; any other encoding is refused."""

import io
import json
import os
from pathlib import Path

from cuecard.errors import InvalidError

_MARK_BYTES = 4


def encoding_of(data: bytes) -> str:
    """Return the codec for a file that starts with `data`. It drops any byte order mark."""
    return json.detect_encoding(data)


def exact_codec(data: bytes) -> str:
    """Return the codec that gives back these very bytes, byte order mark included."""
    codec = encoding_of(data).removesuffix("-sig")
    order = "-le" if data.startswith(b"\xff") else "-be"
    return codec + order if codec in ("utf-16", "utf-32") else codec


def decode(data: bytes, name: str) -> str:
    """Return a file's bytes as text with `\\n` line ends. An error names `name` and the line."""
    try:
        return _as_text(data, "strict")
    except UnicodeDecodeError as error:
        raise _undecodable(name, error) from None


def decode_part(data: bytes) -> str:
    """Return bytes that were cut from a file as text. What is not a character becomes U+FFFD."""
    return _as_text(data, "replace")


def read_text(path: Path) -> str:
    """Return the whole text of a file."""
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise _unreadable(path, error) from None


def read_start(path: Path, size: int) -> str:
    """Return the text of a file's first `size` bytes, to tell its format by."""
    try:
        with path.open("rb") as file:
            return decode_part(file.read(size))
    except OSError as error:
        raise _unreadable(path, error) from None


def read_end(path: Path, size: int) -> str:
    """Return the text of a file's last `size` bytes. Its first line may be garbled by the cut."""
    with path.open("rb") as file:
        # The first bytes name the encoding, and a multiple of four never splits one of its units.
        first = file.read(_MARK_BYTES)
        file.seek(max((file.seek(0, os.SEEK_END) - size) // 4 * 4, _MARK_BYTES))
        return decode_part(first + file.read(size + 4))


def open_text(path: Path) -> "io.TextIOWrapper[io.BufferedReader]":
    """Open a file that may be too large to hold in memory.

    It is read through once first, so that a bad byte refuses it before any of it has been used.
    """
    lines_read = 0
    try:
        with _open(path) as text:
            for _ in text:
                lines_read += 1
        return _open(path)
    except UnicodeDecodeError as error:
        raise _undecodable(str(path), error, lines_read) from None
    except OSError as error:
        raise _unreadable(path, error) from None


def _as_text(data: bytes, errors: str) -> str:
    return data.decode(encoding_of(data), errors).replace("\r\n", "\n").replace("\r", "\n")


def _open(path: Path) -> "io.TextIOWrapper[io.BufferedReader]":
    file = path.open("rb")
    return io.TextIOWrapper(file, encoding_of(file.peek(_MARK_BYTES)))


def _undecodable(name: str, error: UnicodeDecodeError, lines_before: int = 0) -> InvalidError:
    line = lines_before + error.object[: error.start].decode(error.encoding).count("\n") + 1
    return InvalidError(
        f"{name} is not valid {error.encoding.upper()} (line {line}). Save it as UTF-8."
    )


def _unreadable(path: Path, error: OSError) -> InvalidError:
    return InvalidError(f"Cannot read {path}: {error.strerror}. Check the path.")
