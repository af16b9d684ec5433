"""Finds a folder's files, and keeps one that cannot be read from spoiling the others."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from cuecard.errors import InvalidError
from cuecard.exchange.found import Found, Reading, Skip

_NOT_NOTES = {".git", "node_modules", ".venv", "venv", "__pycache__", "__MACOSX", "vendor"}


def files_in(folder: Path, *suffixes: str) -> list[Path]:
    """Regular files only: reading a pipe would never end."""
    found = [path for path in _entries(folder) if path.suffix.lower() in suffixes]
    return [path for path in found if _is_note(path.name) and os.path.isfile(path)]


def folders_in(folder: Path) -> list[Path]:
    return [path for path in _entries(folder) if os.path.isdir(path) and path.name[0] != "."]


def walk(folder: Path, wanted: Callable[[str], bool], hidden: Sequence[str] = ()) -> Iterator[Path]:
    """Files whose path is `wanted`. Links are not followed out of the folder."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if name in hidden or (name[0] != "." and name not in _NOT_NOTES)
        )
        for name in sorted(names):
            path = os.path.join(parent, name)
            if not wanted(path) or name.startswith("._") or not os.path.isfile(path):
                continue
            if not os.path.islink(path) or Path(path).resolve().is_relative_to(folder):
                yield Path(path)


def each_file(
    reading: Reading, files: Sequence[Path], read: Callable[[Reading, Path], Iterable[Found]]
) -> Iterator[Found]:
    for file in reading.through(files):
        try:
            yield from read(reading, file)
        except InvalidError as error:
            yield Skip(reading.place(file), str(error))
        except OSError as error:
            yield Skip(reading.place(file), f"It cannot be read: {error.strerror}.")


def _is_note(name: str) -> bool:
    return not name.startswith(".") and not name.lower().startswith("readme.")


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []
