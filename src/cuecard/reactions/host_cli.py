"""Uses a host's CLI as the model, with the user's login and without tools, hooks or MCP servers."""

import json
import shutil
import threading
import time
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import CompletedProcess, TimeoutExpired
from typing import Any

from cuecard import hosts
from cuecard.files import write_atomically
from cuecard.masking import excerpt
from cuecard.projects.programs import run_supervised
from cuecard.reactions.models import (
    STOPPING,
    Answer,
    Question,
    SetupError,
    account_variable,
    token_count,
    too_slow,
)

# Hosts read `@path` in a prompt as an order to attach that file.
_HARMLESS_AT = "\N{FULLWIDTH COMMERCIAL AT}"
# The first mutes our hooks. The second swaps Gemini's long coding prompt for ours.
_ENVIRONMENT = {"CUECARD_DISABLE": "1", "GEMINI_SYSTEM_MD": "1"}

_SYSTEM = "You simulate readers of a text. You have no tools. Reply with JSON alone."
_CODEX_FEATURES = (
    *("shell_tool", "unified_exec", "sleep_tool", "hooks", "plugins", "apps", "goals"),
    *("image_generation", "view_image", "memories"),
)
_CODEX_OPTIONS = (
    *("agents.enabled=false", "tools.update_plan.enabled=false", 'web_search="disabled"'),
    *("tools.experimental_request_user_input.enabled=false", "skills.include_instructions=false"),
    *("project_doc_max_bytes=0", "notify=[]"),
)
_CODEX_MODEL_WITHOUT_TOOLS: dict[str, object] = {
    "tool_mode": None,
    "multi_agent_version": None,
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}
Query = Callable[[list[str]], str]
"""Runs the same program with these arguments, and returns its output."""


@dataclass(frozen=True)
class HostCli:
    program: str
    model: str
    account: str
    """The value of the host's folder variable in the user's shell, if they have set it."""
    scratch: str
    """Programs run in a folder in here, so that they see no project."""

    def answer(self, question: Question, deadline: float, stop: threading.Event) -> Answer:
        path = shutil.which(self.program) if self.program else None
        if path is None:
            raise SetupError(
                f"{self.program or 'A host CLI'} is not on the manager's PATH. Install it and run"
                " `cuecard manager stop`, or choose another reactions.provider."
            )
        program, folder = PROGRAMS[self.program], Path(self.scratch, self.program)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)

        def run(arguments: list[str], stdin: str = "") -> CompletedProcess[str]:
            return self._run([path, *arguments], stdin, folder, deadline, stop)

        host = hosts.find(self.program)
        settings = host.user_folder(host.place(None, self._environment()))
        arguments = program.arguments(folder, settings, lambda query: run(query).stdout)
        arguments += [f"--model={self.model}"] if self.model else []
        done = run(arguments, f"{question.system}\n\n{question.user}".replace("@", _HARMLESS_AT))
        answer = program.answer(done.stdout)
        if done.returncode:
            said = answer.text or "".join((done.stdout or done.stderr).strip().splitlines()[-1:])
            raise SetupError(
                f"{self.program} failed ({' '.join(excerpt(said, 200).split())})."
                f" Run `{self.program}` to check that it is logged in."
            )
        return replace(answer, text=answer.text.replace(_HARMLESS_AT, "@"))

    def _environment(self) -> dict[str, str]:
        return _ENVIRONMENT | (
            {account_variable(self.program): self.account} if self.account else {}
        )

    def _run(
        self, command: list[str], stdin: str, folder: Path, deadline: float, stop: threading.Event
    ) -> CompletedProcess[str]:
        timeout = max(deadline - time.monotonic(), 0.01)
        try:
            return run_supervised(
                command, str(folder), timeout, stdin=stdin, env=self._environment(), stop=stop
            )
        except TimeoutExpired:
            raise too_slow() from None
        except InterruptedError:
            raise SetupError(STOPPING) from None
        except OSError as error:
            raise SetupError(f"Cannot run {command[0]}: {error.strerror}. Repair it.") from None


@dataclass(frozen=True, slots=True)
class Program:
    """How to run one host's CLI, and how to read its answer."""

    arguments: Callable[[Path, Path, Query], list[str]]
    """Returns the arguments, given a folder to run in and write to, and that of its settings."""
    answer: Callable[[str], Answer]


def _claude(_folder: Path, _settings: Path, _query: Query) -> list[str]:
    # The user's settings stay, because they may hold the way to log in.
    return [
        *("-p", "--output-format", "json", "--system-prompt", _SYSTEM, "--tools", ""),
        *("--setting-sources", "user", "--settings", '{"disableAllHooks":true}'),
        *("--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"),
    ]


def _claude_answer(output: str) -> Answer:
    for event in _events(output):
        if "result" in event:
            usage = event.get("usage")
            read = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
            given = sum(token_count(usage, name) for name in read)
            return Answer(str(event["result"]), given, token_count(usage, "output_tokens"))
    return Answer(output)


def _codex(folder: Path, settings: Path, query: Query) -> list[str]:
    options = [f"features.{name}=false" for name in _CODEX_FEATURES]
    options += _CODEX_OPTIONS
    files = {"model_instructions_file": _write(folder / "system.md", _SYSTEM)}
    # Some tools come with the model's entry in the catalogue, and no setting turns them off.
    if catalogue := next(_events(query(["debug", "models"])), {}).get("models"):
        bare = {"models": [model | _CODEX_MODEL_WITHOUT_TOOLS for model in catalogue]}
        files["model_catalog_json"] = _write(folder / "models.json", json.dumps(bare))
    options += [f"{name}={json.dumps(path, ensure_ascii=False)}" for name, path in files.items()]
    options += [f"mcp_servers.{name}.enabled=false" for name in _codex_servers(settings)]
    return [
        *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
        *(word for option in options for word in ("-c", option)),
    ]


def _codex_servers(settings: Path) -> list[str]:
    try:
        with open(settings / "config.toml", "rb") as file:
            return list(tomllib.load(file).get("mcp_servers", {}))
    except (OSError, ValueError):
        return []


def _codex_answer(output: str) -> Answer:
    text, usage = "", None
    for event in _events(output):
        item = event.get("item")
        if isinstance(item, dict) and item.get("type") == "agent_message":
            text = str(item.get("text", ""))
        usage = event.get("usage", usage)
    return Answer(text, token_count(usage, "input_tokens"), token_count(usage, "output_tokens"))


def _gemini(folder: Path, _settings: Path, _query: Query) -> list[str]:
    deny_all = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'
    policy = _write(folder / "no-tools.toml", deny_all)
    settings = {"hooksConfig": {"enabled": False}, "tools": {"core": []}}
    _write(folder / ".gemini" / "settings.json", json.dumps(settings))
    _write(folder / ".gemini" / "system.md", _SYSTEM)
    return [
        *("--skip-trust", "--output-format", "json", "--policy", policy),
        *("--extensions", "none", "--allowed-mcp-server-names", "none", "--prompt", "Reply now."),
    ]


def _gemini_answer(output: str) -> Answer:
    for event in _events(output):
        if "response" in event:
            used = [
                model.get("tokens") for model in event.get("stats", {}).get("models", {}).values()
            ]
            given = sum(token_count(tokens, "prompt") for tokens in used)
            written = sum(token_count(t, "candidates") + token_count(t, "thoughts") for t in used)
            return Answer(str(event["response"]), given, written)
    return Answer(output)


def _events(output: str) -> Iterator[dict[str, Any]]:
    """Yield the objects in output that is one JSON value, or one to a line."""
    for text in (output, *output.split("\n")):
        try:
            value = json.loads(text)
        except ValueError:
            continue
        events = value if isinstance(value, list) else [value]
        yield from (event for event in events if isinstance(event, dict))


def _write(path: Path, text: str) -> str:
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, text.encode())
    return str(path)


PROGRAMS = {
    "claude": Program(_claude, _claude_answer),
    "codex": Program(_codex, _codex_answer),
    "gemini": Program(_gemini, _gemini_answer),
}
