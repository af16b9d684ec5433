"""`share`."""

import sys
from typing import Annotated

import typer

from cuecard.cli.common import Json, Yes, client, confirm, emit, group
from cuecard.context.text import one_line, visible
from cuecard.schema.sharing import Shared, ShareScope
from cuecard.text import counted

commands = group()

_SHOWN_PROBLEMS = 20
_SHOWN_IDS = 5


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
    has_asked = False
    if not yes and sys.stdin.isatty():
        found = client().share(folder, scope=scope, dry_run=True)
        confirm(visible(_question(found)), found.on)
        has_asked = not found.on
    result = client().share(folder, scope=scope)
    return emit(result, as_json, _report(result, has_asked=has_asked))


def _question(found: Shared) -> str:
    whose = "your own" if found.scope == "user" else "this project's"
    if not found.files:
        return f"Write {whose} cards to {found.folder}, now and whenever one is saved?"
    lines = [f"{found.folder} has {counted(found.files, 'card')}.", *_guards(found)]
    question = f"Use them and their later changes as your own, and write {whose} cards there?"
    return "\n".join([*lines, question])


def _guards(found: Shared) -> list[str]:
    lines = [f"  [{guard.id}] {one_line(guard.summary, 200)}" for guard in found.first_guards]
    more = found.guards - len(lines)
    heading = f"{counted(found.guards, 'guard')} among them can stop a command or an edit:"
    return [heading, *lines, *[f"  and {more:,} more"] * bool(more)] if lines else []


def _report(result: Shared, *, has_asked: bool) -> str:
    counts = f"{counted(result.files, 'card')}; wrote {result.written:,} and took {result.taken:,}"
    lines = [f"{result.folder} is kept in step: {counts}."]
    if result.taken:
        lines += [] if has_asked else _guards(result)
        lines.append("`cuecard list` shows what was taken, and `cuecard share --off` stops this.")
    if result.written and result.kept_back:
        lines.append(
            f"Not written: {counted(result.kept_back, 'card')}. Drafts and fixes are shared once"
            " you accept them in `cuecard review`, and personal rules never."
        )
    if result.written and result.in_pages:
        lines.append(
            f"Not written: {counted(result.in_pages, 'card')} imported from this repository's own"
            " pages, which each clone can import."
        )
    if result.written and result.scope == "project":
        if result.quoting:
            accept = "".join(f" --accept {card_id}" for card_id in result.quoting[:_SHOWN_IDS])
            files = counted(len(result.quoting), "file")
            lines.append(
                f"A sentence that you typed to an agent is in {files}."
                f" To share the agent's wording instead: cuecard review{accept}"
            )
        lines.append("Read the folder, then commit it. In another clone, run `cuecard share` once.")
    if result.conflicts:
        lines.append(f"`cuecard review` has {counted(result.conflicts, 'conflict')}.")
    skipped = [f"Skipped {remark.where}: {remark.reason}" for remark in result.skipped]
    return "\n".join(lines + skipped[:_SHOWN_PROBLEMS])
