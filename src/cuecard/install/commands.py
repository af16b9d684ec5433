"""The commands that hosts run. They never change, because Codex's trust is a hash of them."""

import os
import shlex

from cuecard.edge.home import Home


def hook_words(home: Home, host: str, event: str = "") -> list[str]:
    return [home.python, "-I", "-S", home.hook_script, host, *([event] if event else [])]


def hook_command(home: Home, host: str, event: str = "") -> str:
    # Python exits 2 when its script is gone, and every host takes that for "block the prompt".
    return f"{shlex.join(hook_words(home, host, event))} 2>/dev/null || true"


def server_words(home: Home) -> list[str]:
    return [home.python, "-I", "-S", home.relay_script]


def server_command(home: Home) -> dict[str, object]:
    program, *arguments = server_words(home)
    return {"command": program, "args": arguments}


def is_our_hook(command: object) -> bool:
    """Also true for the hook of a home that has since moved."""
    return isinstance(command, str) and os.path.basename(Home().hook_script) in command


def is_our_server(entry: object) -> bool:
    return os.path.basename(Home().relay_script) in str(entry)
