"""A host's own CLI as the model, with the login that the user already has."""

import json
import os
import shutil
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cuecard.masking import excerpt
from cuecard.reactions.children import Children
from cuecard.reactions.models import Answer, Question, SetupError, count

# Hosts read `@path` in a prompt as an order to attach that file.
_HARMLESS_AT = "\N{FULLWIDTH COMMERCIAL AT}"
_SYSTEM = "You simulate readers of a text. You have no tools. Reply with JSON alone."
_CODEX_FEATURES = (
    *("shell_tool", "unified_exec", "hooks", "plugins", "apps", "multi_agent", "goals"),
    *("image_generation", "view_image", "memories"),
)


@dataclass(frozen=True)
class HostCli:
    program: str
    model: str
    children: Children
    scratch: str
    """Each run gets an empty folder in here, so that it sees no project."""

    def answer(self, question: Question, deadline: float) -> Answer:
        path = shutil.which(self.program) if self.program else None
        if not path:
            raise SetupError(
                f"{self.program or 'A host CLI'} is not on the manager's PATH. Install it and run"
                " `cuecard manager stop`, or choose another reactions.provider."
            )
        prepare, read = _PROGRAMS[self.program]
        prompt = f"{question.system}\n\n{question.user}".replace("@", _HARMLESS_AT)
        os.makedirs(self.scratch, mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as folder:
            command = [path, *prepare(Path(folder))]
            command += [f"--model={self.model}"] if self.model else []
            done = self.children.run(command, prompt, folder, {"CUECARD_DISABLE": "1"}, deadline)
        answer = read(done.stdout)
        if done.returncode:
            said = answer.text or "".join((done.stderr or done.stdout).strip().splitlines()[-1:])
            raise SetupError(
                f"{self.program} failed ({' '.join(excerpt(said, 200).split())})."
                f" Run `{self.program}` to check that it is logged in."
            )
        text = answer.text.replace(_HARMLESS_AT, "@")
        return Answer(text, answer.input_tokens, answer.output_tokens)


def _claude(_folder: Path) -> list[str]:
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


def _codex(_folder: Path) -> list[str]:
    options = [f"features.{name}=false" for name in _CODEX_FEATURES]
    options += ['web_search="disabled"', "project_doc_max_bytes=0", "notify=[]"]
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


def _gemini(folder: Path) -> list[str]:
    policy = folder / "no-tools.toml"
    policy.write_text('[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n')
    (folder / ".gemini").mkdir()
    settings = {"hooksConfig": {"enabled": False}, "tools": {"core": []}}
    (folder / ".gemini" / "settings.json").write_text(json.dumps(settings))
    return [
        *("--skip-trust", "--output-format", "json", "--policy", str(policy)),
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


_PROGRAMS: dict[str, tuple[Callable[[Path], list[str]], Callable[[str], Answer]]] = {
    "claude": (_claude, _claude_answer),
    "codex": (_codex, _codex_answer),
    "gemini": (_gemini, _gemini_answer),
}
