"""Reads TRW's learnings and runs: a `.trw` folder, its store, an entry file or an export."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

from cuecard.errors import InvalidError
from cuecard.exchange import parsing, values
from cuecard.exchange.reading import (
    Fields,
    Found,
    FoundCard,
    FoundRecord,
    Note,
    Skip,
    SourceReading,
    each_file,
    files_in,
)
from cuecard.exchange.values import parse_time
from cuecard.schema.cards import LearningType
from cuecard.schema.runs import PHASES
from cuecard.textfile import read_start

OWN_FIELDS = ("q_value", "assertions", "source_type", "access_count", "recurrence")
"""Fields that only TRW has, by which its exports are recognised."""
_YAML = (".yaml", ".yml")
_EXPORT = re.compile(rf'"(?:learnings|{"|".join(OWN_FIELDS)})"\s*:|"id"\s*:\s*"l-')
_STORE = "memory/memory.db"

_LEARNING_STATUSES = {"resolved": "retired", "obsolete": "retired"}

_RUN_STATUSES = {
    **dict.fromkeys(("", "active", "paused"), "open"),
    **dict.fromkeys(("complete", "completed", "delivered"), "finished"),
    **dict.fromkeys(("failed", "abandoned"), "abandoned"),
}


def recognises(path: Path) -> bool:
    if path.is_dir():
        folder = _trw_folder(path)
        has_parts = (folder / _STORE).is_file() or (folder / "learnings/entries").is_dir()
        is_part = path.name in ("learnings", "entries") and bool(_entry_files(path))
        return folder.name == ".trw" or has_parts or is_part or bool(_run_files(folder))
    if path.suffix.lower() == ".json":
        start = read_start(path, parsing.SAMPLE_BYTES).lower()
        return _EXPORT.search(start) is not None and '"revision"' not in start
    return path.suffix.lower() in _YAML or parsing.has_table(path, "memories")


def read(reading: SourceReading) -> Iterator[Found]:
    path = reading.path
    if path.is_dir():
        return _read_folder(reading, _trw_folder(path))
    if path.name == "run.yaml":
        return each_file(reading, [path], _run)
    if path.suffix.lower() in _YAML:
        return each_file(reading, [path], lambda _, file: _read_entry_file(reading, file, set()))
    return (
        _read_store(reading, path, set())
        if parsing.has_table(path, "memories")
        else _read_export(reading)
    )


def _trw_folder(path: Path) -> Path:
    return path / ".trw" if (path / ".trw").is_dir() else path


def _entry_files(folder: Path) -> list[Path]:
    places = [
        folder / "learnings/entries",
        folder / "entries",
        *[folder] * (folder.name == "entries"),
    ]
    return [file for at in places for file in files_in(at, *_YAML) if file.stem != "index"]


def _read_folder(reading: SourceReading, folder: Path) -> Iterator[Found]:
    """Yield the learnings of the store, then those that only an entry file has, then the runs."""
    ids: set[str] = set()
    if (folder / _STORE).is_file():
        yield from each_file(
            reading, [folder / _STORE], lambda _, file: _read_store(reading, file, ids)
        )
    yield from each_file(
        reading, _entry_files(folder), lambda _, file: _read_entry_file(reading, file, ids)
    )
    yield from each_file(reading, _run_files(folder), _run)


def _read_store(reading: SourceReading, file: Path, ids: set[str]) -> Iterator[Found]:
    with parsing.snapshot(file) as database:
        if "content" not in parsing.columns(database, "memories"):
            raise InvalidError(f"{file} has no memories as TRW stores them. Check the file.")
        for row in parsing.rows(reading, database, "memories"):
            ids.add(str(row.get("id")))
            yield from _learning(reading, file, f"{reading.place(file)}, id {row.get('id')}", row)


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
    for entry in parsing.json_entries(reading, file, named.get("learnings", content)):
        yield from [entry] if isinstance(entry, Skip) else _learning(reading, file, *entry)


def _learning(reading: SourceReading, file: Path, where: str, entry: Fields) -> Iterator[Found]:
    is_personal = file.is_relative_to(Path.home().resolve() / ".trw")
    return card_of(reading, where, entry, reading.source(file), personal=is_personal)


def card_of(
    reading: SourceReading, where: str, given: Fields, source: str, *, personal: bool = False
) -> Iterator[Found]:
    """Yield the card for one learning, whether from the store, an entry file or an export."""
    entry = {values.key(name): value for name, value in given.items()}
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
    tags = values.labels("tags", _first(entry, "tags"))
    known = [name for name in (kind, *tags) if name in get_args(LearningType)]
    evidence = "".join(
        f"\n- {item}" for item in values.items("evidence", _first(entry, "evidence"))
    )
    detail = values.text("detail", _first(entry, "detail"))
    successor = _first(entry, "consolidated_into", "invalidated_by", "superseded_by")
    return {
        "id": _first(entry, "id"),
        "summary": _first(entry, "summary", "content"),
        "detail": f"{detail}\n\nEvidence:{evidence}" if evidence else detail,
        "type": "gotcha" if kind == "incident" else known[0] if known else "pattern",
        "tags": [*tags, kind] if kind and kind not in (*known, *tags) else tags,
        "impact": _first(entry, "impact", "importance"),
        "status": "superseded" if successor else _LEARNING_STATUSES.get(status, status),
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


def _run_files(folder: Path) -> list[Path]:
    patterns = ("runs/*/*/meta/run.yaml", "*/*/meta/run.yaml", "*/meta/run.yaml", "meta/run.yaml")
    return sorted({file for pattern in patterns for file in folder.glob(pattern) if file.is_file()})


def _run(reading: SourceReading, file: Path) -> Iterator[Found]:
    """Yield the run of a `runs/<task>/<id>/meta/run.yaml`, with its checkpoints."""
    written = parsing.read_yaml(file)
    run = {values.key(name): value for name, value in written.items()}
    status = values.word("status", run.get("status"))
    if status not in _RUN_STATUSES:
        raise values.invalid_value("status", status, "is not a status of TRW's runs. Correct it")
    phase = values.word("phase", run.get("phase")).upper() or PHASES[0]
    skips: list[Skip] = []
    events = list(_timed_lines(reading, file.with_name("events.jsonl"), skips))
    saved = list(_timed_lines(reading, file.with_name("checkpoints.jsonl"), skips))
    saved = saved or [(at, event) for at, event in events if event.get("event") == "checkpoint"]
    times = [at for at, _ in events + saved] or [parsing.changed_at(file)]
    yield from skips
    fields = {
        "id": run.get("run_id") or file.parent.parent.name,
        "task": run.get("task") or file.parent.parent.parent.name,
        "objective": "" if values.is_blank(run.get("objective")) else run["objective"],
        "phase": phase,
        "status": _RUN_STATUSES[status],
        "created_at": min(times),
        "updated_at": max(times),
        "checkpoints": [_checkpoint(at, line, phase) for at, line in saved],
    }
    yield FoundRecord(reading.place(file), "run", fields)


def _timed_lines(
    reading: SourceReading, file: Path, skips: list[Skip]
) -> Iterator[tuple[datetime, Fields]]:
    for line in parsing.json_lines(reading, file) if file.is_file() else ():
        if isinstance(line, Skip):
            skips.append(line)
            continue
        try:
            yield parse_time("ts", line[1].get("ts"), reading.dates), line[1]
        except InvalidError as error:
            skips.append(Skip(line[0], str(error)))


def _checkpoint(at: datetime, line: Fields, phase: str) -> Fields:
    state = line.get("state")
    then = str(state.get("phase")).upper() if isinstance(state, dict) else ""
    message = str(line.get("message") or "Checkpoint")
    return {"at": at, "message": message, "phase": then if then in PHASES else phase}
