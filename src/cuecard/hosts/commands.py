"""The commands that hosts run. They never change, because Codex's trust is a hash of them."""

import os
import shlex

from cuecard.edge.home import Home

SERVER = "cuecard"
"""The name under which hosts know our MCP server."""

HOOK_TIMEOUT_S = 10
"""The time limit in hosts' settings. It is a last resort: the stub's own deadlines are shorter."""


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
    """Return True if `command` runs our hook stub, even that of a home that has since moved."""
    return isinstance(command, str) and os.path.basename(Home().hook_script) in command


def is_our_server(entry: object) -> bool:
    return os.path.basename(Home().relay_script) in str(entry)
