"""`project ...`, `pause` and `resume`."""

from typing import Annotated

import typer

from cuecard.cli.common import Json, Yes, client, confirm, emit, fields, group, table
from cuecard.schema.projects import Project

commands = group()
project = group("See and change which project this folder belongs to.")
commands.add_typer(project, name="project")

Everywhere = Annotated[bool, typer.Option("--all", help="In every project.")]


@commands.command()
def pause(everywhere: Everywhere = False, as_json: Json = False) -> None:
    """Record and deliver nothing in this project."""
    state = client().pause(all=everywhere)
    emit(state, as_json, f"Paused in {'every project' if everywhere else state.root}.")


@commands.command()
def resume(everywhere: Everywhere = False, as_json: Json = False) -> None:
    """End a pause. One made with --all ends only with --all, and the other way round."""
    state = client().resume(all=everywhere)
    other = "cuecard resume" if everywhere else "cuecard resume --all"
    emit(state, as_json, f"Still paused here; run `{other}`." if state.paused else "Resumed.")


@project.command()
def show(as_json: Json = False) -> None:
    """Show this folder's project, and why it is that one."""
    _show(client().project_show(), as_json)


@project.command("list")
def list_projects(as_json: Json = False) -> None:
    """List all projects."""
    found = client().project_list()
    rows = [(p.project, p.cards, ", ".join(p.places) or p.name) for p in found.projects]
    emit(found, as_json, table(("id", "cards", "places"), rows, "No projects yet."))


@project.command()
def link(
    target: Annotated[
        str | None, typer.Argument(help="A project's id, or a path that is or was in it.")
    ] = None,
    new: Annotated[bool, typer.Option("--new", help="Leave for a new, empty project.")] = False,
    as_json: Json = False,
) -> None:
    """Make this checkout part of another project. Cards that no other checkout has come along."""
    if new == bool(target):
        raise typer.BadParameter("Give either TARGET or --new.")
    _show(client().project_link(target), as_json)


@project.command()
def forget(yes: Yes = False, as_json: Json = False) -> None:
    """Delete this project's cards, runs and activity."""
    cuecard = client()
    before = cuecard.project_show()
    confirm(f"Delete the {before.cards} cards of {before.root}, with its runs?", yes)
    emit(cuecard.project_forget(), as_json, f"Forgot everything about {before.root}.")


def _show(state: Project, as_json: bool) -> None:
    values = state.model_dump() | {"cards": str(state.cards), "paused": state.paused and "yes"}
    if state.likely:
        values["likely"] = f"{state.likely}; `cuecard project link {state.likely}` joins it"
    emit(state, as_json, fields({name.replace("_", " "): v for name, v in values.items()}))
