"""`brief`, `preview`, `why`, `stats` and `sessions`."""

from typing import Annotated

import typer

from cuecard.cli.common import Json, Limit, client, emit, fields, group, note, table
from cuecard.cli.runs import describe_run
from cuecard.clock import age, system_clock
from cuecard.schema.activity import Choice, Delivery
from cuecard.schema.briefing import Brief

commands = group()


@commands.command()
def brief(
    query: Annotated[str, typer.Argument(help="A topic to focus on.")] = "",
    verbose: Annotated[bool, typer.Option("--verbose", help="More cards, and health.")] = False,
    session: Annotated[str | None, typer.Option(help="Show this session's run.")] = None,
    as_json: Json = False,
) -> None:
    """Show the briefing. With a query, --verbose or --json: the result of `session_start`."""
    if query or verbose or as_json or session:
        result = client(session).brief(query, verbose=verbose)
        emit(result.payload(), as_json, _describe_brief(result))
    else:
        briefing = client().preview()
        emit(briefing, False, briefing.text)
        note("\n".join(briefing.advisories))


@commands.command()
def preview(
    prompt: Annotated[str | None, typer.Option(help="A user's prompt.")] = None,
    command: Annotated[str | None, typer.Option(help="A shell command.")] = None,
    file: Annotated[str | None, typer.Option(help="A file that is read or edited.")] = None,
    adds: Annotated[str | None, typer.Option(help="With --file: what an edit adds.")] = None,
    error: Annotated[str | None, typer.Option(help="A failed command's output.")] = None,
    role: Annotated[str | None, typer.Option(help="As a session bound to this role.")] = None,
    as_json: Json = False,
) -> None:
    """Show what a cue would deliver, and why. It changes nothing."""
    result = client().preview(
        prompt=prompt, command=command, file=file, adds=adds, error=error, role=role
    )
    lines = [result.text or "Nothing would be delivered.", ""]
    lines += [_reason("Chosen", choice) for choice in result.cards]
    lines += [_reason("Near miss", choice) for choice in result.near_misses]
    emit(result, as_json, "\n".join([*lines, f"About {result.tokens} tokens.", *result.advisories]))


@commands.command()
def why(
    session: Annotated[str | None, typer.Option(help="Only this session.")] = None,
    limit: Limit = 20,
    as_json: Json = False,
) -> None:
    """Show recent deliveries, with the reason for each card."""
    found = client().why(session=session, limit=limit)
    text = "\n\n".join(map(_describe_delivery, found.deliveries))
    emit(found, as_json, text or "Nothing has been delivered here yet.")


@commands.command()
def stats(as_json: Json = False) -> None:
    """Show this project's totals: cards, deliveries, tokens, and the fixes that were followed."""
    totals = client().stats()
    lines: dict[str, object] = {}
    for name, value in totals.model_dump(exclude={"days": True, "capture": {"followed"}}).items():
        parts = (
            {f"{name} {k}": v for k, v in value.items()}
            if isinstance(value, dict)
            else {name: value}
        )
        lines |= {label.replace("_", " "): str(number) for label, number in parts.items()}
    header = ("fix", "given", "followed", "worked", "failures saved", "summary")
    rows = [
        (fix.id, fix.delivered, fix.followed, fix.worked, fix.failures_saved, fix.summary)
        for fix in totals.capture.followed
    ]
    emit(totals, as_json, fields(lines) + (f"\n\n{table(header, rows, '')}" if rows else ""))


@commands.command()
def sessions(limit: Limit = 100, as_json: Json = False) -> None:
    """List the sessions that hooks have reported, newest first."""
    found = client().sessions(limit=limit)
    now = system_clock()
    rows = [(s.id, s.host, s.role, age(s.last_event_at, now), s.worktree) for s in found.sessions]
    empty = "No session yet. Start a host; `cuecard doctor` checks its hooks."
    emit(found, as_json, table(("id", "host", "role", "last event", "worktree"), rows, empty))


def _reason(verdict: str, choice: Choice) -> str:
    confidence = "" if choice.confidence is None else f" (confidence {choice.confidence:.2f})"
    outdated = f"; possibly outdated: {choice.outdated}" if choice.outdated else ""
    return f"{verdict}: [{choice.id}] {choice.why}{confidence}{outdated}: {choice.summary[:70]}"


def _describe_delivery(delivery: Delivery) -> str:
    who = " ".join(filter(None, [delivery.host, delivery.session]))
    when = age(delivery.at, system_clock())
    lines = [f"{when}, {who or 'no session'}: {delivery.cue}, {delivery.tokens} tokens"]
    lines += [f"  Cue: {' '.join(delivery.excerpt.split())[:100]}"] if delivery.excerpt else []
    return "\n".join([*lines, *(_reason("  Chosen", choice) for choice in delivery.cards)])


def _describe_brief(result: Brief) -> str:
    lines = [
        f"[{card.id}] {card.summary} ({card.age}{', possibly outdated' if card.outdated else ''})"
        for card in result.learnings + result.auto_recalled
    ] or ["No learnings yet."]
    lines += [f"{result.learnings_omitted} more left out."] if result.learnings_omitted else []
    health = (
        "health_summary",
        "embed_health",
        "assertion_health",
        "sync_health",
        "step_durations_ms",
    )
    details = {name.replace("_", " "): getattr(result, name) for name in health}
    return "\n".join(
        [
            *lines,
            "",
            describe_run(result.run),
            "",
            *result.advisories,
            *result.errors,
            fields(details),
        ]
    )
