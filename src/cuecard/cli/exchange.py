"""`import` and `export`."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from cuecard.cli.common import Json, client, emit, group, progress_bar
from cuecard.errors import InvalidError
from cuecard.schema.exchange import DateOrder, ExportFormat, Imported, ImportUndone, Remark
from cuecard.text import counted

commands = group()

_SHOWN_REMARKS = 100
_ABOUT_PAGES = (
    "Each comes as a reminder at the commands and edits that it names, and stays in step with its"
    " file.\nA host that reads the file itself gets only those with a written match;"
    " /cuecard:distil has your agent write them.\n"
    "`cuecard list --origin import` shows the cards, and `cuecard import --undo` removes them."
)


@commands.command("import")
def import_from(
    path: Annotated[
        str | None, typer.Argument(help="A file, a folder or -. It is never changed.")
    ] = None,
    format: Annotated[
        str | None, typer.Option("--from", help="The format, if it is not detected.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, but store nothing.")] = False,
    dates: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/2026.")] = None,
    source_project: Annotated[
        str | None, typer.Option(help="What claude-mem calls this project.")
    ] = None,
    undo: Annotated[
        bool, typer.Option("--undo", help="Take back the last import, or the last one of PATH.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Bring in cards from an export, a spreadsheet or another tool's memory."""
    if undo:
        undone = client().undo_import(path, dry_run=dry_run)
        return emit(undone, as_json, _undo_report(undone))
    if path is None:
        raise InvalidError("Name a file or a folder, as in `cuecard import CLAUDE.md`.")
    with _readable(path) as readable, progress_bar("Importing") as show:
        result = client().import_from(
            readable,
            format=format,
            dry_run=dry_run,
            dates=dates,
            source_project=source_project,
            on_progress=show and (lambda now: show(now.share, f"Read {now.items:,}")),
        )
    return emit(result, as_json, _report(result))


@commands.command("export")
def export_to(
    path: Annotated[str, typer.Argument(help="A file; for the format markdown, a folder.")],
    all: Annotated[
        bool, typer.Option("--all", help="Also your own cards, roles and other projects.")
    ] = False,
    format: Annotated[
        ExportFormat | None,
        typer.Option(
            help="Default: markdown for a folder, instructions for a .md file, else jsonl."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write this project's cards to a file or a folder, or its rules into AGENTS.md."""
    result = client().export_to(path, format=format, all=all)
    done = f"Exported {_things(result.exported, result.roles, result.runs)} to {result.path}."
    emit(result, as_json, "\n".join([done, *_remarks("Note", result.notes)]))


def import_hints(folder: Path) -> list[str]:
    """Return a line for each other tool's memory that is found, with the command to import it."""
    from cuecard.exchange.discovery import known_sources

    return [
        f"Found {source.label}. To bring it in: cuecard import {shlex.quote(source.path)}"
        for source in known_sources(folder, os.environ)
    ]


@contextmanager
def _readable(path: str) -> Iterator[str]:
    """Yield a path that the manager can read. Standard input and pipes are copied to a file."""
    is_pipe = path.startswith(("/dev/fd/", "/proc/self/")) or Path(path).is_fifo()
    if path not in ("-", "/dev/stdin") and not is_pipe:
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="cuecard-") as folder:
        with open(0 if path == "-" else path, "rb") as pipe, open(f"{folder}/input", "wb") as copy:
            shutil.copyfileobj(pipe, copy)
        yield copy.name


def _report(result: Imported) -> str:
    verb = "Would import" if result.dry_run else "Imported"
    counts = [f"{verb} {_things(result.imported, result.roles, result.runs)} ({result.format})."]
    for number, what in (
        (result.updated, "updated"),
        (result.retired, "retired"),
        (result.merged, "already here"),
        (len(result.skipped), "skipped"),
    ):
        counts += [f"{number:,} {what}."] if number else []
    lines = [" ".join(counts)]
    if result.dry_run:
        lines += [f"  {' '.join(summary.split())[:100]}" for summary in result.sample]
    elif result.format == "instructions" and result.imported:
        lines.append(_ABOUT_PAGES)
    if result.drafts:
        lines.append(f"Drafts that wait for `cuecard review`: {result.drafts:,}.")
    return "\n".join(lines + _remarks("Skipped", result.skipped) + _remarks("Note", result.notes))


def _undo_report(result: ImportUndone) -> str:
    verb = "Would undo" if result.dry_run else "Undid"
    counts = [f"{_things(result.removed, result.roles, result.runs)} removed"]
    for number, what in (
        (result.restored, "changed back"),
        (result.retired, "retired, because the team has them"),
    ):
        counts += [f"{number:,} {what}"] if number else []
    done = f"{verb} the import of {result.path}: {', '.join(counts)}."
    return "\n".join([done, *_remarks("Kept", result.kept)])


def _things(cards: int, roles: int, runs: int) -> str:
    named = [(cards, "card"), *((n, name) for n, name in ((roles, "role"), (runs, "run")) if n)]
    return ", ".join(counted(number, name) for number, name in named)


def _remarks(label: str, remarks: list[Remark]) -> list[str]:
    lines = [f"{label}: {remark.where}: {remark.reason}" for remark in remarks[:_SHOWN_REMARKS]]
    more = len(remarks) - len(lines)
    return [*lines, f"{more:,} more; --json lists them all."] if more else lines
