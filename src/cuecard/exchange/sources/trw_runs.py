"""TRW's runs: `runs/<task>/<id>/meta/`."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from cuecard.errors import InvalidError
from cuecard.exchange import frontmatter, values
from cuecard.exchange.dates import moment
from cuecard.exchange.found import Fields, Found, FoundRecord, Reading, Skip
from cuecard.exchange.jsonfiles import objects
from cuecard.schema.runs import PHASES

_STATUSES = {
    **dict.fromkeys(("", "active", "paused"), "open"),
    **dict.fromkeys(("complete", "completed", "delivered"), "finished"),
    **dict.fromkeys(("failed", "abandoned"), "abandoned"),
}


def run_files(folder: Path) -> list[Path]:
    patterns = ("runs/*/*/meta/run.yaml", "*/*/meta/run.yaml", "*/meta/run.yaml", "meta/run.yaml")
    return sorted({file for pattern in patterns for file in folder.glob(pattern) if file.is_file()})


def run_of(reading: Reading, file: Path) -> Iterator[Found]:
    written = frontmatter.mapping(frontmatter.text_of(file))
    run = {values.key(name): value for name, value in written.items()}
    status = values.word("status", run.get("status"))
    if status not in _STATUSES:
        raise values.refusal("status", status, "is not a status of TRW's runs. Correct it")
    phase = values.word("phase", run.get("phase")).upper() or PHASES[0]
    skips: list[Skip] = []
    events = list(_lines(reading, file.with_name("events.jsonl"), skips))
    saved = list(_lines(reading, file.with_name("checkpoints.jsonl"), skips))
    saved = saved or [(at, event) for at, event in events if event.get("event") == "checkpoint"]
    times = [at for at, _ in events + saved] or [frontmatter.changed_at(file)]
    yield from skips
    fields = {
        "id": run.get("run_id") or file.parent.parent.name,
        "task": run.get("task") or file.parent.parent.parent.name,
        "objective": "" if values.is_blank(run.get("objective")) else run["objective"],
        "phase": phase,
        "status": _STATUSES[status],
        "created_at": min(times),
        "updated_at": max(times),
        "checkpoints": [_checkpoint(at, line, phase) for at, line in saved],
    }
    yield FoundRecord(reading.place(file), "run", fields)


def _lines(reading: Reading, file: Path, skips: list[Skip]) -> Iterator[tuple[datetime, Fields]]:
    for line in objects(reading, file) if file.is_file() else ():
        if isinstance(line, Skip):
            skips.append(line)
            continue
        try:
            yield moment("ts", line[1].get("ts"), reading.dates), line[1]
        except InvalidError as error:
            skips.append(Skip(line[0], str(error)))


def _checkpoint(at: datetime, line: Fields, phase: str) -> Fields:
    state = line.get("state")
    then = str(state.get("phase")).upper() if isinstance(state, dict) else ""
    message = str(line.get("message") or "Checkpoint")
    return {"at": at, "message": message, "phase": then if then in PHASES else phase}
