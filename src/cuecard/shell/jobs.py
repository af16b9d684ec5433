"""What a command is for, going by the words that all tools use, and how it is launched."""

import os
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from cuecard.shell.commands import Command
from cuecard.wordlists import word_set

Purpose = Literal["look", "format", "prepare", "test", "lint", "install", "build", ""]

# A word of a program's, script's or task's name. The first purpose that fits wins.
_PURPOSES: dict[Purpose, str] = {
    "look": r"list|ls|show|view|info|status|ps|logs?|describe|version|help|whoami|why|search|tree"
    r"|outdated|freeze|metadata|tasks|inspect|pgrep|lsof|ldd|nm|id|printenv|ping|dig|isready",
    "format": r"\w*fmt|\w*format|fix|prettier|black|isort",
    "prepare": r"setup|bootstrap|prepare|init\w*|\w*configure|migrat\w+|seed|create\w+|gen|generate"
    r"|codegen|proto\w?|fixtures|start|restart|stop|up|down|serve|ctl|login|auth|clean|p?kill"
    r"|venv|virtualenv|trust",
    "test": r"(?!latest)\w*tests?|r?specs?|jest|mocha|tox|nox|\w+unit|e2e",
    "lint": r"\w*lint|\w*check|verify|vet|clippy|ruff|flake8|mypy|pyright|tsc|rubocop",
    "install": r"(?:re)?install|i|ci|add|sync|deps|restore|resolve|download|tidy|vendor|lock\w*"
    r"|update|upgrade|rebuild",
    "build": r"build|compile|assemble|g?cc|g\+\+|clang\+*|rustc|javac|cmake|ninja",
}
_PURPOSE = re.compile("|".join(f"(?P<{name}>{words})" for name, words in _PURPOSES.items()))
_INTERPRETERS = word_set("python py node bun deno tsx ts-node ruby php perl")
_GIT_ACTS = word_set(
    "add am apply checkout cherry-pick clean clone commit config fetch init lfs merge mv pull push"
    " rebase remote reset restore revert rm stash submodule switch tag worktree branch"
)
_ASKS = word_set("--version --help --dry-run --list --get --show-current")
_LIMITS = word_set("time timeout gtimeout nice nohup stdbuf command exec env")
_NAME = re.compile(r":?[A-Za-z][\w:-]*(?:\.(?:get|compile|[a-z]{5,}))?")
_TEST_FILE = re.compile(r"test_.*\.\w+|.*[._](?:test|spec)\.\w+")
_REWRITES = re.compile(r"--(?:auto-?)?(?:fix|correct|write|apply)(?:-all|-unsafe)?|-[aA]")
_MOST_TASK_WORDS = 4


@dataclass(frozen=True, slots=True)
class Job:
    """In `uv run python manage.py test shop`, `python` is the tool and `shop` an argument."""

    tool: str
    task: tuple[str, ...]
    """Its subcommands, or its script."""
    arguments: tuple[str, ...]
    purpose: Purpose
    wrappers: tuple[str, ...]
    """The words before the tool, less those that only time or limit it."""
    head: tuple[str, ...]
    """The words from the tool to the end of the task, as typed."""

    @property
    def is_check(self) -> bool:
        return self.purpose in ("test", "lint")

    @property
    def runs_a_test_file(self) -> bool:
        """Whether a file of tests is handed to the interpreter, and not to a test runner."""
        return self.purpose == "test" and self.tool in _INTERPRETERS and not self.task


@lru_cache(maxsize=256)
def job_of(command: Command) -> Job:
    words = command.words or ("",)
    task_at, purpose = _task(command.program, words)
    arguments = tuple(word for at, word in enumerate(words) if at and at not in task_at)
    if _ASKS.intersection(arguments) or (words[1:] in (("-v",), ("-V",)) and not purpose):
        purpose = "look"
    elif purpose == "format" and _only_checks(words):
        purpose = "lint"
    elif purpose == "lint" and any(map(_REWRITES.fullmatch, arguments)):
        purpose = "format"
    wrappers: list[str] = []
    for outer, inner in zip(command.layers, command.layers[1:], strict=False):
        is_script = outer[-1] != inner[-1] or len(outer) <= len(inner)
        if not is_script and (outer[0] not in _LIMITS or outer[:2] == ("env", "-u")):
            wrappers += [word for word in outer[: -len(inner)] if word not in command.env]
    task = tuple(words[at] for at in task_at)
    head = words[: max(task_at, default=0) + 1]
    return Job(command.program, task, arguments, purpose, tuple(wrappers), head)


def name_words(name: str) -> list[str]:
    """Return the words of a name: `scripts/run_tests.sh` gives run, tests and sh."""
    return re.findall(r"[a-z][a-z\d+]*", os.path.basename(name).lower())


def _only_checks(words: tuple[str, ...]) -> bool:
    """Return True if a formatter is told to report, and to leave the files alone."""
    names = (word for word in words if "." not in word or word == words[0])
    return any({"check", "verify"}.intersection(name_words(name)) for name in names)


@lru_cache(maxsize=2048)
def _purpose_of(name: str) -> Purpose:
    found = {match.lastgroup for match in map(_PURPOSE.fullmatch, name_words(name[:200])) if match}
    return next((purpose for purpose in _PURPOSES if purpose in found), "")


def _task(tool: str, words: tuple[str, ...]) -> tuple[list[int], Purpose]:
    """Return where the words of the task stand, and what they say the command is for."""
    operands = [at for at, word in enumerate(words[:12]) if at and not word.startswith(("-", "+"))]
    if tool == "git":
        at = next((at for at in operands if words[at - 1] not in ("-C", "-c")), 0)
        acts = at and words[at] in _GIT_ACTS and words[at + 1 : at + 2] != ("list",)
        return [at] if at else [], "" if acts else "look"
    if own := _purpose_of(tool):
        # As in `ruff format`.
        if words[1:2] and words[1] in ("run", "check", "format", "fmt"):
            return [1], "format" if words[1].startswith("f") else own
        return [], own
    if tool in _INTERPRETERS and "--test" in words:
        return [], "test"
    if tool in _INTERPRETERS and {"-c", "-e", "-"} & set(words[1:3]):
        return [], ""
    if tool in _INTERPRETERS and operands and re.search(r"[./]", words[operands[0]]):
        script = operands[0]
        if _TEST_FILE.fullmatch(os.path.basename(words[script])):
            return [], "test"
        following = "".join(words[script + 1 : script + 2])
        if not _purpose_of(words[script]) and _NAME.fullmatch(following) and _purpose_of(following):
            return [script, script + 1], _purpose_of(following)
        return [script], _purpose_of(words[script])
    return _subcommands(tool, words, operands)


def _subcommands(
    tool: str, words: tuple[str, ...], operands: list[int]
) -> tuple[list[int], Purpose]:
    names: list[int] = []
    for at in operands:
        word, before = words[at], words[at - 1]
        may_be_value = before.startswith("-") and "=" not in before
        if not _NAME.fullmatch(word):
            if may_be_value or "=" in word:
                continue
            break
        if word in ("get", "api", "doc") and not may_be_value:
            # `pub get` fetches packages, and `get pods` shows something.
            fetches = word == "get" and (tool == "go" or (names and before != "config"))
            return [*names, at], "install" if fetches else "look"
        if (purpose := _purpose_of(word)) and not (may_be_value and names and before[1] == "-"):
            return [*names, at], purpose
        if not may_be_value:
            names.append(at)
        if len(names) == _MOST_TASK_WORDS:
            break
    return names[: 2 if names and words[names[0]] in ("run", "compose") else 1], ""
