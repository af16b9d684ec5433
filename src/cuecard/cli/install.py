"""`init`, `uninstall`, `doctor` and `plugin`. They work even when no manager can start."""

import os
import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cuecard.cli import reaction_setup as setup
from cuecard.cli.common import Json, Yes, client, confirm, emit, group, note, table
from cuecard.cli.exchange import import_hints
from cuecard.cli.history import offer_scan
from cuecard.context.text import visible
from cuecard.edge.deploy import deploy
from cuecard.edge.home import Home
from cuecard.errors import CuecardError, RefusedError
from cuecard.hosts import HOSTS, agent_shell
from cuecard.schema.install import Installation
from cuecard.schema.manager import Diagnosis, Finding

commands = group()


class Scope(StrEnum):
    user = "user"
    project = "project"


class Compat(StrEnum):
    trw = "trw"
    reason8 = "reason8"
    none = "none"


@commands.command()
def init(
    key: setup.Key = None,
    host: Annotated[
        list[str] | None,
        typer.Option(help=f"{', '.join(HOSTS)}. Default: all that are installed."),
    ] = None,
    scope: Annotated[Scope, typer.Option(help="All your projects, or this one.")] = Scope.user,
    provider: setup.Provider = None,
    model: setup.Model = None,
    base_url: setup.BaseUrl = None,
    trigger: setup.Triggers = None,
    cap: setup.Cap = None,
    approve: Annotated[
        bool | None,
        typer.Option(
            "--approve/--no-approve", help="Let agents call Cuecard's tools without a question."
        ),
    ] = None,
    compat: Annotated[
        list[Compat] | None,
        typer.Option(help="Offer this system's tool names too. Later runs keep it, until `none`."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the changes.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Give the hosts Cuecard's hooks and MCP server, and set up audience reactions."""
    from cuecard.install.init import fetch_model, install, offers_approval, privacy_notice
    from cuecard.install.places import choose_places
    from cuecard.sharing.offer import holds_cards, usual_folder

    home = Home()
    places = choose_places(host or [], _project() if scope == "project" else None, os.environ)
    choices = setup.Choices(key, provider and provider.value, model, base_url, trigger, cap)
    say = note if as_json else lambda text: print(visible(text), end="\n\n", flush=True)
    setup.set_up_reactions(choices, host or [], say, dry_run=dry_run, yes=yes)
    if approve is None and yes:
        approve = True
    if places and not as_json:
        print(privacy_notice(home), end="\n\n", flush=True)
    if approve is None and not dry_run and sys.stdin.isatty() and offers_approval(home, places):
        question = "Let agents call Cuecard's tools without asking you each time?"
        approve = typer.confirm(question, default=True, err=True)
    if not dry_run:
        deploy(home)
    systems = [name.value for name in dict.fromkeys(compat) if name != "none"] if compat else None
    result = install(home, places, approve=approve, compat=systems, dry_run=dry_run)
    if approve is None and not dry_run and offers_approval(home, places):
        result.notes.append("Hosts may ask before each tool call. `init --approve` spares that.")
    if not dry_run:
        result.notes += fetch_model(home, progress=sys.stderr.isatty())
    result.notes += import_hints(Path(client().cwd))
    if holds_cards(usual_folder(str(_project()))):
        result.notes.append(
            "This repository has shared cards. `cuecard share` takes them; they may already"
            " hold what an import would bring."
        )
    emit(result, as_json, _describe(result))
    _fail_on(result.errors)
    if sys.stdin.isatty() and not (yes or dry_run or as_json):
        offer_scan()


@commands.command()
def uninstall(
    purge: Annotated[
        bool, typer.Option("--purge", help="Also delete all cards, settings and backups.")
    ] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Take Cuecard out of every host's settings. Your cards stay unless you purge them."""
    from cuecard.install.places import installed_places
    from cuecard.install.uninstall import purge_home, remove_entries
    from cuecard.reactions.gateway import Keys

    home = Home()
    if purge:
        if not yes and not sys.stdin.isatty():
            raise RefusedError("--purge deletes every card for good. Add --yes to confirm that.")
        confirm(f"Delete all cards, settings and backups in {home.root} for good?", yes)
    result = remove_entries(home, installed_places(home, _project(), os.environ))
    client().manager_stop()
    lines = [f"Removed Cuecard from {_short(path)}" for path in result.files]
    lines = lines or ["No host's settings needed a change."]
    # The receipt is needed for another try at the files that failed.
    if purge and not result.errors:
        Keys(home).forget()
        if others := purge_home(home):
            note(f"Left in {home.root}, because Cuecard did not write it: {', '.join(others)}")
        result.purged = True
        lines.append("Deleted all stored data.")
    elif os.path.exists(home.store):
        lines.append(f"Your cards stay in {_short(home.root)}. --purge deletes them.")
    emit(result, as_json, "\n".join(lines))
    _fail_on(result.errors)


@commands.command()
def doctor(as_json: Json = False) -> None:
    """Check the manager, and whether each host's hooks are installed, trusted and firing."""
    from cuecard.install.doctor import examine

    try:
        diagnosis = client().diagnose()
    except CuecardError as error:
        diagnosis = Diagnosis(checks=[Finding(name="manager", ok=False, detail=str(error))])
    report = examine(Home(), _project(), diagnosis)
    rows = [
        ("ok" if c.ok else "note" if c.advisory else "FAIL", c.name, c.detail)
        for c in report.checks
    ]
    emit(report, as_json, table(["state", "check", "detail"], rows, ""))
    # A fault of the manager's is also why the hooks fail, so it is the one to name.
    failed = [c for c in (*diagnosis.checks, *report.checks) if not c.ok and not c.advisory]
    _fail_on([f"{check.name}: {check.detail}" for check in failed[:1]])


@commands.command()
def plugin(folder: Path, as_json: Json = False) -> None:
    """Write the hooks, server and skill as plugins for Claude Code, Codex, Gemini and Molecule."""
    from cuecard.install.plugins import write_plugins

    home = Home()
    deploy(home)
    result = write_plugins(home, Path(os.path.abspath(folder)))
    lines = []
    for made in result.plugins:
        lines += [f"{made.name}: {made.path}", *(f"  {shlex.join(c)}" for c in made.install)]
    emit(result, as_json, "\n".join(lines))


def warn_of_dead_hooks() -> None:
    """Tell the user, and not an agent that would use the warning up, if hooks have stopped."""
    home = Home()
    if os.path.exists(home.receipt) and not agent_shell(os.environ):
        from cuecard.install.dead_hooks import newly_dead_hooks

        note("\n".join(newly_dead_hooks(home)))


def _project() -> Path:
    from cuecard.install.places import project_root

    return project_root(Path(client().cwd), os.environ)


def _describe(result: Installation) -> str:
    lines = []
    for host in result.hosts:
        lines.append(f"{host.title} ({host.mode})")
        done = "would write" if result.dry_run else "wrote"
        for path in host.files:
            lines.append(f"  {done if path in host.changed else 'unchanged'} {_short(path)}")
        if host.commands:
            state = done if set(host.command_files) & set(host.changed) else "unchanged"
            folder = _short(os.path.commonpath(host.command_files))
            lines.append(f"  {state} {folder}: {', '.join(host.commands)}")
        lines += [*(f"  Next: {step}" for step in host.steps), ""]
    if not result.hosts and not result.errors:
        lines += [
            "No host was found. Install Claude Code, Codex or Gemini CLI and run `cuecard init`",
            f"again, or name one with --host: {', '.join(HOSTS)}.",
        ]
    lines += result.notes
    if result.hosts and not result.dry_run:
        lines.append("`cuecard doctor` checks the set-up, and `cuecard uninstall` undoes it.")
    return "\n".join(lines).rstrip()


def _short(path: str) -> str:
    inside = Path(path).is_relative_to(Path.home())
    return str("~" / Path(path).relative_to(Path.home())) if inside else path


def _fail_on(errors: list[str]) -> None:
    if errors:
        raise CuecardError(" ".join(errors))
