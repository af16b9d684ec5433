"""What a command is for, so that two spellings of one job are seen as the same."""

import os
import re
from dataclasses import dataclass

from cuecard.shell.commands import Command
from cuecard.wordlists import word_set

_ALIASES = {
    **dict.fromkeys(("pnpm", "yarn", "bun"), "npm"),
    **dict.fromkeys(("gcc", "g++", "c++", "clang", "clang++"), "cc"),
    **dict.fromkeys(("gmake", "just", "task"), "make"),
    "py.test": "pytest",
    "py": "python",
    "nodejs": "node",
    "podman": "docker",
    "gradlew": "gradle",
    "mvnw": "mvn",
    "tsx": "node",
    "ts-node": "node",
}
_ECOSYSTEMS = {
    "python": word_set("python pip uv poetry pipenv pdm pytest unittest tox nox ruff mypy venv"),
    "node": word_set("node npm jest vitest mocha tsc eslint prettier vite"),
    "rust": word_set("cargo rustc rustup"),
    "c": word_set("cc cmake ctest ninja"),
    "go": word_set("go"),
    "ruby": word_set("ruby gem bundle rspec rake rails"),
}
_HAS_TASKS = word_set(
    "git npm pip uv poetry pipenv pdm cargo go make docker kubectl gem bundle rake rails gradle mvn"
    " dotnet apt apt-get brew conda rustup terraform gh composer"
)
# Options that may stand, with a value, before the task.
_VALUED = word_set("-C -c -f -j --prefix --cwd --dir -w --workspace --filter --directory --project")
_PROBES = word_set(
    "list ls show freeze view info status ps logs outdated tree why search help version whoami"
    " rev-parse rev-list describe ls-remote merge-base check-ignore show-ref metadata explain"
    " pgrep lsof ldd nm id printenv ping dig nslookup pg_isready whereis"
)
_ASKS = word_set("--version --help --dry-run --list --get status")
_PURPOSES = {
    "test": word_set("test tests t pytest unittest jest vitest mocha tox nox ctest rspec nextest"),
    "install": word_set("install i ci add sync deps"),
    "build": word_set("build all compile cc rustc tsc ninja"),
    "lint": word_set("lint ruff flake8 eslint clippy pylint"),
}


@dataclass(frozen=True, slots=True)
class Job:
    tool: str
    task: str
    """The subcommand, target or script name, for tools that have them."""
    arguments: tuple[str, ...]
    purpose: str
    ecosystem: str


def job_of(command: Command) -> Job:
    name = re.sub(r"-\d+$", "", command.program)
    tool, arguments = _ALIASES.get(name, name), list(command.words[1:])
    if tool == "docker-compose":
        tool, arguments = "docker", ["compose", *arguments]
    task = _take_task(arguments) if tool in _HAS_TASKS else ""
    if (tool, task) == ("uv", "pip"):
        tool, task = "pip", _take_task(arguments)
    elif (tool, task) in (("npm", "run"), ("npm", "run-script")):
        task = _take_task(arguments)
    elif (tool, task) == ("docker", "compose"):
        task = f"compose {_take_task(arguments)}"
    elif tool == "cmake" and arguments[:1] in (["--build"], ["-E"]):
        task = arguments.pop(0)
    elif tool in ("python", "node") and (script := _script_at(arguments)) is not None:
        task = arguments.pop(script)
    ecosystem = next((name for name, tools in _ECOSYSTEMS.items() if tool in tools), "")
    return Job(tool, task, tuple(arguments), _purpose(tool, task, arguments), ecosystem)


def only_looks(job: Job) -> bool:
    """It asks a question, as `pip show x` and `node --version` do."""
    if job.task in _PROBES or job.tool in _PROBES or _ASKS.intersection(job.arguments):
        return True
    return not job.task and job.arguments in (("-v",), ("-V",), ("-h",)) and not job.purpose


def name_words(name: str) -> list[str]:
    """`scripts/run_tests.sh` gives run, tests and sh."""
    return re.findall(r"[a-z]+", os.path.basename(name).lower())


def _take_task(arguments: list[str]) -> str:
    for at, word in enumerate(arguments):
        is_value = at > 0 and arguments[at - 1] in _VALUED
        if not (word.startswith(("-", "+")) or "=" in word or is_value):
            return arguments.pop(at)
    return ""


def _script_at(arguments: list[str]) -> int | None:
    if "--test" in arguments:
        return None
    scripts = (
        at for at, word in enumerate(arguments) if re.fullmatch(r"\S+\.(py|[cm]?[jt]s)", word)
    )
    return next(scripts, None)


def _purpose(tool: str, task: str, arguments: list[str]) -> str:
    if (tool == "node" and "--test" in arguments) or (tool, task) == ("make", "check"):
        return "test"
    if tool == "python" and arguments[:1] == ["test"]:
        return "test"
    if not task and tool in ("make", "npm"):
        return "build" if tool == "make" else "install"
    if tool in ("git", "docker", "gh", "kubectl") or (tool, task) == ("make", "install"):
        return ""
    words = name_words(task or tool)
    return next((name for name, known in _PURPOSES.items() if known.intersection(words)), "")
