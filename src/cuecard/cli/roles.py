"""`roles`, `role`, `bind`, `status`, `unbind` and `deliver`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from cuecard.cli.common import Json, Yes, client, confirm, emit, fields, group, note, table
from cuecard.schema.roles import Binding, Role
from cuecard.textfile import decode, read_text

commands = group()
role_commands = group("Add, change and remove roles.")
commands.add_typer(role_commands, name="role")

RoleId = Annotated[str, typer.Argument(metavar="ID")]
RoleName = Annotated[str, typer.Option("--role", help="The role; `cuecard roles` lists them.")]
Session = Annotated[str, typer.Option(help="The exact id, from `sessions` or [cue:status].")]
Revision = Annotated[int | None, typer.Option(help="Refuse if it has changed since.")]
PersonaFile = Annotated[str, typer.Option(metavar="FILE", help="Its text; - for standard input.")]


def file_text(name: str) -> str:
    return decode(sys.stdin.buffer.read(), "The input") if name == "-" else read_text(Path(name))


@commands.command()
def roles(as_json: Json = False) -> None:
    """List the roles."""
    found = client().roles()
    rows = [(r.id, "folder" if r.folder else "store", _first_line(r)) for r in found.roles]
    empty = "No role yet. Add one with `cuecard role add ID --persona FILE`."
    emit(found, as_json, table(("id", "kept in", "persona"), rows, empty))
    remarks = found.problems + [line for role in found.roles for line in _remarks(role)]
    note("" if as_json else "\n".join(remarks))


@role_commands.command()
def add(role: RoleId, persona: PersonaFile, as_json: Json = False) -> None:
    """Add a role."""
    added = client().role_add(role, file_text(persona))
    emit(added, as_json, f"Added {added.id}. Type [cue:use {added.id}] in a host to use it.")


@role_commands.command()
def show(role: RoleId, as_json: Json = False) -> None:
    """Show a role's persona, and any change that an agent has proposed."""
    found = client().role_show(role)
    proposed = (
        ["", "Proposed by an agent:", found.proposed_persona] if found.proposed_persona else []
    )
    emit(found, as_json, "\n".join([found.persona, *proposed, *_remarks(found)]))


@role_commands.command()
def edit(
    role: RoleId, persona: PersonaFile, revision: Revision = None, as_json: Json = False
) -> None:
    """Replace a role's persona. Bound sessions get it on their next cue."""
    changed = client().role_edit(role, file_text(persona), revision=revision)
    emit(changed, as_json, "\n".join(_remarks(changed)) or f"Changed the persona of {changed.id}.")


@role_commands.command()
def accept(role: RoleId, revision: Revision = None, as_json: Json = False) -> None:
    """Take the persona that an agent has proposed."""
    changed = client().role_edit(role, proposal="accept", revision=revision)
    emit(changed, as_json, f"Changed the persona of {changed.id}.")


@role_commands.command()
def reject(role: RoleId, as_json: Json = False) -> None:
    """Drop the persona that an agent has proposed."""
    kept = client().role_edit(role, proposal="reject")
    emit(kept, as_json, f"{kept.id} keeps its persona.")


@role_commands.command()
def remove(
    role: RoleId,
    purge: Annotated[bool, typer.Option("--purge", help="Erase its cards too.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Remove a role's persona and bindings. Its cards are kept."""
    if purge:
        confirm(f"Erase every memory, plan and skill of {role}?", yes)
    gone = client().role_remove(role, purge=purge)
    lines = [f"Removed {gone.id}, and unbound {gone.sessions_unbound} session(s)."]
    if gone.cards_kept:
        lines.append(
            f"Its {gone.cards_kept} card(s) are kept, and come back if you add the role again."
            f" `cuecard role remove {gone.id} --purge` erases them."
        )
    lines += [f"Erased {gone.cards_erased} card(s)."] if purge else []
    emit(gone, as_json, "\n".join(lines))


@commands.command()
def bind(session: Session, role: RoleName, as_json: Json = False) -> None:
    """Bind a session to a role."""
    _emit_binding(client().bind(session, role), as_json)


@commands.command()
def status(session: Session, as_json: Json = False) -> None:
    """Show a session's role, and the required reads that it has not fetched."""
    _emit_binding(client().binding(session), as_json)


@commands.command()
def unbind(session: Session, as_json: Json = False) -> None:
    """End a session's binding. No knowledge is removed."""
    _emit_binding(client().unbind(session), as_json)


@commands.command()
def deliver(
    message: Annotated[str, typer.Argument(help="The message; - for standard input.")],
    role: RoleName,
    as_json: Json = False,
) -> None:
    """Build the context for a message that is sent to a role from outside a host."""
    packet = client().deliver(role, file_text("-") if message == "-" else message)
    emit(packet, as_json, packet.text)


def _emit_binding(binding: Binding, as_json: bool) -> None:
    about = {"session": binding.session, "role": binding.role or "none", "unread": binding.unread}
    emit(binding, as_json, fields(dict(about)))


def _first_line(role: Role) -> str:
    lines = [line for line in role.persona.splitlines() if line.strip()]
    return next((line for line in lines if line[0] != "#"), "".join(lines[:1]))[:80]


def _remarks(role: Role) -> list[str]:
    waits = (
        f"An agent's change to {role.id} waits for the user:"
        f" `cuecard role show {role.id}`, then `role accept {role.id} --revision {role.revision}`"
        f" or `role reject {role.id}`."
    )
    return role.problems + ([waits] if role.proposed_persona else [])
