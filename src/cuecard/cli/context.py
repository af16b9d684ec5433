"""`brief`, `preview`, `why`, `stats` and `sessions`."""

from typing import Annotated

import typer

from cuecard.cli.common import (
    Json,
    Limit,
    client,
    emit,
    fields,
    group,
    note,
    table,
    whole_id,
)
from cuecard.cli.runs import describe_run
from cuecard.clock import age, system_clock
from cuecard.schema.activity import Choice, Delivery
from cuecard.schema.briefing import Brief
from cuecard.text import counted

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
    lines[:0] = ["The call would be stopped once, with this reason:", ""] * result.stopped
    if not (result.text or as_json):
        lines[1:1] = [each.detail for each in client().overview().sharing if not each.ok]
    lines += [_reason("Chosen", choice) for choice in result.cards]
    lines += [_reason("Near miss", choice) for choice in result.near_misses]
    emit(result, as_json, "\n".join([*lines, f"About {result.tokens} tokens.", *result.advisories]))


@commands.command()
def why(
    card: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="Only deliveries of this card.", callback=whole_id),
    ] = None,
    session: Annotated[str | None, typer.Option(help="Only this session.")] = None,
    limit: Limit = 20,
    as_json: Json = False,
) -> None:
    """Show recent deliveries, with the reason for each card."""
    empty = "Nothing has been delivered here yet."
    if card:
        shown = client().show(card)
        state = "has no recent delivery here" if shown.status == "active" else f"is {shown.status}"
        empty = f"[{shown.id}] {state}. `cuecard preview` shows what a cue would get."
    found = client().why(session=session, limit=limit, card=card)
    text = "\n\n".join(_describe_delivery(delivery, card) for delivery in found.deliveries)
    emit(found, as_json, text or empty)


@commands.command()
def stats(as_json: Json = False) -> None:
    """Show what was delivered here, what it cost, and which cards helped."""
    totals = client().stats()
    fixes, reactions = totals.capture, totals.reactions
    lines: dict[str, object] = {
        "cards": f"{totals.cards:,}, and {counted(totals.drafts, 'draft')}",
        "delivered": f"{counted(totals.cards_delivered, 'card')} on {totals.deliveries:,} of"
        f" {counted(totals.cues, 'cue')}, for about {counted(totals.tokens, 'token')}",
        "reactions": reactions.calls
        and f"{counted(reactions.calls, 'call')} for {counted(reactions.tokens, 'token')}",
    }
    counts = fixes.model_dump(exclude={"followed", "tokens"})
    lines |= {name.replace("_", " "): number for name, number in counts.items()}
    used = [(c.id, c.deliveries, c.helpful, c.unhelpful, c.summary[:80]) for c in totals.most_used]
    followed = [
        (fix.id, fix.delivered, fix.followed, fix.worked, fix.failures_saved, fix.summary)
        for fix in fixes.followed
    ]
    parts = [
        fields(lines),
        table(("card", "given", "helpful", "unhelpful", "summary"), used, ""),
        table(("fix", "given", "followed", "worked", "failures saved", "summary"), followed, ""),
    ]
    emit(totals, as_json, "\n\n".join(filter(None, parts)))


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


def _describe_delivery(delivery: Delivery, card: str | None) -> str:
    who = " ".join(filter(None, [delivery.host, delivery.session]))
    when = age(delivery.at, system_clock())
    lines = [f"{when}, {who or 'no session'}: {delivery.cue}, {delivery.tokens} tokens"]
    lines += [f"  Cue: {' '.join(delivery.excerpt.split())[:100]}"] if delivery.excerpt else []
    chosen = [choice for choice in delivery.cards if card in (None, choice.id)]
    return "\n".join([*lines, *(_reason("  Chosen", choice) for choice in chosen)])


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
