"""Defines what a reader is given and what it yields, and finds the files of a folder."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cuecard.errors import InvalidError
from cuecard.schema.exchange import DateOrder

Fields = dict[str, Any]


_NOT_NOTES = {".git", "node_modules", ".venv", "venv", "__pycache__", "__MACOSX", "vendor"}


@dataclass(slots=True)
class SourceReading:
    """The path and options that a reader is given, and its progress."""

    path: Path
    root: str
    """The worktree that the import is for."""
    names: Sequence[str] = ()
    """What another tool may call this project."""
    dates: DateOrder | None = None
    progress: float = 0
    """How much has been read, from 0 to 1. The reader keeps it up to date."""
    give_way: Callable[[], None] = lambda: None

    def with_progress(self, files: Sequence[Path]) -> Iterator[Path]:
        """Yield the files, updating `progress` and pausing for hooks before each."""
        for number, file in enumerate(files):
            self.progress = number / len(files)
            self.give_way()
            yield file

    def place(self, file: Path, line: int | None = None) -> str:
        """Return a short name of a file, or of one of its lines, for the report."""
        inside = file != self.path and file.is_relative_to(self.path)
        name = file.relative_to(self.path).as_posix() if inside else file.name
        return f"{name}, line {line}" if line else name

    def source(self, file: Path) -> str:
        """Return a card's `source`. A path in the project is relative, to suit any clone."""
        return (file.relative_to(self.root) if file.is_relative_to(self.root) else file).as_posix()


@dataclass(frozen=True, slots=True)
class FoundCard:
    """A card that a reader found, and its place in the source."""

    where: str
    fields: Fields
    """By the names of `Card`, with values as people write them."""
    source: str | None = None
    lenient: bool = False
    """Another tool's tag, match or check that cannot be used here is dropped, with a note."""


@dataclass(frozen=True, slots=True)
class FoundPage:
    """All the rules of one instruction file. One that the file had before and lacks now is gone."""

    where: str
    source: str
    scope: str
    rules: Sequence[FoundCard] = ()
    digest: str | None = None
    """Of the file's content, if the file is to be read again when it changes."""


@dataclass(frozen=True, slots=True)
class FoundRecord:
    """A `role`, `run`, `consolidation` or list of `projects` that a reader found."""

    where: str
    kind: str
    fields: Fields = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Skip:
    """An item that is left out, and why."""

    where: str
    reason: str


@dataclass(frozen=True, slots=True)
class Note:
    """A remark for the report about something that came in altered."""

    where: str
    reason: str


Found = FoundCard | FoundPage | FoundRecord | Skip | Note


def files_in(folder: Path, *suffixes: str) -> list[Path]:
    """Return a folder's regular files with these suffixes, without hidden files and READMEs."""
    found = [path for path in _entries(folder) if path.suffix.lower() in suffixes]
    return [path for path in found if _is_note(path.name) and os.path.isfile(path)]


def folders_in(folder: Path) -> list[Path]:
    return [path for path in _entries(folder) if os.path.isdir(path) and path.name[0] != "."]


def walk(folder: Path, wanted: Callable[[str], bool], hidden: Sequence[str] = ()) -> Iterator[Path]:
    """Yield the files below a folder whose path is `wanted`. No link leads out of the folder."""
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
    reading: SourceReading,
    files: Sequence[Path],
    read: Callable[[SourceReading, Path], Iterable[Found]],
) -> Iterator[Found]:
    """Yield what `read` finds in each file, or a `Skip` for a file that cannot be read."""
    for file in reading.with_progress(files):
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
