"""Reads TRW's learnings and runs: a `.trw` folder, its store, an entry file or an export."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_args

from cuecard.errors import InvalidError
from cuecard.exchange import parsing, values
from cuecard.exchange.reading import (
    Fields,
    Found,
    FoundCard,
    Note,
    Skip,
    SourceReading,
    each_file,
    files_in,
)
from cuecard.exchange.sources.trw_runs import read_run, run_files
from cuecard.exchange.trw_places import STORE, namespace_of, shared_folders
from cuecard.exchange.values import parse_time
from cuecard.schema.cards import LearningType
from cuecard.textfile import read_start

OWN_FIELDS = ("q_value", "assertions", "source_type", "access_count", "recurrence")
"""Fields that only TRW has, by which its exports are recognised."""
_YAML = (".yaml", ".yml")
_EXPORT = re.compile(rf'"(?:learnings|{"|".join(OWN_FIELDS)})"\s*:|"id"\s*:\s*"l-')
_CANARY = re.compile(r'"system_canary"\s*:\s*"?true')
_PERSONAL = "user:"
_UNNAMED = "default"
_TAGS = ("tags", "domain", "phase_affinity")

_LEARNING_STATUSES = dict.fromkeys(
    ("resolved", "obsolete", "obsolete_poisoned", "archived"), "retired"
)


def recognises(path: Path) -> bool:
    if path.is_dir():
        folder = _trw_folder(path)
        has_parts = (folder / STORE).is_file() or (folder / "learnings/entries").is_dir()
        is_part = path.name in ("learnings", "entries") and bool(_entry_files(path))
        return folder.name == ".trw" or has_parts or is_part or bool(run_files(folder))
    if path.suffix.lower() == ".json":
        start = read_start(path, parsing.SAMPLE_BYTES).lower()
        return _EXPORT.search(start) is not None and '"revision"' not in start
    return path.suffix.lower() in _YAML or parsing.has_table(path, "memories")


def read(reading: SourceReading) -> Iterator[Found]:
    path = reading.path
    if path.is_dir():
        return _read_folder(reading, _trw_folder(path))
    if path.name == "run.yaml":
        return each_file(reading, [path], read_run)
    if path.suffix.lower() in _YAML:
        return each_file(reading, [path], lambda _, file: _read_entry_file(reading, file, set()))
    if parsing.has_table(path, "memories"):
        return _read_store(reading, path, _namespaces(reading, path.parent.parent), set())
    return _read_export(reading)


def _trw_folder(path: Path) -> Path:
    return path / ".trw" if (path / ".trw").is_dir() else path


def _entry_files(folder: Path) -> list[Path]:
    places = [
        folder / "learnings/entries",
        folder / "entries",
        *[folder] * (folder.name == "entries"),
    ]
    return [file for at in places for file in files_in(at, *_YAML) if file.stem != "index"]


def _is_shared(path: Path) -> bool:
    return any(map(path.is_relative_to, shared_folders(os.environ)))


def _is_a_projects(folder: Path) -> bool:
    """Return True for a project's `.trw`, and False for the user's or a copy of it."""
    has_own_parts = any((folder / part).exists() for part in ("learnings", "runs", "config.yaml"))
    return folder.name == ".trw" and has_own_parts and not _is_shared(folder)


def _namespaces(reading: SourceReading, folder: Path) -> list[str]:
    """Return the namespaces to import from: that of the folder's project, or else of this one.

    A folder's name alone never picks one, because two clients' repositories may share it.
    """
    if named := [name for name in reading.names if ":" in name or name == _UNNAMED]:
        return named
    owner = folder.parent if _is_a_projects(folder) else Path(reading.root)
    return list(dict.fromkeys(filter(None, [_pinned(owner), namespace_of(owner)])))


def _pinned(project: Path) -> str:
    """Return the namespace in a project's settings, which stays when the project is moved."""
    settings = project / ".trw/config.yaml"
    if not settings.is_file() or _is_shared(settings):
        return ""
    try:
        return str(parsing.read_yaml(settings).get("project_namespace") or "")
    except InvalidError as error:
        raise InvalidError(f"{settings} names the project, and cannot be read. {error}") from None


def _read_folder(reading: SourceReading, folder: Path) -> Iterator[Found]:
    """Yield the learnings of the stores, then those that only an entry file has, then the runs."""
    ids: set[str] = set()
    own = _namespaces(reading, folder)
    yield from _read_shared_store(reading, folder, own, ids)
    if (folder / STORE).is_file():
        yield from each_file(
            reading, [folder / STORE], lambda _, file: _read_store(reading, file, own, ids)
        )
    yield from each_file(
        reading, _entry_files(folder), lambda _, file: _read_entry_file(reading, file, ids)
    )
    yield from each_file(reading, run_files(folder), read_run)


def _read_shared_store(
    reading: SourceReading, folder: Path, own: list[str], ids: set[str]
) -> Iterator[Found]:
    """Yield a project's rows in the shared store. Only they know times and successors."""
    if not _is_a_projects(folder):
        return
    stores = [place / STORE for place in shared_folders(os.environ) if (place / STORE).is_file()]
    yield from each_file(reading, stores, lambda _, file: _own_rows(reading, file, own, ids))
    if not ids and _pinned(folder.parent) and _entry_files(folder):
        yield Note(
            folder.name,
            "TRW's shared store has none of these learnings, and entry files do not say which are"
            " superseded. If it is elsewhere, as in TRW_USER_DIR, import that folder too.",
        )


def _own_rows(reading: SourceReading, file: Path, own: list[str], ids: set[str]) -> Iterator[Found]:
    for where, row in _rows(reading, file):
        if _namespace(row) in own and str(row.get("id")) not in ids:
            ids.add(str(row.get("id")))
            yield from card_of(reading, where, row, reading.source(file))


def _read_store(
    reading: SourceReading, file: Path, own: list[str], ids: set[str]
) -> Iterator[Found]:
    names = {_namespace(row) for _, row in _rows(reading, file)}
    # Before all projects shared one store, each had its own and needed no name in it.
    if not _is_shared(file) and not any(name.startswith("project:") for name in names):
        own = [*own, _UNNAMED]
    known = frozenset(ids)

    def new_rows() -> Iterator[tuple[str, Fields]]:
        for where, row in _rows(reading, file):
            ids.add(str(row.get("id")))
            if str(row.get("id")) not in known:
                yield where, row

    yield from _in_namespaces(reading, file, new_rows(), own)


def _rows(reading: SourceReading, file: Path) -> Iterator[tuple[str, Fields]]:
    """Yield a store's learnings, without the decoys by which TRW detects tampering."""
    with parsing.snapshot(file) as database:
        if "content" not in parsing.columns(database, "memories"):
            raise InvalidError(f"{file} has no memories as TRW stores them. Check the file.")
        for row in parsing.rows(reading, database, "memories"):
            if not _CANARY.search(str(row.get("metadata"))):
                yield f"{reading.place(file)}, id {row.get('id')}", row


def _namespace(entry: Fields) -> str:
    named = (value for name, value in entry.items() if values.key(name) == "namespace")
    return str(next(named, None) or "").strip()


def _in_namespaces(
    reading: SourceReading, file: Path, entries: Iterable[tuple[str, Fields]], own: list[str]
) -> Iterator[Found]:
    """Yield the personal learnings and those of `own`, and a note that counts the rest."""
    others: Counter[str] = Counter()
    for where, entry in entries:
        name = _namespace(entry)
        if not name or name in own or name.startswith(_PERSONAL):
            yield from _learning(reading, file, where, entry)
        else:
            others[name] += 1
    if others:
        counts = ", ".join(f"{count} of {name}" for name, count in others.most_common())
        yield Note(
            reading.place(file),
            f"Learnings of other namespaces are left out: {counts}. Import them in their own"
            " project, or give --source-project NAMESPACE if one is this project.",
        )


def _read_entry_file(reading: SourceReading, file: Path, ids: set[str]) -> Iterator[Found]:
    entry = parsing.read_yaml(file)
    if str(entry.get("id", "")) not in ids:
        yield from _learning(reading, file, reading.place(file), entry)


def _read_export(reading: SourceReading) -> Iterator[Found]:
    file, content = reading.path, parsing.read_json(reading.path)
    named = {k.lower(): v for k, v in content.items()} if isinstance(content, dict) else {}
    if named.get("runs"):
        yield Note(
            file.name, "An export's runs have no checkpoints. Import the .trw folder for them."
        )
    found = list(parsing.json_entries(reading, file, named.get("learnings", content)))
    yield from (entry for entry in found if isinstance(entry, Skip))
    entries = [entry for entry in found if not isinstance(entry, Skip)]
    names = {_namespace(entry) for _, entry in entries}
    projects = [name for name in names if name and not name.startswith(_PERSONAL)]
    # TRW exports one project, which has another namespace on each machine.
    own = projects if len(projects) == 1 else _namespaces(reading, file)
    yield from _in_namespaces(reading, file, entries, own)


def _learning(reading: SourceReading, file: Path, where: str, entry: Fields) -> Iterator[Found]:
    is_personal = not _namespace(entry) and _is_shared(file)
    return card_of(reading, where, entry, reading.source(file), personal=is_personal)


def card_of(
    reading: SourceReading, where: str, given: Fields, source: str, *, personal: bool = False
) -> Iterator[Found]:
    """Yield the card for one learning, whether from the store, an entry file or an export."""
    entry = {values.key(name): value for name, value in given.items()}
    personal = personal or _namespace(entry).startswith(_PERSONAL)
    try:
        fields = _learning_fields(entry) | {"scope": "user" if personal else "project"}
    except InvalidError as error:
        yield Skip(where, str(error))
        return
    if expires := _first(entry, "expires", "expires_at"):
        try:
            fields["expires_at"] = parse_time("expires", expires, reading.dates)
        except InvalidError:
            fields["detail"] = f"{fields['detail']}\n\nExpires: {expires}"
            yield Note(where, "Its `expires` is not a date, so it is kept in the detail.")
    yield FoundCard(where, fields, source, lenient=True)


def _learning_fields(entry: Fields) -> Fields:
    status, kind = (values.word(name, _first(entry, name)) for name in ("status", "type"))
    tags = [tag for name in _TAGS for tag in values.labels(name, _first(entry, name))]
    known = [name for name in (kind, *tags) if name in get_args(LearningType)]
    evidence = "".join(
        f"\n- {item}" for item in values.items("evidence", _first(entry, "evidence"))
    )
    detail = values.text("detail", _first(entry, "detail"))
    successor = _first(entry, "consolidated_into", "invalidated_by", "superseded_by")
    is_superseded = successor or _first(entry, "invalid_from")
    return {
        "id": _first(entry, "id"),
        "summary": _first(entry, "summary", "content"),
        "detail": f"{detail}\n\nEvidence:{evidence}" if evidence else detail,
        "type": "gotcha" if kind == "incident" else known[0] if known else "pattern",
        "tags": list(dict.fromkeys([*tags, kind] if kind and kind not in known else tags)),
        "impact": _first(entry, "impact", "importance"),
        "status": "superseded" if is_superseded else _LEARNING_STATUSES.get(status, status),
        "superseded_by": successor,
        "checks": [
            _check(item) for item in values.items("assertions", _first(entry, "assertions"))
        ],
        "helpful": _first(entry, "helpful_count"),
        "unhelpful": _first(entry, "unhelpful_count"),
        "created_at": _first(entry, "created", "created_at"),
        "updated_at": _first(entry, "updated", "updated_at"),
        "recalled_at": _first(entry, "last_accessed_at"),
    }


def _check(assertion: Any) -> Any:
    """Return an assertion as a check, without TRW's record of its past results."""
    if not isinstance(assertion, dict):
        return assertion
    named = {values.key(name): value for name, value in assertion.items()}
    return {name: _first(named, name) or "" for name in ("type", "target", "pattern")}


def _first(entry: Fields, *names: str) -> Any:
    found = (entry.get(name) for name in names)
    return next((value for value in found if value not in (None, "", "null", "~")), None)
