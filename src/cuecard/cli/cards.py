"""`learn`, `recall`, `list`, `show`, `edit` and `forget`."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import typer

from cuecard.cards.wording import CONTEXT_MARK
from cuecard.cli.common import Json, Limit, client, emit, fields, group, note, table, whole_id
from cuecard.clock import age, system_clock, typed_expiry
from cuecard.context.text import title
from cuecard.errors import InvalidError
from cuecard.schema.cards import Card, CardList, Kind, LearningType, Origin, Status

commands = group()

_ID = "A card's id, or just its start."
CardId = Annotated[str, typer.Argument(metavar="ID", help=_ID, callback=whole_id)]
Detail = Annotated[str | None, typer.Option(help="The longer explanation.")]
Type = Annotated[LearningType | None, typer.Option("--type", help="The default is pattern.")]
Impact = Annotated[float | None, typer.Option(help="From 0 to 1; the default is 0.5.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", help="A label. Repeatable.")]
Scope = Annotated[
    Literal["project", "user"] | None, typer.Option(help="With user, it applies in every project.")
]
OnCommand = Annotated[list[str] | None, typer.Option(help="Deliver it when these words are run.")]
OnFile = Annotated[
    list[str] | None,
    typer.Option(metavar="GLOB", help="Deliver it on such a file; !GLOB excludes."),
]
OnError = Annotated[list[str] | None, typer.Option(help="Deliver it on output like this example.")]
OnEdit = Annotated[
    list[str] | None,
    typer.Option(
        metavar="JSON",
        help="Deliver it on an edit that meets `files` (!GLOB excludes), `adds` and `new_file`.",
    ),
]
Checks = Annotated[
    list[str] | None,
    typer.Option(
        "--check",
        metavar="JSON",
        help="What must still hold in the code: `type`, `target` and `pattern`.",
    ),
]
Expires = Annotated[
    str | None, typer.Option(metavar="WHEN", help="A last day, a local time, or a span such as 2w.")
]
_TITLE_CHARS = 100
_ALWAYS = "Put it in every briefing."
_AS_TYPED = "Mask nothing in it, because it holds no secret."
_EXAMPLES = {
    "--check": '{"type": "grep_present", "target": "src/**", "pattern": "x"}',
    "--on-edit": '{"files": ["*.ts"], "adds": "console[.]log"}',
}


@commands.command()
def learn(
    summary: Annotated[str, typer.Argument(help="The rule or fact, in a sentence.")],
    detail: Detail = None,
    kind: Type = None,
    impact: Impact = None,
    tags: Tags = None,
    scope: Scope = None,
    on_command: OnCommand = None,
    on_file: OnFile = None,
    on_error: OnError = None,
    on_edit: OnEdit = None,
    checks: Checks = None,
    always: Annotated[bool, typer.Option("--always", help=_ALWAYS)] = False,
    guard: Annotated[bool, typer.Option("--guard", help="Stop a matching call once.")] = False,
    as_typed: Annotated[bool, typer.Option("--as-typed", help=_AS_TYPED)] = False,
    said: Annotated[str | None, typer.Option(help="For agents: the user's own sentence.")] = None,
    supersedes: Annotated[
        str | None,
        typer.Option(metavar="ID", help="The card that this replaces.", callback=whole_id),
    ] = None,
    expires: Expires = None,
    as_json: Json = False,
) -> None:
    """Save a rule or a fact for later sessions."""
    learned = client().learn(
        summary, detail=detail, type=kind, impact=impact, tags=tags, scope=scope,
        on_command=on_command, on_file=on_file, on_error=on_error,
        on_edit=_parsed("--on-edit", on_edit), checks=_parsed("--check", checks), always=always,
        guard=guard, as_typed=as_typed or None, said=said, supersedes=supersedes,
        expires_at=typed_expiry(expires),
    )  # fmt: skip
    verb = "Already known as" if learned.status == "merged" else "Saved"
    lines = [
        f"{verb} [{learned.id}]" + (", as a draft for `cuecard review`." if learned.draft else ".")
    ]
    if learned.masked:
        lines.append("What looked like a secret was stored as [masked].")
        undo = f"cuecard edit {learned.id} --as-typed"
        lines += [] if as_typed else [f"If it is none, give the text again with `{undo}`."]
    similar = [card for card in learned.similar if card not in learned.contradicts]
    lines += [f"Similar: [{card.id}] {card.summary}" for card in similar]
    if similar:
        lines.append("If it replaces one, repeat the command with --supersedes ID.")
    lines += [f"Contradicts: [{card.id}] {card.summary}" for card in learned.contradicts]
    lines += [learned.note] if learned.note else []
    emit(learned, as_json, "\n".join(lines))


@commands.command()
def recall(
    query: Annotated[str, typer.Argument(help="A question or a few words.")],
    limit: Limit = 10,
    as_json: Json = False,
) -> None:
    """Search the cards, best first."""
    found = client().recall(query, limit=limit)
    rows = [
        (
            c.id,
            "outdated?" if c.outdated else "sure" if c.confident else "maybe",
            _age(c),
            _title(c),
        )
        for c in found.cards
    ]
    text = table(("id", "fit", "changed", "summary"), rows, "No card fits.")
    emit(
        found, as_json, text + (f"\n{found.omitted} more; raise --limit." if found.omitted else "")
    )
    note("" if as_json else found.degraded)


@commands.command("list")
def list_cards(
    kind: Annotated[Kind | None, typer.Option(help="Only this kind.")] = None,
    status: Annotated[Literal[Status, "all"], typer.Option(help="Only this status.")] = "active",
    role: Annotated[str | None, typer.Option(help="A role's cards instead.")] = None,
    origin: Annotated[Origin | None, typer.Option(help="Only cards that came from there.")] = None,
    tags: Annotated[
        list[str] | None, typer.Option("--tag", help="Only cards with this tag.")
    ] = None,
    rules: Annotated[bool, typer.Option("--rules", help="Only your rules.")] = False,
    limit: Limit = 50,
    offset: Annotated[int, typer.Option(min=0, help="Skip this many.")] = 0,
    as_json: Json = False,
) -> None:
    """List this project's cards and your own, newest first."""
    found = client().list(
        kind=kind,
        status=status,
        role=role,
        origin=origin,
        tags=tags or (),
        rules=rules,
        limit=limit,
        offset=offset,
    )
    rows = [(c.id, _standing(c), c.status, _age(c), _title(c)) for c in found.cards]
    empty = 'No cards here. Save one with `cuecard learn "..."`.'
    if kind or role or origin or tags or rules or offset or status not in ("active", "all"):
        empty = "No card fits these options."
    text = table(("id", "is", "status", "changed", "summary"), rows, empty)
    more = found.total - offset - len(found.cards)
    emit(found, as_json, text + (f"\n{more} more; raise --limit." if more > 0 else ""))


@commands.command()
def show(
    card_id: CardId,
    history: Annotated[bool, typer.Option("--history", help="Show every revision.")] = False,
    as_json: Json = False,
) -> None:
    """Show a card."""
    if history:
        found = client().history(card_id)
        emit(found, as_json, "\n\n".join(map(describe, found.revisions)))
    else:
        card = client().show(card_id)
        derived = client().derived_matches(card.id)
        shown = card.model_dump(mode="json") | derived.model_dump()
        emit(shown, as_json, describe(card, derived.derived_matches))


@commands.command()
def edit(
    card_id: CardId,
    summary: Annotated[str | None, typer.Option(help="The fact, in a sentence.")] = None,
    detail: Detail = None,
    kind: Type = None,
    impact: Impact = None,
    tags: Tags = None,
    scope: Scope = None,
    status: Annotated[
        Literal["draft", "active", "retired"] | None, typer.Option(help="Active accepts a draft.")
    ] = None,
    on_command: OnCommand = None,
    on_file: OnFile = None,
    on_error: OnError = None,
    on_edit: OnEdit = None,
    checks: Checks = None,
    always: Annotated[bool | None, typer.Option(help=_ALWAYS)] = None,
    guard: Annotated[bool | None, typer.Option(help="Stop a matching call once.")] = None,
    as_typed: Annotated[bool | None, typer.Option(help=_AS_TYPED)] = None,
    expires: Expires = None,
    feedback: Annotated[
        Literal["helpful", "unhelpful"] | None, typer.Option(help="Moves it up or down.")
    ] = None,
    revision: Annotated[int | None, typer.Option(help="Refuse if it has changed since.")] = None,
    as_json: Json = False,
) -> None:
    """Change a card. A repeatable option replaces the whole list, and "" empties it."""
    card = client().edit(
        card_id, summary=summary, detail=detail, type=kind, impact=impact, tags=_filled(tags),
        scope=scope, status=status, on_command=_filled(on_command), on_file=_filled(on_file),
        on_error=_filled(on_error), on_edit=_parsed("--on-edit", _filled(on_edit)),
        checks=_parsed("--check", _filled(checks)), always=always, guard=guard, as_typed=as_typed,
        expires_at=typed_expiry(expires), feedback=feedback, revision=revision,
    )  # fmt: skip
    emit(card, as_json, describe(card))


@commands.command()
def forget(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help=_ID, callback=whole_id)],
    purge: Annotated[bool, typer.Option("--purge", help="Erase it, also from backups.")] = False,
    as_json: Json = False,
) -> None:
    """Retire cards, so that they are no longer delivered."""
    cuecard, unique = client(), list(dict.fromkeys(ids))
    # A mistyped id stops the command before it has changed anything.
    for card_id in unique if len(unique) > 1 else ():
        cuecard.show(card_id)
    cards = []
    for card_id in unique:
        cards.append(card := cuecard.forget(card_id, purge=purge))
        undo = f"Retired [{card.id}]. `cuecard edit {card.id} --status active` brings it back."
        done = f"Erased [{card.id}]." if purge else describe(card) if card.proposal else undo
        emit(card, False, "" if as_json else done)
    emit(CardList(cards=cards, total=len(cards)) if len(ids) > 1 else cards[0], as_json, "")


def describe(card: Card, derived: Sequence[str] = ()) -> str:
    about: dict[str, object] = {
        "kind": f"{card.kind} ({card.type})" if card.type else card.kind,
        "status": card.status + (f" by [{card.superseded_by}]" if card.superseded_by else ""),
        "waits to change": card.proposal and f"[{card.proposal.card}]; see `cuecard review`",
        "scope": f"role {card.role}" if card.role else card.scope,
        "origin": f"{card.origin} ({card.author})" if card.author else card.origin,
        "rule": card.is_rule and "yes; it is delivered as your instruction",
        "said" if card.origin == "teammate" else "you said": card.said,
        "always": card.always and "yes",
        "as typed": card.as_typed and "yes; nothing in it is masked",
        "impact": str(card.impact),
        "focus": card.focus,
        "keywords": card.keywords,
        "tags": card.tags,
        **{name.replace("_", " "): values for name, values in card.matches.items()},
        "derived matches": "; ".join(derived),
        "checks": [f"{c.type} {c.target} {c.pattern}".strip() for c in card.checks],
        "guard": card.guard and "yes",
        "plan": card.plan and card.plan.status,
        "steps": card.plan and [f"{s.id} {s.title} ({s.status})" for s in card.plan.steps],
        "expires": card.expires_at and f"{card.expires_at.astimezone():%Y-%m-%d %H:%M %Z}",
        "revision": f"{card.revision}, {_age(card)}",
    }
    return "\n".join(filter(None, [f"[{card.id}] {card.summary}", card.detail, fields(about)]))


def _standing(card: Card) -> str:
    """Return the one word that best tells how agents get the card."""
    if card.kind != "learning":
        return card.kind
    if card.guard or card.fix:
        return "guard" if card.guard else "fix"
    return "rule" if card.speaks_for_user else "imported" if card.origin == "import" else "note"


def _title(card: Card) -> str:
    *headings, text = title(card).split(CONTEXT_MARK)
    if card.detail and len(text.split()) <= 2:
        # A bare heading, such as "Development", says little without what is below it.
        text = " ".join(f"{text}: {card.detail[:200]}".split())
    if len(headings) > 1 and len(card.summary) > _TITLE_CHARS:
        headings = ["…", headings[-1]]
    text = CONTEXT_MARK.join([*headings, text])
    return text if len(text) <= _TITLE_CHARS else text[: _TITLE_CHARS - 1] + "…"


def _age(card: Card) -> str:
    return age(card.updated_at, system_clock())


def _filled(values: list[str] | None) -> list[str] | None:
    return [value for value in values if value] if values else None


def _parsed(option: str, values: list[str] | None) -> list[Any] | None:
    try:
        parsed = [json.loads(value) for value in values or ()]
    except ValueError as error:
        example = _EXAMPLES[option]
        raise InvalidError(f"{option} is not JSON ({error}). Write it like {example}.") from None
    entries = [entry for each in parsed for entry in (each if isinstance(each, list) else [each])]
    return None if values is None else entries
