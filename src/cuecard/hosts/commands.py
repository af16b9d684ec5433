"""The commands that hosts run. They never change, because Codex's trust is a hash of them."""

import os
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from cuecard.edge.home import Home
from cuecard.edge.relay_options import relay_options

SERVER = "cuecard"
"""The name under which hosts know our MCP server."""

HOOK_TIMEOUT_S = 10
"""The time limit in hosts' settings. It is a last resort: the stub's own deadlines are shorter."""


class Choices(NamedTuple):
    """What `init` was asked for. The defaults keep what is installed."""

    approve: bool | None = None
    compat: Sequence[str] | None = None
    """The other systems whose tool names the server offers too."""
    renew: bool = False
    """Whether entries of an earlier version are rewritten even though they still work."""


def hook_words(home: Home, host: str, event: str = "") -> list[str]:
    return [home.python, "-I", "-S", home.hook_script, host, *([event] if event else [])]


def hook_command(home: Home, host: str, event: str = "") -> str:
    # Python exits 2 when its script is gone, and every host takes that for "block the prompt".
    return f"{shlex.join(hook_words(home, host, event))} 2>/dev/null || true"


def server_words(home: Home) -> list[str]:
    return [home.python, "-I", "-S", home.relay_script]


def server_command(home: Home, *options: str) -> dict[str, object]:
    program, *arguments = server_words(home)
    return {"command": program, "args": [*arguments, *options]}


def with_options(words: Sequence[str], installed: object, choices: Choices) -> list[str]:
    """Return the server's words, then each installed option that is not chosen anew."""
    present = [str(word) for word in installed] if isinstance(installed, list) else []
    start = next((n + 1 for n, word in enumerate(present) if is_our_server(word)), len(present))
    options = relay_options(present[start:]) or []
    kept = [(name, value) for name, value in options if name not in words]
    if choices.compat is not None:
        kept = [option for option in kept if option[0] != "--compat"]
        kept += [("--compat", name) for name in choices.compat]
    return [*words, *(word for option in kept for word in option)]


def is_our_hook(command: object) -> bool:
    """Return True if `command` runs our hook stub, even that of a home that has since moved."""
    return isinstance(command, str) and os.path.basename(Home().hook_script) in command


def is_our_server(entry: object) -> bool:
    return os.path.basename(Home().relay_script) in str(entry)
