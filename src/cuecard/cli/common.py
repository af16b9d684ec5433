"""What all commands share: the client, `--json`, and output that users' text cannot steer."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from pydantic import BaseModel

from cuecard.cli.tree import Commands, Group
from cuecard.client import Client
from cuecard.context.text import visible
from cuecard.hosts import agent_shell

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
Limit = Annotated[int, typer.Option(min=1, help="Show at most this many.")]


def group(help: str | None = None) -> typer.Typer:
    return Commands(cls=Group, help=help, no_args_is_help=True)


def client(session: str | None = None) -> Client:
    """Return a client. In an agent's shell it has the agent's rights and, by default, session."""
    shell = agent_shell(os.environ)
    return Client(session=session or (shell and shell[1]) or None, as_agent=shell is not None)


def whole_id(context: typer.Context, given: Any) -> Any:
    """Complete a parameter that holds the start of a card's id, or a list of those."""
    if not given or context.resilient_parsing:
        return given
    return client().card_id(given) if isinstance(given, str) else [*map(client().card_id, given)]


def emit(result: BaseModel | dict[str, Any], as_json: bool, text: str) -> None:
    """Print `result` as JSON, or else `text`."""
    if as_json:
        data = result.model_dump(mode="json") if isinstance(result, BaseModel) else result
        print(json.dumps(data, ensure_ascii=False))
    elif text:
        print(visible(text))


def note(text: str) -> None:
    """Print a remark to stderr, where it never spoils a pipe."""
    if text:
        print(visible(text), file=sys.stderr)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> str:
    """Return the rows as aligned columns, of which only the last may be long, or else `empty`."""
    cells = [[" ".join(str("-" if c is None else c).split()) for c in row] for row in rows]
    if not cells:
        return empty
    widths = [max(len(row[n]) for row in [header, *cells]) for n in range(len(header) - 1)]
    return "\n".join(
        "  ".join([*(cell.ljust(width) for cell, width in zip(row, widths, strict=False)), row[-1]])
        for row in [[name.upper() for name in header], *cells]
    )


def fields(values: dict[str, object]) -> str:
    """Return one `name: value` line for each value that is set."""
    shown = {name: value for name, value in values.items() if value not in (None, "", [], False)}
    width = max(map(len, shown), default=0) + 1
    return "\n".join(
        f"{name + ':':{width}} {', '.join(map(str, value)) if isinstance(value, list) else value}"
        for name, value in shown.items()
    )


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, str], object] | None]:
    """Yield a function that shows a share of 1 with a new title, or None without a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=1)
        yield lambda share, title: bar.update(task, completed=share, description=title)


def confirm(question: str, yes: bool) -> None:
    """Ask the question and abort on no, unless `yes` is set or there is no terminal."""
    if not yes and sys.stdin.isatty():
        typer.confirm(question, abort=True, err=True)
