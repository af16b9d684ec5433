"""Reads TRW's runs and their checkpoints."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from cuecard.errors import InvalidError
from cuecard.exchange import parsing, values
from cuecard.exchange.reading import Fields, Found, FoundRecord, Skip, SourceReading
from cuecard.exchange.values import parse_time
from cuecard.schema.runs import PHASES

# TRW adds this before each compaction, and it would hide the last real checkpoint.
_AUTOMATIC = "pre-compaction safety checkpoint"
_RUN_STATUSES = {
    **dict.fromkeys(("", "active", "paused"), "open"),
    **dict.fromkeys(("complete", "completed", "delivered"), "finished"),
    **dict.fromkeys(("failed", "abandoned"), "abandoned"),
}


def run_files(folder: Path) -> list[Path]:
    patterns = ("runs/*/*/meta/run.yaml", "*/*/meta/run.yaml", "*/meta/run.yaml", "meta/run.yaml")
    return sorted({file for pattern in patterns for file in folder.glob(pattern) if file.is_file()})


def read_run(reading: SourceReading, file: Path) -> Iterator[Found]:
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
        "checkpoints": [
            _checkpoint(at, line, phase) for at, line in saved if line.get("message") != _AUTOMATIC
        ],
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
