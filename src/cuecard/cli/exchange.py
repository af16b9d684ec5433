"""`import` and `export`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from cuecard.cli.common import Json, client, emit, group
from cuecard.schema.exchange import DateOrder, Imported, ImportProgress, Remark

commands = group()

_SHOWN_REMARKS = 100


@commands.command("import")
def import_from(
    path: Annotated[str, typer.Argument(help="A file or a folder. It is never changed.")],
    format: Annotated[
        str | None, typer.Option("--from", help="The format, if it is not detected.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, but store nothing.")] = False,
    dates: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/2026.")] = None,
    source_project: Annotated[
        str | None, typer.Option(help="What claude-mem calls this project.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Bring in cards from an export, a spreadsheet or another tool's memory."""
    with _progress_bar() as on_progress:
        result = client().import_from(
            path,
            format=format,
            dry_run=dry_run,
            dates=dates,
            source_project=source_project,
            on_progress=on_progress,
        )
    emit(result, as_json, _report(result))


@contextmanager
def _progress_bar() -> Iterator[Callable[[ImportProgress], object] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Importing", total=1)
        yield lambda now: bar.update(task, completed=now.share, description=f"Read {now.items:,}")


def _report(result: Imported) -> str:
    verb = "Would import" if result.dry_run else "Imported"
    counts = [f"{verb} {_things(result.imported, result.roles, result.runs)} ({result.format})."]
    for number, what in (
        (result.updated, "updated"),
        (result.merged, "already here"),
        (len(result.skipped), "skipped"),
    ):
        counts += [f"{number:,} {what}."] if number else []
    lines = [" ".join(counts)]
    if result.dry_run:
        lines += [f"  {' '.join(summary.split())[:100]}" for summary in result.sample]
    if result.drafts:
        lines.append(f"Drafts that wait for `cuecard review`: {result.drafts:,}.")
    return "\n".join(lines + _remarks("Skipped", result.skipped) + _remarks("Note", result.notes))


def _things(cards: int, roles: int, runs: int) -> str:
    named = [(cards, "card"), *((n, name) for n, name in ((roles, "role"), (runs, "run")) if n)]
    return ", ".join(f"{number:,} {name}{'s' * (number != 1)}" for number, name in named)


def _remarks(label: str, remarks: list[Remark]) -> list[str]:
    lines = [f"{label}: {remark.where}: {remark.reason}" for remark in remarks[:_SHOWN_REMARKS]]
    more = len(remarks) - len(lines)
    return [*lines, f"{more:,} more; --json lists them all."] if more else lines
