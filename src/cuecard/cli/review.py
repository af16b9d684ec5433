"""`review`."""

import sys
from typing import Annotated

import typer

from cuecard.cli.common import Json, Limit, client, emit, fields, group, whole_id
from cuecard.client import Client
from cuecard.context.text import visible
from cuecard.errors import ConflictError, InvalidError, NotFoundError
from cuecard.schema.capture import ReviewItem, ReviewKind
from cuecard.schema.cards import MATCH_FIELDS, Card

commands = group()

_HOW = "Decide with `cuecard review --accept ID` or `cuecard review --retire ID`."
_CHOICES: dict[ReviewKind, dict[str, str]] = {
    "draft": {"a": "accept", "e": "edit and accept", "r": "retire"},
    "outdated": {"a": "accept as still true", "e": "edit", "r": "retire"},
    "contradiction": {"a": "accept both", "e": "edit", "r": "retire", "o": "retire the other"},
}


@commands.command()
def review(
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", callback=whole_id, help="Accept this card. Repeatable."),
    ] = None,
    retire: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", callback=whole_id, help="Retire this card. Repeatable."),
    ] = None,
    summary: Annotated[str | None, typer.Option(help="Reword the card that is accepted.")] = None,
    kind: Annotated[ReviewKind | None, typer.Option(help="Only this kind.")] = None,
    only_list: Annotated[bool, typer.Option("--list", help="Show all, and ask nothing.")] = False,
    limit: Limit = 200,
    as_json: Json = False,
) -> None:
    """Go through drafts, outdated cards and likely contradictions."""
    accept, retire = list(dict.fromkeys(accept or [])), list(dict.fromkeys(retire or []))
    if summary is not None and len(accept) != 1:
        raise typer.BadParameter("it needs exactly one --accept.", param_hint="--summary")
    if set(accept) & set(retire):
        raise typer.BadParameter("a card is named by --accept too.", param_hint="--retire")
    cuecard = client()
    if accept or retire:
        _decide(cuecard, accept, retire, summary, as_json)
        return
    found = cuecard.review(kind=kind, limit=limit)
    more = found.total - len(found.items)
    ending = [f"{more} more; raise --limit."] if more else []
    if as_json or only_list or not found.items or not (sys.stdin.isatty() and sys.stdout.isatty()):
        listing = "\n\n".join([*map(describe, found.items), *ending, *[_HOW] * bool(found.items)])
        emit(found, as_json, listing or "Nothing to review.")
    else:
        _walk(cuecard, found.items)
        emit(found, False, "".join(ending))


def _decide(
    cuecard: Client, accept: list[str], retire: list[str], summary: str | None, as_json: bool
) -> None:
    # A mistyped id stops the command before it has changed anything.
    for card_id in (*accept, *retire):
        cuecard.show(card_id)
    accepted = [cuecard.accept(card_id, summary=summary) for card_id in accept]
    retired = [cuecard.retire(card_id) for card_id in retire]
    done = {"accepted": [card.id for card in accepted], "retired": [card.id for card in retired]}
    emit(done, as_json, "\n".join(map(_outcome, [*accepted, *retired])))


def _outcome(card: Card) -> str:
    """Say what became of the card. Accepting a proposal can retire the card that it concerns."""
    return f"{'Retired' if card.status == 'retired' else 'Accepted'} [{card.id}]."


def _walk(cuecard: Client, items: list[ReviewItem]) -> None:
    settled: set[str] = set()
    for number, item in enumerate(items, 1):
        if item.kind != "draft" and settled & {item.card.id, item.other and item.other.id}:
            continue
        print(visible(f"\n{number}/{len(items)} {describe(item)}"))
        choices = _CHOICES[item.kind] | {"s": "skip", "q": "quit"}
        question = ", ".join(f"({key}) {meaning}" for key, meaning in choices.items())
        answer = ""
        while answer not in choices:
            answer = typer.prompt(question, default="s").strip().lower()[:1]
        if answer == "q":
            return
        try:
            if card := _apply(cuecard, item, answer):
                settled.add(card.id)
                print(_outcome(card))
        except (ConflictError, InvalidError, NotFoundError) as error:
            print(visible(str(error)), file=sys.stderr)


def _apply(cuecard: Client, item: ReviewItem, answer: str) -> Card | None:
    card = item.other if answer == "o" and item.other else item.card
    if answer in ("r", "o"):
        return cuecard.retire(card.id, revision=card.revision)
    if answer == "s":
        return None
    reworded = (
        typer.prompt("New summary", card.summary, show_default=False) if answer == "e" else None
    )
    return cuecard.accept(card.id, summary=reworded, revision=card.revision)


def describe(item: ReviewItem) -> str:
    card, fix = item.card, item.card.fix
    about: dict[str, object] = {
        "detail": card.detail,
        "you said": card.said,
        **{name.replace("_", " "): card.matches.get(name) for name in MATCH_FIELDS},
        "worked": fix and fix.worked,
        "evidence": fix and fix.evidence,
    }
    if card.proposal:
        shown = {name.replace(" ", "_") for name in about} | {"summary"}
        changes = card.proposal.changes.items()
        about |= {f"new {name}": str(value) for name, value in changes if name not in shown}
    if item.other:
        label = "other" if item.kind == "contradiction" else "now"
        about[label] = f"[{item.other.id}] {item.other.summary}"
        if item.other.detail != card.detail:
            about[f"{label} detail"] = item.other.detail
    lines = [f"[{card.id}] {card.summary}", *fields(about).splitlines()]
    is_in_use = item.kind == "draft" and card.status == "active"
    return "\n  ".join([f"{'in use' if is_in_use else item.kind}: {item.reason}", *lines])
