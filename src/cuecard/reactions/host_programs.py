"""How to run each host's CLI without tools, hooks or MCP servers, and how to read its answer."""

import json
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cuecard.edge.files import write_atomically
from cuecard.reactions.models import Answer, count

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


@dataclass(frozen=True, slots=True)
class Program:
    arguments: Callable[[Path, Query], list[str]]
    """May write files into the folder that the program will run in."""
    answer: Callable[[str], Answer]


def _claude(_folder: Path, _query: Query) -> list[str]:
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
            given = sum(count(usage, name) for name in read)
            return Answer(str(event["result"]), given, count(usage, "output_tokens"))
    return Answer(output)


def _codex(folder: Path, query: Query) -> list[str]:
    options = [f"features.{name}=false" for name in _CODEX_FEATURES]
    options += _CODEX_OPTIONS
    files = {"model_instructions_file": _written(folder / "system.md", _SYSTEM)}
    # Some tools come with the model's entry in the catalogue, and no setting turns them off.
    if catalogue := next(_events(query(["debug", "models"])), {}).get("models"):
        bare = {"models": [model | _CODEX_MODEL_WITHOUT_TOOLS for model in catalogue]}
        files["model_catalog_json"] = _written(folder / "models.json", json.dumps(bare))
    options += [f"{name}={json.dumps(path, ensure_ascii=False)}" for name, path in files.items()]
    options += [f"mcp_servers.{name}.enabled=false" for name in _codex_servers()]
    return [
        *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
        *(word for option in options for word in ("-c", option)),
    ]


def _codex_servers() -> list[str]:
    try:
        with open(Path.home() / ".codex" / "config.toml", "rb") as file:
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
    return Answer(text, count(usage, "input_tokens"), count(usage, "output_tokens"))


def _gemini(folder: Path, _query: Query) -> list[str]:
    deny_all = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'
    policy = _written(folder / "no-tools.toml", deny_all)
    settings = {"hooksConfig": {"enabled": False}, "tools": {"core": []}}
    _written(folder / ".gemini" / "settings.json", json.dumps(settings))
    _written(folder / ".gemini" / "system.md", _SYSTEM)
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
            given = sum(count(tokens, "prompt") for tokens in used)
            written = sum(count(t, "candidates") + count(t, "thoughts") for t in used)
            return Answer(str(event["response"]), given, written)
    return Answer(output)


def _events(output: str) -> Iterator[dict[str, Any]]:
    """The objects in output that is one JSON value, or one to a line."""
    for text in (output, *output.split("\n")):
        try:
            value = json.loads(text)
        except ValueError:
            continue
        events = value if isinstance(value, list) else [value]
        yield from (event for event in events if isinstance(event, dict))


def _written(path: Path, text: str) -> str:
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, text.encode())
    return str(path)


PROGRAMS = {
    "claude": Program(_claude, _claude_answer),
    "codex": Program(_codex, _codex_answer),
    "gemini": Program(_gemini, _gemini_answer),
}
