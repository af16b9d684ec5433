"""`history scan`, `history search` and `history forget`."""

import sys
import textwrap
from typing import Annotated

import typer

from cuecard.cli.common import Json, Limit, Yes, client, confirm, emit, group, progress_bar
from cuecard.context.text import one_line
from cuecard.errors import CuecardError
from cuecard.hosts import HOSTS
from cuecard.schema.history import Lesson, PastTurn, Scanned, ScanProgress, Survey
from cuecard.text import counted

commands = group()
history = group("Learn from past sessions, and search them.")
commands.add_typer(history, name="history")

All = Annotated[bool, typer.Option("--all", help="Every project, not only this one.")]

_SHOWN = 5
_KEPT = (
    "Cuecard can learn working commands, fixes and your rules from them, and keep a masked\n"
    "digest on this machine to search. Later sessions then join by themselves."
)


@history.command()
def scan(
    all: All = False,
    also: Annotated[
        list[str] | None,
        typer.Option(help="A folder that is gone, whose sessions belong to this project."),
    ] = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Read the transcripts of Claude Code, Codex and Gemini CLI. They are never changed."""
    if not yes and sys.stdin.isatty():
        found = client().history_survey(all=all, also=also or ())
        if not found.agreed:
            confirm(_question(found, all), yes)
    result = _scan(all, also or [])
    emit(result, as_json, _account(result))


@history.command()
def search(
    query: Annotated[str, typer.Argument(help="A question or a few words.")] = "",
    file: Annotated[str, typer.Option(help="Only turns that changed this file or folder.")] = "",
    limit: Limit = 5,
    as_json: Json = False,
) -> None:
    """Find this project's past sessions, best first."""
    found = client().history_search(query, file=file, limit=limit)
    emit(found, as_json, "\n\n".join([found.note, *map(_described, found.results)]).strip())


@history.command()
def forget(all: All = False, yes: Yes = False, as_json: Json = False) -> None:
    """Erase the digest and what you have not accepted of its lessons, and stop reading."""
    confirm(f"Erase the history of {'every' if all else 'this'} project from Cuecard?", yes)
    gone = client().history_forget(all=all)
    erased = f"{counted(gone.sessions, 'session')}, {counted(gone.drafts, 'draft')} and "
    erased += counted(gone.fixes, "fix", "fixes")
    emit(gone, as_json, f"Erased {erased}. The hosts' own transcripts are untouched.")


def offer_scan() -> None:
    """Ask, at a terminal, whether to scan the past sessions of this project or else of all."""
    try:
        for all in (False, True):
            if (found := client().history_survey(all=all)).sessions:
                break
    except CuecardError:
        return  # A paused project, say. `init` itself has succeeded.
    if found.sessions and not found.agreed:
        if typer.confirm(f"\n{_question(found, all)}", default=False, err=True):
            result = _scan(all, [])
            emit(result, False, _account(result))
        else:
            print(f"`cuecard history scan{' --all' * all}` does it later.")


def _scan(all: bool, also: list[str]) -> Scanned:
    with progress_bar("Finding sessions") as show:

        def report(now: ScanProgress) -> None:
            if show:
                show(now.share, f"Read {counted(now.sessions, 'session')}")

        return client().history_scan(all=all, also=also, on_progress=report if show else None)


def _question(found: Survey, all: bool) -> str:
    sessions = counted(found.sessions, "past session")
    where = "on this machine" if all else "of this project"
    return f"Found {sessions} {where}{_by_host(found.hosts)}.\n{_KEPT} Read them?"


def _account(result: Scanned) -> str:
    if result.sessions:
        read = f"{counted(result.sessions, 'session')}{_by_host(result.hosts)}"
        lines = [f"Read {read} with {counted(result.turns, 'new turn')}."]
    elif result.unchanged:
        lines = [f"Nothing is new in {counted(result.unchanged, 'session')}."]
    else:
        lines = ["Found no past session to read. New ones will join by themselves."]
    lines += _listed("Commands that new sessions are told about:", result.commands)
    lines += _listed(f"Fixes learned ({len(result.fixes)}):", list(map(_lesson, result.fixes)))
    lines += _listed(
        f"Possible rules, as drafts for `cuecard review` ({len(result.drafts)}):",
        list(map(_lesson, result.drafts)),
    )
    lines += _listed("Skipped:", [f"{each.where}: {each.reason}" for each in result.skipped])
    if result.sessions and result.corrections:
        lines += [
            "",
            f"Found {counted(result.corrections, 'remark')} of yours that may hold a rule. To have"
            " your agent word any as drafts, type /cuecard:distil in a session"
            " ($cuecard-distil in Codex).",
        ]
    elif result.sessions and not result.drafts:
        lines += ["", "Found no rule that was stated plainly enough to draft."]
    if result.fixes:
        lines += ["", "The fixes already come with their errors. `cuecard review` shows them."]
    if result.sessions:
        lines += ["", 'Search the sessions with `cuecard history search "how did we ..."`.']
    return "\n".join(lines)


def _listed(heading: str, items: list[str]) -> list[str]:
    more = [f"and {len(items) - _SHOWN:,} more; --json lists them all"] * (len(items) > _SHOWN)
    return ["", heading, *(f"  {item}" for item in items[:_SHOWN] + more)] if items else []


def _lesson(lesson: Lesson) -> str:
    repeats = f" (said in {lesson.sessions} sessions)" if lesson.sessions > 1 else ""
    return f"[{lesson.id}] {one_line(lesson.summary, 120)}{repeats}"


def _described(turn: PastTurn) -> str:
    lines = [f"{turn.at.astimezone():%Y-%m-%d %H:%M}  {HOSTS[turn.host].title}  {turn.session}"]
    parts = {"Asked": turn.request, "Answer": turn.answer, "Files": ", ".join(turn.files)}
    for label, text in parts.items():
        lines += textwrap.wrap(
            " ".join(text.split()),
            100,
            initial_indent=f"  {label + ':':8}",
            subsequent_indent=" " * 10,
            break_long_words=False,
            break_on_hyphens=False,
        )
    return "\n".join([*lines, f"  Resume: {turn.resume or 'the host has deleted its transcript'}"])


def _by_host(hosts: dict[str, int]) -> str:
    counts = ", ".join(f"{HOSTS[host].title} {count:,}" for host, count in hosts.items())
    return f" ({counts})" if counts else ""
