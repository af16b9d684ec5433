"""What a source's reader is given, and what it yields."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cuecard.schema.exchange import DateOrder

Fields = dict[str, Any]

CONTEXT_MARK = " › "
"""In a card that was split from a page, it follows each heading above the rule."""


@dataclass(slots=True)
class Reading:
    path: Path
    root: str
    """The worktree that the import is for."""
    names: Sequence[str] = ()
    """What another tool may call this project."""
    dates: DateOrder | None = None
    share: float = 0
    """How much has been read, from 0 to 1. The reader keeps it up to date."""
    give_way: Callable[[], None] = lambda: None

    def through(self, files: Sequence[Path]) -> Iterator[Path]:
        for number, file in enumerate(files):
            self.share = number / len(files)
            self.give_way()
            yield file

    def place(self, file: Path, line: int | None = None) -> str:
        """A short name for the report."""
        inside = file != self.path and file.is_relative_to(self.path)
        name = file.relative_to(self.path).as_posix() if inside else file.name
        return f"{name}, line {line}" if line else name

    def source(self, file: Path) -> str:
        """A card's `source`: from the root if it is inside, so that it suits any clone."""
        return (file.relative_to(self.root) if file.is_relative_to(self.root) else file).as_posix()


@dataclass(frozen=True, slots=True)
class FoundCard:
    where: str
    fields: Fields
    """By the names of `Card`, with values as people write them."""
    source: str | None = None
    lenient: bool = False
    """Another tool's tag, match or check that cannot be used here is dropped, with a note."""


@dataclass(frozen=True, slots=True)
class FoundRecord:
    """Something other than a card: `role`, `run`, `consolidation` or `projects`."""

    where: str
    kind: str
    fields: Fields = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Skip:
    where: str
    reason: str


@dataclass(frozen=True, slots=True)
class Note:
    where: str
    reason: str


Found = FoundCard | FoundRecord | Skip | Note
