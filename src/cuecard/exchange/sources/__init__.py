"""The formats that `import` reads."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cuecard.errors import InvalidError
from cuecard.exchange.reading import Found, SourceReading
from cuecard.exchange.sources import (
    claude_mem,
    claude_memory,
    instructions,
    json_cards,
    markdown,
    molecule,
    rabiroute,
    spreadsheet,
    trw,
)


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    recognises: Callable[[Path], bool]
    read: Callable[[SourceReading], Iterator[Found]]
    takes_folders: bool = True
    other_names: tuple[str, ...] = ()


# The first that recognises a path reads it, so the more particular ones come first.
SOURCES = (
    Source("markdown", markdown.recognises, markdown.read, other_names=("md",)),
    Source("rabiroute", rabiroute.recognises, rabiroute.read, other_names=("rabi",)),
    Source("trw", trw.recognises, trw.read),
    Source("claude-mem", claude_mem.recognises, claude_mem.read),
    Source("claude-memory", claude_memory.recognises, claude_memory.read),
    Source("molecule", molecule.recognises, molecule.read),
    Source("json", json_cards.recognises_value, json_cards.read_value, takes_folders=False),
    Source(
        "jsonl",
        json_cards.recognises_lines,
        json_cards.read_lines,
        takes_folders=False,
        other_names=("cuecard",),
    ),
    Source(
        "csv", spreadsheet.recognises, spreadsheet.read, takes_folders=False, other_names=("tsv",)
    ),
    Source(
        "instructions",
        instructions.recognises,
        instructions.read,
        other_names=("claude-md", "agents-md", "cursor"),
    ),
    Source("markdown", markdown.holds_notes, markdown.read),
)
_NAMES = ", ".join(dict.fromkeys(source.name for source in SOURCES))
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def source_for(path: Path, name: str | None) -> Source:
    """Return the format with this name, or without a name the one that recognises the path."""
    if path.suffix.lower() in _WORKBOOKS:
        raise InvalidError(f"{path.name} is a workbook. Save it as CSV UTF-8 and import that.")
    if not name:
        if found := next((source for source in SOURCES if source.recognises(path)), None):
            return found
        raise InvalidError(f"The format of {path} is not known. Name it with --from: {_NAMES}.")
    for source in SOURCES:
        if name.lower() in (source.name, *source.other_names):
            if path.is_dir() and not source.takes_folders:
                raise InvalidError(f"{path} is a folder, but {name} is one file. Name the file.")
            return source
    raise InvalidError(f"--from: {name[:40]!r} is not a format. Use one of {_NAMES}.")


def other_formats_in(folder: Path, chosen: Source) -> list[str]:
    """Return the names of the other formats in a folder, which may hold several tools' memory."""
    if chosen.name == "markdown":
        return []
    others = [source for source in SOURCES if source.name not in (chosen.name, "markdown")]
    return [source.name for source in others if source.takes_folders and source.recognises(folder)]
