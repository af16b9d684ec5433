"""`memory`, `plan` and `skill`."""

import json
from typing import Annotated, Any

import typer

from cuecard.cli.cards import CardId, describe
from cuecard.cli.common import Json, client, emit, group, table
from cuecard.cli.roles import Revision, RoleName, file_text
from cuecard.errors import InvalidError
from cuecard.schema.cards import Card
from cuecard.schema.knowledge import PlanStatus, RoleKind, StepStatus
from cuecard.schema.roles import ConsolidationWork

commands = group()
memory = group("A role's memories. `list --role R --kind memory` shows them.")
plan = group("A role's plans. `list --role R --kind plan` shows them.")
skill = group("A role's skills. `list --role R --kind skill` shows them.")
commands.add_typer(memory, name="memory")
commands.add_typer(plan, name="plan")
commands.add_typer(skill, name="skill")

Title = Annotated[str | None, typer.Option(help="One line; a cue that holds it calls the card up.")]
Focus = Annotated[str | None, typer.Option(help="The one subject of the card, in one line.")]
Keywords = Annotated[
    list[str] | None, typer.Option("--keyword", help="A word that calls it up. Repeatable.")
]
Content = Annotated[str | None, typer.Option(help="The text itself.")]
Steps = Annotated[list[str] | None, typer.Option("--step", help="A step's title. Repeatable.")]
Status = Annotated[PlanStatus | None, typer.Option(help="By default it follows from the steps.")]
Next = Annotated[str | None, typer.Option("--next", help="The next action.")]


def _add_text_commands(parent: typer.Typer, kind: RoleKind) -> None:
    @parent.command(help=f"Add a {kind} to a role.")
    def add(
        role: RoleName,
        title: Title = None,
        focus: Focus = None,
        keywords: Keywords = None,
        content: Content = None,
        as_json: Json = False,
    ) -> None:
        _emit(_add(role, kind, title, focus, keywords, content), as_json)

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
        _emit(card, as_json)


_add_text_commands(memory, "memory")
_add_text_commands(skill, "skill")


@memory.command()
def reopen(card_id: CardId, as_json: Json = False) -> None:
    """Show a memory, and open its edit window again."""
    _emit(client().memory_reopen(card_id), as_json)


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
        given = json.loads(file_text(result))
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
    """Add a plan to a role. With no --step, its one step is its title."""
    listed = [{"title": step} for step in steps or []]
    if listed and status in ("in_progress", "paused"):
        listed[0]["status"] = "in_progress"
    fields = {"steps": listed or None, "status": status, "next_action": next_action}
    _emit(_add(role, "plan", title, focus, keywords, content, fields), as_json)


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
    fields = {
        "steps": [{"title": step} for step in steps] if steps else None,
        "step_status": moves,
        "status": status,
        "next_action": next_action,
        "waiting_for": waiting_for,
        "blocked_by": blocked_by,
    }
    card = client().knowledge_edit(
        card_id, title=title, focus=focus, keywords=keywords, content=content, plan=fields,
        revision=revision,
    )  # fmt: skip
    _emit(card, as_json)


def _add(
    role: str,
    kind: RoleKind,
    title: str | None,
    focus: str | None,
    keywords: list[str] | None,
    content: str | None,
    fields: dict[str, Any] | None = None,
) -> Card:
    """The manager names whichever field is missing."""
    return client().knowledge_add(
        role, kind, title=title or "", focus=focus or "", keywords=keywords or [],
        content=content or "", plan=fields,
    )  # fmt: skip


def _emit(card: Card, as_json: bool) -> None:
    emit(card, as_json, describe(card))


def _outcome(work: ConsolidationWork) -> str:
    lines = [f"Stored [{card.id}] {card.summary}" for card in work.outputs]
    lines += [f"[{card}] changed meanwhile, and stays." for card in work.consolidation.skipped]
    return "\n".join(lines)
