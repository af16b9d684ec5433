"""`roles`, `role`, `bind`, `unbind`, `deliver`, `memory`, `plan` and `skill`."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from cuecard.cli.cards import CardId, describe
from cuecard.cli.common import Json, Yes, client, confirm, emit, fields, group, note, table
from cuecard.errors import InvalidError
from cuecard.schema.cards import Card
from cuecard.schema.knowledge import PlanStatus, RoleKind, StepStatus
from cuecard.schema.roles import Binding, ConsolidationWork, Role
from cuecard.text import counted
from cuecard.textfile import decode, read_text

commands = group()
role_commands = group("Add, change and remove roles.")
commands.add_typer(role_commands, name="role")
memory = group(
    "Keep a role's memories. For the project's own, use `learn` and `recall`."
    " `list --role R --kind memory` shows them."
)
plan = group("Keep a role's plans. `list --role R --kind plan` shows them.")
skill = group("Keep a role's skills. `list --role R --kind skill` shows them.")
commands.add_typer(memory, name="memory")
commands.add_typer(plan, name="plan")
commands.add_typer(skill, name="skill")

RoleId = Annotated[str, typer.Argument(metavar="ID", help="The role's name.")]
RoleName = Annotated[str, typer.Option("--role", help="The role; `cuecard roles` lists them.")]
Session = Annotated[str, typer.Option(help="The exact id, from `sessions` or [cue:status].")]
Revision = Annotated[int | None, typer.Option(help="Refuse if it has changed since.")]
PersonaFile = Annotated[
    str, typer.Option(metavar="FILE", help="A file with the persona, or - for standard input.")
]
Title = Annotated[str | None, typer.Option(help="One line; a cue that holds it calls the card up.")]
Focus = Annotated[str | None, typer.Option(help="The one subject of the card, in one line.")]
Keywords = Annotated[
    list[str] | None, typer.Option("--keyword", help="A word that calls it up. Repeatable.")
]
Content = Annotated[str | None, typer.Option(help="The text itself.")]
Steps = Annotated[list[str] | None, typer.Option("--step", help="A step's title. Repeatable.")]
Status = Annotated[PlanStatus | None, typer.Option(help="By default it follows from the steps.")]
Next = Annotated[str | None, typer.Option("--next", help="The next action.")]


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
    added = client().role_add(role, _persona_text(persona))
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
    changed = client().role_edit(role, _persona_text(persona), revision=revision)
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
    lines = [f"Removed {gone.id}, and unbound {counted(gone.sessions_unbound, 'session')}."]
    if gone.cards_kept:
        lines.append(
            f"Kept its {counted(gone.cards_kept, 'card')}, in case you add the role again."
            f" `cuecard role remove {gone.id} --purge` erases them."
        )
    lines += [f"Erased {counted(gone.cards_erased, 'card')}."] if purge else []
    emit(gone, as_json, "\n".join(lines))


@commands.command()
def bind(session: Session, role: RoleName, as_json: Json = False) -> None:
    """Bind a session to a role."""
    emit_binding(client().bind(session, role), as_json)


@commands.command()
def unbind(session: Session, as_json: Json = False) -> None:
    """End a session's binding. No knowledge is removed."""
    emit_binding(client().unbind(session), as_json)


@commands.command()
def deliver(
    message: Annotated[str, typer.Argument(help="The message; - for standard input.")],
    role: RoleName,
    as_json: Json = False,
) -> None:
    """Build the context for a message that is sent to a role from outside a host."""
    packet = client().deliver(role, _file_text("-") if message == "-" else message)
    emit(packet, as_json, packet.text)


def _add_text_commands(parent: typer.Typer, kind: RoleKind) -> None:
    @parent.command(
        help=f"Add a {kind} to a role. It needs --title, --focus, --keyword and --content."
    )
    def add(
        role: RoleName,
        title: Title = None,
        focus: Focus = None,
        keywords: Keywords = None,
        content: Content = None,
        as_json: Json = False,
    ) -> None:
        _emit_card(_add(role, kind, title, focus, keywords, content), as_json)

    @parent.command(help=f"Change a {kind}. --keyword replaces the whole list.")
    def edit(
        card_id: CardId,
        title: Title = None,
        focus: Focus = None,
        keywords: Keywords = None,
        content: Content = None,
        revision: Revision = None,
        as_json: Json = False,
    ) -> None:
        card = client().knowledge_edit(
            card_id, title=title, focus=focus, keywords=keywords, content=content, revision=revision
        )
        _emit_card(card, as_json)


_add_text_commands(memory, "memory")
_add_text_commands(skill, "skill")


@memory.command()
def reopen(card_id: CardId, as_json: Json = False) -> None:
    """Show a memory, and open its edit window again."""
    _emit_card(client().memory_reopen(card_id), as_json)


@memory.command()
def consolidate(
    role: RoleName,
    force: Annotated[bool, typer.Option("--force", help="Do not wait until it is due.")] = False,
    as_json: Json = False,
) -> None:
    """Show the memories that are due to be summed up."""
    work = client().memory_consolidate(role, force=force)
    then = (
        f"Sum them up with `cuecard memory complete {work.consolidation.id} --result FILE`."
        ' The file holds JSON: [{"title", "focus", "keywords", "content"}, ...].'
    )
    emit(work, as_json, "\n\n".join([*map(describe, work.inputs), then]))


@memory.command()
def complete(
    work_id: Annotated[str, typer.Argument(metavar="ID", help="From `memory consolidate`.")],
    result: Annotated[str, typer.Option(metavar="FILE", help="JSON; - for standard input.")],
    as_json: Json = False,
) -> None:
    """Store the result of a consolidation."""
    try:
        given = json.loads(_file_text(result))
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"--result is not JSON ({error}). Give a list of memories.") from None
    memories = given.get("memories", [given]) if isinstance(given, dict) else given
    work = client().memory_complete(work_id, memories)
    emit(work, as_json, _outcome(work))


@memory.command()
def consolidations(role: RoleName, as_json: Json = False) -> None:
    """List a role's consolidations, newest first."""
    found = client().memory_consolidations(role)
    rows = [
        (w.id, w.status, f"{w.requested_at:%Y-%m-%d}", len(w.inputs), len(w.outputs))
        for w in found.consolidations
    ]
    emit(found, as_json, table(("id", "status", "opened", "in", "out"), rows, "None yet."))


@plan.command("add")
def add_plan(
    role: RoleName,
    title: Title = None,
    focus: Focus = None,
    keywords: Keywords = None,
    content: Content = None,
    steps: Steps = None,
    status: Status = None,
    next_action: Next = None,
    as_json: Json = False,
) -> None:
    """Add a plan to a role. It needs --title, --focus and --keyword.

    With no --step, its one step is its title.
    """
    listed = [{"title": step} for step in steps or []]
    if listed and status in ("in_progress", "paused"):
        listed[0]["status"] = "in_progress"
    plan_fields = {"steps": listed or None, "status": status, "next_action": next_action}
    _emit_card(_add(role, "plan", title, focus, keywords, content, plan_fields), as_json)


@plan.command("edit")
def edit_plan(
    card_id: CardId,
    title: Title = None,
    focus: Focus = None,
    keywords: Keywords = None,
    content: Content = None,
    steps: Steps = None,
    start: Annotated[str | None, typer.Option(help="The id of the step to begin.")] = None,
    done: Annotated[
        list[str] | None, typer.Option(help="A finished step's id. Repeatable.")
    ] = None,
    status: Status = None,
    next_action: Next = None,
    waiting_for: Annotated[str | None, typer.Option(help="What it waits for.")] = None,
    blocked_by: Annotated[str | None, typer.Option(help="What blocks it.")] = None,
    revision: Revision = None,
    as_json: Json = False,
) -> None:
    """Change a plan. --step replaces the list; a step that keeps its title keeps its state."""
    moves: dict[str, StepStatus] = dict.fromkeys(done or [], "done")
    moves |= {start: "in_progress"} if start else {}
    plan_fields = {
        "steps": [{"title": step} for step in steps] if steps else None,
        "step_status": moves,
        "status": status,
        "next_action": next_action,
        "waiting_for": waiting_for,
        "blocked_by": blocked_by,
    }
    card = client().knowledge_edit(
        card_id, title=title, focus=focus, keywords=keywords, content=content, plan=plan_fields,
        revision=revision,
    )  # fmt: skip
    _emit_card(card, as_json)


def _add(
    role: str,
    kind: RoleKind,
    title: str | None,
    focus: str | None,
    keywords: list[str] | None,
    content: str | None,
    plan_fields: dict[str, Any] | None = None,
) -> Card:
    """Add a card to a role. A missing field is sent empty, so that the manager names it."""
    return client().knowledge_add(
        role, kind, title=title or "", focus=focus or "", keywords=keywords or [],
        content=content or "", plan=plan_fields,
    )  # fmt: skip


def _emit_card(card: Card, as_json: bool) -> None:
    emit(card, as_json, describe(card))


def _outcome(work: ConsolidationWork) -> str:
    lines = [f"Stored [{card.id}] {card.summary}" for card in work.outputs]
    lines += [f"[{card}] changed meanwhile, and stays." for card in work.consolidation.skipped]
    return "\n".join(lines)


def _persona_text(name: str) -> str:
    if " " in name and not os.path.exists(name) and not os.path.splitext(name)[1][1:].isalpha():
        raise InvalidError("--persona takes a file. Pipe the text in with `--persona -`.")
    return _file_text(name)


def _file_text(name: str) -> str:
    return decode(sys.stdin.buffer.read(), "The input") if name == "-" else read_text(Path(name))


def emit_binding(binding: Binding, as_json: bool) -> None:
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
