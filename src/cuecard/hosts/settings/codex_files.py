"""Edits Codex's two settings files, and its record of trusted hooks, which goes by position."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cuecard.hosts.commands import SERVER, Choices, is_our_hook, is_our_server
from cuecard.hosts.settings import tomltext
from cuecard.hosts.settings.jsontext import Footprint
from cuecard.hosts.settings.targets import Entry, JsonTarget, Target, server_values
from cuecard.hosts.settings.userfile import UserFile

_STATE = ("hooks", "state")


@dataclass
class CodexConfig(Target):
    """`config.toml`, which holds our MCP server."""

    path: Path
    command: Mapping[str, object]
    choices: Choices

    def add(self, text: str, footprint: Footprint) -> str:
        present = tomltext.read(self.path, text, ("mcp_servers", SERVER))
        if present and not is_our_server(present):
            return text
        values = {**present, **server_values(self.command, present, self.choices)}
        if self.choices.approve:
            values["default_tools_approval_mode"] = "approve"
        elif self.choices.approve is False:
            values.pop("default_tools_approval_mode", None)
        return tomltext.put_table(self.path, text, ("mcp_servers", SERVER), values)

    def remove(self, text: str, footprint: Footprint | None) -> str:
        if not is_our_server(tomltext.read(self.path, text, ("mcp_servers", SERVER))):
            return text
        return tomltext.remove_table(self.path, text, ("mcp_servers", SERVER))


class CodexHooks(JsonTarget):
    """`hooks.json`. The user's `config.toml` records which of its hooks are trusted."""

    def __init__(self, path: Path, entries: Sequence[Entry], user_config: Path) -> None:
        super().__init__(path, entries)
        self._user_config = user_config

    def edits_after_removal(self, text: str) -> list[tuple[UserFile, str]]:
        config = UserFile(self._user_config)
        return [(config, _without_our_trust(self.path, text, config))]


def trust_records(hooks_file: Path, config: UserFile) -> Iterator[tuple[str, str]]:
    """Yield, for each of our hooks, the hash that Codex trusts (or nothing) and its present one."""
    trusted = {
        _position(hooks_file, key): str(record.get("trusted_hash", ""))
        for key, record in tomltext.read(config.path, config.text, _STATE).items()
        if isinstance(record, dict) and record.get("enabled", True)
    }
    text = UserFile(hooks_file).text
    ours = [old for old, new in _moves(text).items() if new is None]
    groups = {_snake_case(n): g for n, g in json.loads(text)["hooks"].items()} if ours else {}
    for position in ours:
        event, number, index = position.rsplit(":", 2)
        yield trusted.get(position, ""), _hash(event, groups[event][int(number)], int(index))


def _hash(event: str, group: Mapping[str, Any], index: int) -> str:
    """Return the hash by which Codex notices that a trusted hook has changed."""
    handler = {"async": False, "timeout": 600, **group["hooks"][index]}
    identity = {**group, "event_name": event, "hooks": [handler]}
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(canonical.encode(errors='replace')).hexdigest()}"


def _snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def _without_our_trust(hooks_file: Path, hooks_text: str, config: UserFile) -> str:
    """Return the config without our records, and with those of the hooks behind ours moved up."""
    moves = _moves(hooks_text)
    text = config.text
    renames = {}
    for key in tomltext.read(config.path, text, _STATE):
        old = _position(hooks_file, key)
        if (new := moves.get(old, old)) is None:
            text = tomltext.remove_table(config.path, text, (*_STATE, key))
        elif new != old:
            renames[_quoted(key)] = _quoted(key.removesuffix(old) + new)
    if renames:
        text = re.sub("|".join(map(re.escape, renames)), lambda key: renames[key[0]], text)
    tomltext.read(config.path, text)
    return text


def _quoted(key: str) -> str:
    return json.dumps(key, ensure_ascii=False)


def _position(hooks_file: Path, key: str) -> str:
    """Return `event:group:index` if the key is for this file, and otherwise an empty text."""
    file, *position = key.rsplit(":", 3)
    same = os.path.realpath(file) == os.path.realpath(hooks_file)
    return ":".join(position) if same else ""


def _moves(hooks_text: str) -> dict[str, str | None]:
    """Map each hook's position to the one that it has once ours are gone. Ours map to None."""
    moves: dict[str, str | None] = {}
    try:
        for name, groups in json.loads(hooks_text)["hooks"].items():
            event = _snake_case(name)
            groups_kept = 0
            for number, group in enumerate(groups):
                kept = 0
                for index, handler in enumerate(group.get("hooks", [])):
                    ours = is_our_hook(handler.get("command"))
                    new = None if ours else f"{event}:{groups_kept}:{kept}"
                    moves[f"{event}:{number}:{index}"] = new
                    kept += not ours
                groups_kept += bool(kept or not group.get("hooks"))
    except (ValueError, LookupError, TypeError, AttributeError):
        # Codex rejects such a file whole, so nothing in it is trusted.
        return {}
    return moves
