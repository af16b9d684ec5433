"""`ui`."""

import os
import subprocess
import sys
from typing import Annotated

import typer

from cuecard.cli.common import Json, client, emit, group, note

commands = group()


@commands.command()
def ui(
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print the link.")] = False,
    as_json: Json = False,
) -> None:
    """Open the console in a browser."""
    link = client().ui()
    emit(link, as_json, link.url)
    opens = not no_open and _has_a_browser()
    if opens:
        _open(link.url)
    if not as_json:
        start = "Opening your browser." if opens else "Open it in a browser on this machine."
        note(f"{start} The link works once, for a few minutes.")


def _has_a_browser() -> bool:
    """With no display, a text browser would use the link up where nobody sees it."""
    signs = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, signs))


def _open(url: str) -> None:
    # In its own process, since browsers print to stdout and some launchers wait.
    subprocess.Popen(
        [sys.executable, "-I", "-m", "webbrowser", "-t", url],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
