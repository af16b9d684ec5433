"""Reads claude-mem's observations and session summaries, and never its raw prompts or output."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from cuecard.errors import InvalidError
from cuecard.exchange import parsing, values
from cuecard.exchange.fields import split_summary
from cuecard.exchange.reading import Fields, Found, FoundCard, Skip, SourceReading

FILE_NAME = "claude-mem.db"
_TYPES = {"bugfix": "gotcha", "security_alert": "gotcha", "decision": "decision"}
_SUMMARY_PARTS = ("request", "investigated", "completed", "next_steps", "notes")
# A session's summary is mostly history, so it ranks below what was observed.
_SUMMARY_IMPACT = 0.3


def recognises(path: Path) -> bool:
    return parsing.has_table(_file(path), "observations")


def read(reading: SourceReading) -> Iterator[Found]:
    file = _file(reading.path)
    with parsing.snapshot(file) as database:
        if not parsing.columns(database, "observations"):
            raise InvalidError(
                f"{file} has no table `observations`. Check that it is claude-mem's."
            )
        others: Counter[str] = Counter()
        for table in ("observations", "session_summaries"):
            yield from _table(reading, database, table, others)
    for name, count in others.items():
        reason = f"Its {count:,} rows are not of {reading.names[0]!r}."
        yield Skip(f"project {name}", f"{reason} To take them, add --source-project {name!r}.")


def _file(path: Path) -> Path:
    return path / FILE_NAME if path.is_dir() else path


def _table(
    reading: SourceReading, database: sqlite3.Connection, table: str, others: Counter[str]
) -> Iterator[Found]:
    source = reading.source(_file(reading.path))
    for row in parsing.rows(reading, database, table) if parsing.columns(database, table) else ():
        reading.give_way()
        where = f"{table}, id {row.get('id')}"
        projects = [str(row[name]) for name in ("project", "merged_into_project") if row.get(name)]
        # A worktree's rows are named `parent/worktree`.
        if projects and not {*projects, *(p.split("/")[0] for p in projects)} & {*reading.names}:
            others[projects[0]] += 1
        elif row.get("type") == "sensitive":
            yield Skip(where, "claude-mem marks it as sensitive, so it stays out.")
        else:
            fields = _observation(row) if table == "observations" else _summary(row)
            fields["created_at"] = row.get("created_at") or row.get("created_at_epoch")
            yield FoundCard(where, fields, source, lenient=True)


def _observation(row: Fields) -> Fields:
    title, body = _text(row, "title"), _text(row, "narrative") or _text(row, "text")
    if not title:
        title, body = split_summary(body)
    subtitle = _text(row, "subtitle").removeprefix("Manual memory")
    facts = "\n".join(f"- {fact}" for fact in values.items("facts", row.get("facts")))
    changed = ", ".join(map(str, values.items("files_modified", row.get("files_modified"))))
    concepts = [str(concept) for concept in values.items("concepts", row.get("concepts"))]
    kind = _text(row, "type")
    parts = [subtitle, "" if body == title else body, facts, changed and f"Files: {changed}"]
    return {
        "summary": title or subtitle,
        "detail": "\n\n".join(filter(None, parts)),
        "type": "gotcha" if "gotcha" in concepts else _TYPES.get(kind, "pattern"),
        "tags": list(dict.fromkeys(filter(None, [kind, *concepts]))),
    }


def _summary(row: Fields) -> Fields:
    lead, rest = split_summary(_text(row, "learned") or _text(row, "request"))
    parts = [
        f"{name.replace('_', ' ').capitalize()}: {text}"
        for name in _SUMMARY_PARTS
        if (text := _text(row, name)) and text != lead
    ]
    return {
        "summary": lead or _text(row, "completed"),
        "detail": "\n\n".join(filter(None, [rest, *parts])),
        "tags": ["session-summary"],
        "impact": _SUMMARY_IMPACT,
    }


def _text(row: Fields, name: str) -> str:
    return str(row.get(name) or "").strip()
