"""`run ...`"""

from typing import Annotated

import typer

from cuecard.cli.common import Json, Limit, client, emit, fields, group, table
from cuecard.clock import age, system_clock
from cuecard.errors import ConflictError
from cuecard.schema.runs import PHASES, RunState

commands = group()
run = group("Track a task, so that it survives compaction and moves between hosts.")
commands.add_typer(run, name="run")

_RUNS_SEARCHED = 1000


def _whole_id(context: typer.Context, start: str | None) -> str | None:
    if not start or context.resilient_parsing:
        return start
    runs = client().run_list(limit=_RUNS_SEARCHED).runs
    ids = [each.id for each in runs if each.id and each.id.startswith(start)]
    if len(ids) > 1 and start not in ids:
        raise ConflictError(
            f"Several ids start with {start!r}: {', '.join(ids[:4])}. Type more of it."
        )
    return ids[0] if len(ids) == 1 else start


Session = Annotated[str | None, typer.Option(help="Act for this session.")]
RunId = Annotated[
    str | None,
    typer.Argument(metavar="[ID]", callback=_whole_id, help="The default is the current run."),
]
Force = Annotated[bool, typer.Option("--force", help="Even if a live session has it.")]


@run.command()
def start(
    task: Annotated[str, typer.Argument(help="What is to be done, in a line.")],
    objective: Annotated[str, typer.Option(help="What done looks like.")] = "",
    session: Session = None,
    as_json: Json = False,
) -> None:
    """Start a run in this worktree."""
    _show(client(session).run_start(task, objective=objective), as_json)


@run.command()
def checkpoint(
    message: Annotated[str, typer.Argument(help="What is done so far.")],
    phase: Annotated[str | None, typer.Option(help=", ".join(PHASES) + ".")] = None,
    next_step: Annotated[str, typer.Option("--next", help="The next step.")] = "",
    progress: Annotated[str, typer.Option(help='Such as "3 of 5".')] = "",
    run_id: Annotated[
        str | None, typer.Option("--id", callback=_whole_id, help="The default is the current run.")
    ] = None,
    session: Session = None,
    as_json: Json = False,
) -> None:
    """Record what is done."""
    state = client(session).run_checkpoint(
        message, phase=phase, next=next_step, progress=progress, run_id=run_id
    )
    _show(state, as_json)


@run.command()
def status(run_id: RunId = None, session: Session = None, as_json: Json = False) -> None:
    """Show a run."""
    _show(client(session).run_status(run_id), as_json)


@run.command("list")
def list_runs(limit: Limit = 50, session: Session = None, as_json: Json = False) -> None:
    """List this project's runs, open ones first."""
    found = client(session).run_list(limit=limit)
    now = system_clock()
    rows = [(r.id, r.status, r.phase, age(r.updated_at or now, now), r.task) for r in found.runs]
    empty = 'No runs yet. Start one with `cuecard run start "..."`.'
    emit(found, as_json, table(("id", "status", "phase", "updated", "task"), rows, empty))


@run.command()
def adopt(
    run_id: Annotated[
        str, typer.Argument(metavar="ID", callback=_whole_id, help="A run's id, or a trail's.")
    ],
    force: Force = False,
    session: Session = None,
    as_json: Json = False,
) -> None:
    """Take over unfinished work."""
    _show(client(session).run_adopt(run_id, force=force), as_json)


@run.command()
def finish(
    run_id: RunId = None, force: Force = False, session: Session = None, as_json: Json = False
) -> None:
    """End a run as done."""
    _show(client(session).run_finish(run_id, force=force), as_json)


@run.command()
def abandon(
    run_id: RunId = None, force: Force = False, session: Session = None, as_json: Json = False
) -> None:
    """End a run as given up."""
    _show(client(session).run_abandon(run_id, force=force), as_json)


def describe_run(state: RunState) -> str:
    if not state.id:
        return state.hint or "No run is open."
    names = ("id", "status", "task", "objective", "phase", "progress", "last_checkpoint", "next")
    values = {name: getattr(state, name) for name in names}
    values |= (
        state.trail.model_dump(exclude={"session", "updated_at", "last_prompt"})
        if state.trail
        else {}
    )
    return fields({name.replace("_", " "): value for name, value in values.items()})


def _show(state: RunState, as_json: bool) -> None:
    emit(state, as_json, describe_run(state))
