"""The commands that hosts run. One that works is never changed: Codex's trust is a hash of it."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from cuecard.edge.home import Home
from cuecard.edge.relay_options import relay_options

HookShell = Literal["sh", "powershell", "cmd"]
"""The shell that a hook's command is written for. PowerShell runs that of `cmd` too."""

ON_WINDOWS = sys.platform == "win32"

SERVER = "cuecard"
"""The name under which hosts know our MCP server."""

HOOK_TIMEOUT_S = 10
"""The time limit in hosts' settings. It is a last resort: the stub's own deadlines are shorter."""

_SH = ["/bin/sh", "-c"]


class Choices(NamedTuple):
    """What `init` was asked for. The defaults keep what is installed."""

    approve: bool | None = None
    compat: Sequence[str] | None = None
    """The other systems whose tool names the server offers too."""
    renew: bool = False
    """Whether entries of an earlier version are rewritten even though they still work."""


def hook_words(home: Home, host: str, event: str = "") -> list[str]:
    return [home.python, "-I", "-S", home.hook_script, host, *([event] if event else [])]


def hook_command(home: Home, host: str, event: str = "", shell: HookShell = "sh") -> str:
    """Return the command that runs the stub, and that ends with 0 whatever becomes of it.

    Python exits 2 when its script is gone, and every host takes that for "block the prompt".
    """
    words = hook_words(home, host, event)
    if shell == "powershell":
        return f"& {' '.join(map(_for_powershell, words))} 2>$null; exit 0"
    if shell == "cmd":
        batch = f'"{home.hook_batch_file}"'
        return f"cmd /d /c if exist {batch} call {batch} {' '.join(words[4:])}"
    # Unlike `|| true`, this ending also works where Windows PowerShell reads a shared file.
    return f"{_for_sh(words)} 2>/dev/null; exit 0"


def is_same_hook(installed: object, wanted: object) -> bool:
    """Return True if two commands differ at most in their ending and in spelling out `~`."""

    def plain(command: object) -> object:
        start, _, ending = str(command).rpartition(" 2>/dev/null")
        try:
            return _from_sh(start) if ending in (" || true", "; exit 0") else command
        except ValueError:
            return command

    return plain(installed) == plain(wanted)


def git_bash() -> str | None:
    """Return the Bash of Git for Windows, if it is installed where Claude Code looks for it."""
    git = shutil.which("git")
    beside_git = Path(git).parent.parent / "bin" / "bash.exe" if git else ""
    places = (os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", ""), beside_git)
    return next((str(place) for place in places if os.path.isfile(place)), None)


def server_words(home: Home) -> list[str]:
    """Return the words that start the relay. Only a shell expands `~`, so it may come first."""
    words = [home.python, "-I", "-S", home.relay_script]
    if with_tilde(home.relay_script) == home.relay_script:
        return words
    return [*_SH, f'exec {_for_sh(words)} "$@"', os.path.basename(home.relay_script)]


def spelled_out(words: Sequence[str]) -> list[str]:
    """Return the words of `server_words`, with any that follow, without the shell."""
    is_through_shell = list(words[:2]) == _SH
    return [*_from_sh(words[2])[1:-1], *words[4:]] if is_through_shell else list(words)


def server_command(home: Home, *options: str) -> dict[str, object]:
    program, *arguments = server_words(home)
    return {"command": program, "args": [*arguments, *options]}


def with_tilde(path: str) -> str:
    """Return a path from `~` if it is below that, so that two machines can share their settings."""
    user = os.path.expanduser("~").rstrip("/")
    is_below = not ON_WINDOWS and user and path.startswith(f"{user}/")
    return f"~{path.removeprefix(user)}" if is_below else path


def _for_sh(words: Sequence[str]) -> str:
    def quoted(word: str) -> str:
        short = with_tilde(word)
        return f"~/{shlex.quote(short[2:])}" if short != word else shlex.quote(word)

    return " ".join(quoted(word.replace(os.sep, "/")) for word in words)


def _from_sh(text: str) -> list[str]:
    return [os.path.expanduser(word) for word in shlex.split(text)]


def _for_powershell(word: str) -> str:
    # It takes typographic quotes for plain ones.
    doubled = "".join(char * 2 if char in "'‘’‚‛" else char for char in word)
    return word if word.lstrip("-").isalpha() else f"'{doubled}'"


def with_options(words: Sequence[str], installed: object, choices: Choices) -> list[str]:
    """Return the server's words, then each installed option that is not chosen anew."""
    present = [str(word) for word in installed] if isinstance(installed, list) else []
    start = max((n + 1 for n, w in enumerate(present) if is_our_server(w)), default=len(present))
    options = relay_options(present[start:]) or []
    kept = [(name, value) for name, value in options if name not in words]
    if choices.compat is not None:
        kept = [option for option in kept if option[0] != "--compat"]
        kept += [("--compat", name) for name in choices.compat]
    return [*words, *(word for option in kept for word in option)]


def is_our_hook(command: object) -> bool:
    """Return True if `command` runs our hook stub, even that of a home that has since moved."""
    names = map(os.path.basename, (Home().hook_script, Home().hook_batch_file))
    return isinstance(command, str) and any(name in command for name in names)


def is_our_server(entry: object) -> bool:
    return os.path.basename(Home().relay_script) in str(entry)
