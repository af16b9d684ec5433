"""`share`."""

import sys
from typing import Annotated

import typer

from cuecard.cli.common import Json, Yes, client, confirm, emit, group
from cuecard.schema.sharing import Shared, ShareScope

commands = group()

_SHOWN_PROBLEMS = 20


@commands.command()
def share(
    folder: Annotated[
        str | None, typer.Argument(metavar="[DIR]", help="The default is .cuecard/.")
    ] = None,
    scope: Annotated[
        ShareScope, typer.Option(help="User: your own cards, in a folder that you sync.")
    ] = "project",
    off: Annotated[bool, typer.Option("--off", help="Stop. Files and cards stay.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Keep a folder of Markdown cards in step with the store, to share through git."""
    if off:
        result = client().stop_sharing(scope=scope)
        stopped = f"{result.folder} is no longer kept in step. Its files and your cards stay."
        return emit(result, as_json, stopped if result.folder else "Nothing is shared here.")
    if not yes and sys.stdin.isatty():
        found = client().share(folder, scope=scope, dry_run=True)
        confirm(_question(found), found.on)
    result = client().share(folder, scope=scope)
    return emit(result, as_json, _report(result))


def _question(found: Shared) -> str:
    whose = "your own" if found.scope == "user" else "this project's"
    if not found.files:
        return f"Write {whose} cards to {found.folder}, now and whenever one is saved?"
    return (
        f"{found.folder} has {found.files:,} card(s), of which {found.guards:,} can stop a command."
        f" Follow them and their later changes as your rules, and write {whose} cards there?"
    )


def _report(result: Shared) -> str:
    counts = f"{result.files:,} card(s); wrote {result.written:,} and took {result.taken:,}"
    lines = [f"{result.folder} is kept in step: {counts}."]
    if result.written and result.scope == "project":
        lines += [
            "Read the folder, then commit it: a rule that an agent worded is shared in its words.",
            "In another clone, run `cuecard share` once.",
        ]
    if result.taken:
        lines.append("`cuecard list` shows what was taken, and `cuecard share --off` stops this.")
    if result.conflicts:
        lines.append(f"{result.conflicts:,} conflict(s) wait in `cuecard review`.")
    skipped = [f"Skipped {remark.where}: {remark.reason}" for remark in result.skipped]
    return "\n".join(lines + skipped[:_SHOWN_PROBLEMS])
