"""`status`."""

from typing import Annotated

import typer

from cuecard.cli.common import Json, client, emit, fields, group
from cuecard.cli.roles import emit_binding
from cuecard.clock import age, system_clock
from cuecard.hosts import HOSTS
from cuecard.schema.manager import Overview
from cuecard.text import counted

commands = group()


@commands.command()
def status(
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="Show this session's role instead.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show this project at a glance."""
    if session is not None:
        return emit_binding(client().binding(session), as_json)
    found = client().overview()
    return emit(found, as_json, _describe(found))


def _describe(found: Overview) -> str:
    now, last, run = system_clock(), found.last_session, found.run
    cards = (
        f"{found.cards:,}, with {counted(found.rules, 'rule')} and {counted(found.guards, 'guard')}"
    )
    session = "none yet; `cuecard doctor` checks the hosts"
    if last:
        host = HOSTS[last.host].title if last.host in HOSTS else last.host
        session = f"{host}, {age(last.last_event_at, now)}"
    lines: dict[str, object] = {
        "project": f"{found.name} ({found.root})",
        "paused": found.paused and "nothing is recorded or delivered; `cuecard resume` ends that",
        "cards": cards if found.cards else 'none yet; save one with `cuecard learn "..."`',
        "to review": found.to_review and f"{found.to_review:,}; run `cuecard review`",
        "run": f"[{run.id}] {run.task}" if run.id else "",
        "next step": run.next,
        "last session": session,
        "last delivery": found.last_delivery_at
        and f"{age(found.last_delivery_at, now)}; `cuecard why` shows it",
    }
    for each in found.sharing:
        lines[each.name] = f"{lines.get(each.name, '')} {each.detail}".strip()
    return fields(lines)
