"""`ask`, `reactions` and `audience ...`"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from cuecard.cli.common import Json, Limit, Yes, client, confirm, emit, fields, group, table
from cuecard.clock import age, system_clock
from cuecard.errors import InvalidError, invalid
from cuecard.hosts import agent_shell
from cuecard.schema.reactions import PANEL_SIZE, Audience, Persona, Reaction
from cuecard.textfile import decode, read_text

commands = group()
audience = group("Shape the simulated readers that `ask` and the triggers use.")
commands.add_typer(audience, name="audience")

Name = Annotated[str, typer.Argument(help="Such as users, contributors, or one of your own.")]
_VERDICTS = {"artifact": "the first version wins", "versus": "--versus wins", "tie": "a tie"}


@commands.command()
def ask(
    text: Annotated[str | None, typer.Argument(help="The text, or - for standard input.")] = None,
    file: Annotated[Path | None, typer.Option(help="Read the text from this file.")] = None,
    readers: Annotated[
        str, typer.Option("--audience", help="A name or a description. Default: users.")
    ] = "",
    goal: Annotated[str, typer.Option(help="What the text should achieve.")] = "",
    versus: Annotated[str | None, typer.Option(help="Another version to compare.")] = None,
    as_json: Json = False,
) -> None:
    """Get a simulated audience's reaction to a text."""
    if (text is None) == (file is None):
        raise typer.BadParameter("Give either TEXT or --file.")
    if "-" in (text, str(file)):
        text = decode(sys.stdin.buffer.read(), "The input")
    elif file:
        text = read_text(file)
    if not text or text.isspace():
        raise InvalidError("The text is empty. Give the words that people will read.")
    reaction = client().ask(text, audience=readers, goal=goal, versus=versus)
    emit(reaction, as_json, _describe(reaction))


@commands.command()
def reactions(limit: Limit = 20, as_json: Json = False) -> None:
    """List this project's past reactions, newest first."""
    found, now = client().reactions(limit=limit), system_clock()
    rows = [
        (
            age(past.at, now),
            past.trigger or "ask",
            past.status,
            past.reaction and past.reaction.leaning,
            past.excerpt[:40],
            past.reaction.why if past.reaction else past.error,
        )
        for past in found.reactions
    ]
    header = ("when", "from", "status", "leaning", "text", "why")
    emit(found, as_json, table(header, rows, 'No reactions yet. Try `cuecard ask "TEXT"`.'))


@audience.command("list")
def list_audiences(as_json: Json = False) -> None:
    """List this project's audiences."""
    found = client().audience_list()
    rows = [(a.name[:40], len(a.personas), _state(a), a.description) for a in found.audiences]
    emit(found, as_json, table(("name", "personas", "state", "description"), rows, ""))


@audience.command()
def show(name: Name = "users", as_json: Json = False) -> None:
    """Show an audience's personas and their sources."""
    _show(client().audience_show(name), as_json)


@audience.command()
def edit(
    name: Name,
    description: Annotated[str | None, typer.Option(help="Who they are.")] = None,
    file: Annotated[
        list[str] | None,
        typer.Option(help="Evidence to send with the README. Replaces the list; '' clears it."),
    ] = None,
    persona: Annotated[
        list[str] | None,
        typer.Option(help="'NAME: DESCRIPTION'. Replaces the persona of that name, or the last."),
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Let the model build them.")] = False,
    as_json: Json = False,
) -> None:
    """Create or change an audience."""
    own = [_persona(text) for text in persona or ()]
    files = None if file is None else [path for path in file if path]
    changed = client().audience_edit(
        name, description=description, files=files, personas=[] if reset else None
    )
    if own:
        kept = [] if reset else changed.personas
        names = {given.name.casefold() for given in own}
        kept = [other for other in kept if other.name.casefold() not in names]
        changed = client().audience_edit(name, personas=own + kept[: max(PANEL_SIZE - len(own), 0)])
    _show(changed, as_json)


@audience.command()
def build(name: Name = "users", as_json: Json = False) -> None:
    """Build an audience's personas anew from the project's evidence."""
    _show(client().audience_build(name), as_json)


@audience.command()
def remove(name: Name, as_json: Json = False) -> None:
    """Remove an audience. A built-in one goes back to its defaults."""
    emit(client().audience_remove(name), as_json, f"Removed {name}.")


@audience.command("eval")
def evaluate(
    file: Annotated[Path, typer.Argument(help="JSON Lines: a, b, winner, audience, question.")],
    limit: Annotated[int | None, typer.Option(min=1, help="Only the first pairs.")] = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Score your model on pairs that people labelled, beside two baselines."""
    confirm("Each pair costs twelve calls to your model. Go on?", yes)
    result = client().audience_eval(file, limit=limit, progress=_show_progress)
    scores = {
        "panel of personas": result.panel,
        "no persona": result.no_persona,
        "longer text": result.longer_text,
    }
    rows = [
        (judge, f"{s.accuracy:.1%}", f"{s.low:.1%} to {s.high:.1%}", s.ties)
        for judge, s in scores.items()
    ]
    lines = [
        f"{result.model} judged {result.pairs - result.failed} of {result.pairs} pairs"
        f" for {result.tokens} tokens. Chance is 50%, and a tie counts as half.",
        table(("judge", "accuracy", "95% interval", "ties"), rows, ""),
    ]
    emit(result, as_json, "\n".join(lines))


@audience.command("forget-keys")
def forget_keys(as_json: Json = False) -> None:
    """Delete the model keys that `init` stored."""
    emit(client().forget_keys(), as_json, "Cuecard holds no model key now.")


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"\r{done} of {total} pairs", end="\n" * (done == total), file=sys.stderr)


def _persona(text: str) -> Persona:
    name, colon, description = text.partition(":")
    if not colon:
        raise typer.BadParameter("Write it as 'NAME: DESCRIPTION'.", param_hint="--persona")
    try:
        return Persona(name=name, description=description)
    except ValidationError as error:
        raise invalid(error.errors()) from None


def _describe(reaction: Reaction) -> str:
    if reaction.leaning is None:
        # The instructions are for an agent, which can do the reading itself.
        is_agent = agent_shell(os.environ) is not None
        return f"{reaction.why}\n\n{reaction.instructions}" if is_agent else reaction.why
    verdict = _VERDICTS[reaction.winner] if reaction.winner else reaction.leaning
    lines = [f"Simulated reaction: {verdict}", reaction.why, ""]
    for reader in reaction.readers:
        quote = f' on "{" ".join(reader.quote.split())}"' if reader.quote else ""
        lines += [f"{reader.name}: {reader.leaning}{quote}", f"  {reader.reason}"]
    pool = "warm" if reaction.warm else "cold"
    summary = f"{reaction.dissent} of {len(reaction.readers)} lean otherwise."
    lines += ["", f"{summary} {reaction.model}, {pool} pool, {reaction.tokens} tokens."]
    return "\n".join(lines + reaction.notes)


def _state(shown: Audience) -> str:
    if shown.edited:
        return "edited"
    return f"built {age(shown.built_at, system_clock())}" if shown.built_at else "not built"


def _show(shown: Audience, as_json: bool) -> None:
    about = shown.model_dump(include={"name", "description", "files", "model"})
    lines = [fields(about | {"state": _state(shown)})]
    for persona in shown.personas:
        sources = ", ".join(persona.sources) or "none, so not grounded in this project"
        lines += ["", persona.name, f"  {persona.description}", f"  Sources: {sources}"]
    emit(shown, as_json, "\n".join(lines))
