"""The `cuecard` command's tree, and its one error boundary."""

import io
import sys
from typing import Annotated

import typer

from cuecard.cli import (
    cards,
    context,
    exchange,
    history,
    install,
    projects,
    reactions,
    review,
    roles,
    runs,
    service,
    sharing,
    status,
    team,
)
from cuecard.cli.tree import Group
from cuecard.edge import __version__
from cuecard.errors import CuecardError

app = typer.Typer(
    name="cuecard",
    cls=Group,
    help="Gives coding agents the right context at the right moment.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (
    status.commands,
    install.commands,
    cards.commands,
    context.commands,
    runs.commands,
    exchange.commands,
    history.commands,
    review.commands,
    service.ui_commands,
    sharing.commands,
    team.commands,
    reactions.commands,
    roles.commands,
    projects.commands,
    service.commands,
):
    app.add_typer(commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"cuecard {__version__}")
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    if context.invoked_subcommand not in ("init", "uninstall", "doctor"):
        install.warn_of_dead_hooks()


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        # A legacy code page must not lose a card's text, least of all inside JSON.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="cuecard")
    except CuecardError as error:
        sys.exit(" ".join(str(error).split("\n")))
    except OSError as error:
        from cuecard.storage.faults import explain

        sys.exit(str(explain(error) or f"{error}. Fix that and try again."))
