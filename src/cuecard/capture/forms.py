"""A command taken apart: how it is launched, its options, and what it works on."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from cuecard.capture.options import is_cosmetic
from cuecard.shell.actions import Action
from cuecard.shell.commands import Command
from cuecard.shell.jobs import Job, job_of
from cuecard.wordlists import word_set

SETS_STATE = word_set("export source . eval unset ulimit")

_ATTACHED = re.compile(r"(-[lLIjnO])(\S+)")
_SETTING = re.compile(r"([-+\w.]+)=(?!=)(.*)", re.S)
_CONFIGURATION = re.compile(r".*(?:\.(?:env|ini|toml|cfg|json|ya?ml|xml)|config\.\w+|settings\w*)")
_LONG_TEXT = re.compile(r"""(?s)"(?:\\.|[^"\\])*"|'[^']*'""")
_MOST_QUOTED = 60


@dataclass(frozen=True, slots=True)
class Parts:
    job: Job
    variables: dict[str, str]
    options: dict[str, str]
    """With their values. Those that change only what is printed are left out."""
    targets: tuple[str, ...]


@lru_cache(maxsize=256)
def parts_of(command: Command) -> Parts:
    job, option = job_of(command), ""
    settings = (word.partition("=") for word in command.env if not is_cosmetic(word))
    variables = {name: value for name, _, value in settings}
    options: dict[str, str] = {}
    targets: list[str] = []
    for word in job.arguments:
        before, option = option, ""
        if is_cosmetic(word):
            option = word if word.startswith(("--tb", "--verbosity", "--reporter")) else ""
        elif found := _SETTING.fullmatch(word) or _ATTACHED.fullmatch(word):
            into = options if word[0] == "-" else variables
            into[found[1]] = f"{into.get(found[1], '')} {found[2]}".strip()
        elif word.startswith(("-", "+")):
            options.setdefault(option := word, "")
        elif is_cosmetic(before) and "=" not in before:
            continue
        elif before and "=" not in before and (before == "-k" or not _is_target(word, job)):
            options[before] = f"{options[before]} {word}".strip()
        elif not (word.isdecimal() and job.is_check):
            targets.append(word if "://" in word else os.path.normpath(word))
    return Parts(job, variables, options, tuple(targets))


def is_configuration(path: str) -> bool:
    return _CONFIGURATION.fullmatch(path) is not None


def sets_state(action: Action) -> bool:
    """Return True if it changes the shell for the commands after it, as `export` does."""
    return not action.command.words or action.command.program in SETS_STATE


def launcher_of(action: Action, call: Sequence[Action], root: str) -> str:
    """Return how the action was launched, with what prepared the shell in the same call.

    An example is `cd api && . .venv/bin/activate && TZ=UTC uv run pytest`.
    """
    parts = parts_of(action.command)
    variables = [word for word in action.command.env if not is_cosmetic(word)]
    head = [word for word in parts.job.head if not is_cosmetic(word)]
    words = " ".join(map(_quoted, (*variables, *parts.job.wrappers, *head)))
    return with_prefix(words, action, call, root)


def form_of(action: Action, call: Sequence[Action], root: str) -> str:
    """Return the launcher and the names of the options. Runs of one form differ in targets."""
    options = parts_of(action.command).options
    return " ".join([launcher_of(action, call, root), *sorted(options)])


def with_prefix(text: str, action: Action, call: Sequence[Action], root: str) -> str:
    """Return `text` after the folder and the shell's state that the action ran with."""
    earlier = call[: call.index(action)] if action in call else ()
    steps = [(each.folder, each.text) for each in earlier if sets_state(each)]
    return script_text([*steps, (action.folder, text)], root).replace(root + os.sep, "")


def script_text(steps: Sequence[tuple[str, str]], folder: str) -> str:
    """Return one line that runs each text in its folder, starting from `folder`."""
    parts = []
    for place, text in steps:
        if place != folder:
            parts.append(f"cd {shlex.quote(os.path.relpath(place, folder).replace(os.sep, '/'))}")
        parts.append(text)
        folder = place
    return " && ".join(parts).replace(" & && ", " & ")


def shortened(action: Action) -> str:
    """Return the action on one line, with `…` for a long message or an inline script."""
    text = action.text.replace("\\\n", " ")
    if "\n" in text or len(text) > 2 * _MOST_QUOTED:
        text = _LONG_TEXT.sub(lambda quoted: _short_text(quoted[0]), text)
    first, more, _ = text.partition("\n")
    return " ".join(first.split()) + (" …" if more else "")


def _short_text(quoted: str) -> str:
    return "'…'" if "\n" in quoted or len(quoted) > _MOST_QUOTED else quoted


def _quoted(word: str) -> str:
    name, equals, value = word.rpartition("=")
    return f'{name}{equals}"{value}"' if re.search(r"\s", word) else word


def _is_target(word: str, job: Job) -> bool:
    """Return True for a word after an option that is more likely a target than its value."""
    if job.is_check:
        return bool(re.search(r"/|::|[._]test|test_", word)) and not is_configuration(word)
    return job.purpose == "build" and bool(re.search(r"\.(?:c|cc|cpp|rs|java)$|\.\.\.$", word))
