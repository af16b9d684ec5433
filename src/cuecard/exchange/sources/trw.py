"""TRW: a `.trw` folder, its SQLite store, its entry files and its JSON export."""

import re
from collections.abc import Iterator
from pathlib import Path

from cuecard.errors import InvalidError
from cuecard.exchange import frontmatter
from cuecard.exchange.files import each_file, files_in
from cuecard.exchange.found import Fields, Found, Note, Reading, Skip
from cuecard.exchange.jsonfiles import document, head, listed
from cuecard.exchange.snapshot import columns, has_table, rows, snapshot
from cuecard.exchange.sources import trw_runs
from cuecard.exchange.sources.trw_entries import OWN_FIELDS, card_of

_YAML = (".yaml", ".yml")
_EXPORT = re.compile(rf'"(?:learnings|{"|".join(OWN_FIELDS)})"\s*:|"id"\s*:\s*"l-')
_STORE = "memory/memory.db"


def recognises(path: Path) -> bool:
    if path.is_dir():
        folder = _folder(path)
        has_parts = (folder / _STORE).is_file() or (folder / "learnings/entries").is_dir()
        is_part = path.name in ("learnings", "entries") and bool(_entry_files(path))
        return folder.name == ".trw" or has_parts or is_part or bool(trw_runs.run_files(folder))
    if path.suffix.lower() == ".json":
        start = head(path).lower()
        return _EXPORT.search(start) is not None and '"revision"' not in start
    return path.suffix.lower() in _YAML or has_table(path, "memories")


def read(reading: Reading) -> Iterator[Found]:
    path = reading.path
    if path.is_dir():
        return _whole(reading, _folder(path))
    if path.name == "run.yaml":
        return each_file(reading, [path], trw_runs.run_of)
    if path.suffix.lower() in _YAML:
        return each_file(reading, [path], lambda _, file: _entry(reading, file, set()))
    return _store(reading, path, set()) if has_table(path, "memories") else _export(reading)


def _folder(path: Path) -> Path:
    return path / ".trw" if (path / ".trw").is_dir() else path


def _entry_files(folder: Path) -> list[Path]:
    places = [
        folder / "learnings/entries",
        folder / "entries",
        *[folder] * (folder.name == "entries"),
    ]
    return [file for at in places for file in files_in(at, *_YAML) if file.stem != "index"]


def _whole(reading: Reading, folder: Path) -> Iterator[Found]:
    """The store is the record. The entry files are its backup, and add only what it lacks."""
    ids: set[str] = set()
    if (folder / _STORE).is_file():
        yield from each_file(reading, [folder / _STORE], lambda _, file: _store(reading, file, ids))
    yield from each_file(reading, _entry_files(folder), lambda _, file: _entry(reading, file, ids))
    yield from each_file(reading, trw_runs.run_files(folder), trw_runs.run_of)


def _store(reading: Reading, file: Path, ids: set[str]) -> Iterator[Found]:
    with snapshot(file) as database:
        if "content" not in columns(database, "memories"):
            raise InvalidError(f"{file} has no memories as TRW stores them. Check the file.")
        for row in rows(reading, database, "memories"):
            ids.add(str(row.get("id")))
            yield from _found(reading, file, f"{reading.place(file)}, id {row.get('id')}", row)


def _entry(reading: Reading, file: Path, ids: set[str]) -> Iterator[Found]:
    entry = frontmatter.mapping(frontmatter.text_of(file))
    if str(entry.get("id", "")) not in ids:
        yield from _found(reading, file, reading.place(file), entry)


def _export(reading: Reading) -> Iterator[Found]:
    file, content = reading.path, document(reading.path)
    named = {k.lower(): v for k, v in content.items()} if isinstance(content, dict) else {}
    if named.get("runs"):
        yield Note(
            file.name, "An export's runs have no checkpoints. Import the .trw folder for them."
        )
    for entry in listed(reading, file, named.get("learnings", content)):
        yield from [entry] if isinstance(entry, Skip) else _found(reading, file, *entry)


def _found(reading: Reading, file: Path, where: str, entry: Fields) -> Iterator[Found]:
    is_personal = file.is_relative_to(Path.home().resolve() / ".trw")
    return card_of(reading, where, entry, reading.source(file), personal=is_personal)
