"""`team ...`."""

import sys
from typing import Annotated

import typer

from cuecard.cli.common import Json, client, emit, fields, group
from cuecard.schema.team import TeamStatus
from cuecard.text import counted

commands = group()
team = group("Share this project's cards with a team, on PostgreSQL.")
commands.add_typer(team, name="team")

RoleName = Annotated[str, typer.Argument(metavar="ROLE")]


@team.command()
def connect(
    url: Annotated[
        str, typer.Argument(help="postgresql://USER@HOST/DATABASE, or - to read it from stdin.")
    ],
    author: Annotated[str, typer.Option("--as", help="The name that your cards show.")],
    project: Annotated[
        str | None,
        typer.Option(help="The project's name on the server. Default: from the repository."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Share this project's active cards, and take the team's."""
    state = client().team_connect(_read_url() if url == "-" else url, author, project=project)
    head = f"Connected {state.project} to {state.server} as {state.author}."
    counts = (
        f"Sharing {counted(state.shared, 'card')}: sent {state.pushed}, received {state.pulled}."
    )
    emit(state, as_json, "\n".join([head, counts, *_remarks(state)]))


@team.command()
def sync(as_json: Json = False) -> None:
    """Exchange cards now, and wait until that is done."""
    _show_exchange(client().team_sync(), as_json)


@team.command()
def status(as_json: Json = False) -> None:
    """Show what is shared, what waits, and what fails."""
    state = client().team_status()
    if state.status == "not_configured":
        return emit(state, as_json, state.detail)
    counts = ("shared", "pushed", "pulled", "pending", "conflicts")
    values = (
        {"status": state.status, "detail": state.detail}
        | state.model_dump(include={"server", "project", "author", "roles"})
        | {name: str(getattr(state, name)) for name in counts}
        | {"last sync": state.last_sync_at and state.last_sync_at.isoformat(timespec="seconds")}
    )
    return emit(state, as_json, "\n".join([fields(values), *_skipped(state)]))


@team.command()
def disconnect(as_json: Json = False) -> None:
    """Stop exchanging. The cards stay, both here and with the team."""
    state = client().team_disconnect()
    unsent = f" The team never got {counted(state.pending, 'change')}." if state.pending else ""
    emit(state, as_json, f"Disconnected. The cards stay on this machine.{unsent}")


@team.command()
def share(
    role: RoleName,
    replace_persona: Annotated[
        bool, typer.Option("--replace-persona", help="Make your persona the team's.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Share a role's persona and cards with this project's team, or take the team's role."""
    _show_exchange(client().team_share(role, replace_persona=replace_persona), as_json)


@team.command()
def unshare(role: RoleName, as_json: Json = False) -> None:
    """Stop exchanging a role's cards."""
    emit(client().team_unshare(role), as_json, f"The role {role} is no longer exchanged.")


def _read_url() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("URL", hide_input=True, err=True))
    return sys.stdin.readline()


def _show_exchange(state: TeamStatus, as_json: bool) -> None:
    counts = (
        f"Sent {state.pushed} and received {counted(state.pulled, 'change')} since the last sync."
    )
    emit(state, as_json, "\n".join([counts, *_remarks(state)]))


def _remarks(state: TeamStatus) -> list[str]:
    conflicts = f"`cuecard review` has {counted(state.conflicts, 'concurrent edit')}."
    return [state.detail, *([conflicts] if state.conflicts else []), *_skipped(state)]


def _skipped(state: TeamStatus) -> list[str]:
    return [f"Skipped the team's card {card.id}: {card.reason}" for card in state.skipped]
