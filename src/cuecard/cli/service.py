"""`ui`, `manager ...`, `config ...`, `backup`, `restore` and `mcp`."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from cuecard.cli.common import Json, Yes, client, confirm, emit, fields, group, note
from cuecard.cli.reaction_setup import disclosure_after, record_account
from cuecard.schema.manager import ManagerStatus, Setting

ui_commands = group()
commands = group()
manager = group(
    "Start, stop and inspect the resident process. It starts by itself when it is needed."
)
config = group("Read and change settings.")
commands.add_typer(manager, name="manager")
commands.add_typer(config, name="config")

Key = Annotated[str, typer.Argument(help="A setting's name; `config list` shows them all.")]


@ui_commands.command()
def ui(
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print the link.")] = False,
    as_json: Json = False,
) -> None:
    """Open the console in a browser."""
    link = client().ui()
    emit(link, as_json, link.url)
    opens = not no_open and _has_a_browser()
    if opens:
        _open_browser(link.url)
    if not as_json:
        start = "Opening your browser." if opens else "Open it in a browser on this machine."
        note(f"{start} The link works once, for a few minutes.")


@manager.command()
def start(as_json: Json = False) -> None:
    """Start the manager, unless it runs."""
    _show(client().manager_start(), as_json)


@manager.command()
def stop(as_json: Json = False) -> None:
    """Stop the manager."""
    _show(client().manager_stop(), as_json)


@manager.command()
def status(as_json: Json = False) -> None:
    """Show the manager's state. This starts nothing."""
    _show(client().manager_status(), as_json)


@config.command()
def get(key: Key, as_json: Json = False) -> None:
    """Show the value that applies in this project."""
    setting = client().config_get(key)
    emit(setting, as_json, _value(setting))


@config.command("set")
def set_value(
    key: Key,
    value: Annotated[str, typer.Argument(help="Its new value. Commas separate a list.")],
    project: Annotated[bool, typer.Option("--project", help="Only in this project.")] = False,
    as_json: Json = False,
) -> None:
    """Change a setting."""
    setting = client().config_set(key, value, project=project)
    emit(setting, as_json, f"{setting.key} = {_value(setting)}")
    if not project and (own := client().config_get(key)).value != setting.value:
        note(f"This project keeps its own value, {_value(own)}. Add --project to change that.")
    record_account(key, project=project)
    note(disclosure_after(key))


@config.command()
def unset(
    key: Key,
    project: Annotated[
        bool, typer.Option("--project", help="Remove this project's own value instead.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Remove a value, so that the default applies again."""
    setting = client().config_unset(key, project=project)
    emit(setting, as_json, f"{setting.key} = {_value(setting)}")
    if not project and (own := client().config_get(key)).value != setting.value:
        note(f"This project keeps its own value, {_value(own)}. Add --project to remove that.")
    note(disclosure_after(key))


@config.command("list")
def list_settings(as_json: Json = False) -> None:
    """Show every setting that applies in this project."""
    found = client().config_list()
    lines = [f"{s.key} = {_value(s)}{'  # only here' * s.overridden}" for s in found.settings]
    emit(found, as_json, "\n".join(lines))


@commands.command()
def backup(
    path: Annotated[Path | None, typer.Argument(help="Default: the home's backups folder.")] = None,
    as_json: Json = False,
) -> None:
    """Copy the store: all cards, runs and roles."""
    made = client().backup(path)
    emit(made, as_json, f"Saved {made.cards} cards in {made.path}.")


@commands.command()
def restore(
    path: Annotated[Path, typer.Argument(help="The backup's file.")],
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Replace the store with a backup. The present store is kept among the backups."""
    confirm(f"Replace all cards, runs and roles with those in {path}?", yes)
    restored = client().restore(path)
    emit(restored, as_json, f"Restored {restored.cards} cards from {restored.path}.")


@commands.command()
def mcp(
    compat: Annotated[
        list[str] | None, typer.Option(help="trw or reason8: also offer tools under its names.")
    ] = None,
) -> None:
    """Serve MCP on stdio. Hosts run this."""
    from cuecard.edge import relay

    relay.main(None, [f"--compat={name}" for name in compat or ()])


def _value(setting: Setting) -> str:
    value = setting.value
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")


def _show(state: ManagerStatus, as_json: bool) -> None:
    embeddings = state.embeddings
    about = state.model_dump(include={"pid", "version", "socket", "url", "home"})
    if state.responding:
        about["embeddings"] = embeddings.problem or f"ready, {embeddings.pending} cards to index"
    head = "The manager is running" + ("." if state.responding else " but does not answer.")
    emit(state, as_json, f"{head}\n{fields(about)}" if state.running else "The manager is stopped.")


def _has_a_browser() -> bool:
    """Return True if there is a display. A text browser would use the link up unseen."""
    signs = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, signs))


def _open_browser(url: str) -> None:
    # In its own process, since browsers print to stdout and some launchers wait.
    subprocess.Popen(
        [sys.executable, "-I", "-m", "webbrowser", "-t", url],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
