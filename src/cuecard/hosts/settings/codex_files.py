"""Edits Codex's two settings files, and its record of trusted hooks, which goes by position."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cuecard.hosts.commands import SERVER, is_our_hook, is_our_server
from cuecard.hosts.settings import tomltext
from cuecard.hosts.settings.jsontext import Footprint
from cuecard.hosts.settings.targets import Entry, JsonTarget, Target
from cuecard.hosts.settings.userfile import UserFile

_STATE = ("hooks", "state")


@dataclass
class CodexConfig(Target):
    """`config.toml`, which holds our MCP server."""

    path: Path
    command: Mapping[str, object]
    approve: bool | None

    def add(self, text: str, footprint: Footprint) -> str:
        present = tomltext.read(self.path, text, ("mcp_servers", SERVER))
        if present and not is_our_server(present):
            return text
        values = {**present, **self.command}
        if self.approve:
            values["default_tools_approval_mode"] = "approve"
        elif self.approve is False:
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


def count_untrusted(hooks_file: Path, config: UserFile) -> int:
    """Count our hooks that have no trust on record, or have been switched off."""
    state = tomltext.read(config.path, config.text, _STATE)
    trusted = {
        position
        for key, record in state.items()
        if (position := _position(hooks_file, key))
        and isinstance(record, dict)
        and record.get("trusted_hash")
        and record.get("enabled", True)
    }
    moves = _moves(UserFile(hooks_file).text)
    return sum(new is None and old not in trusted for old, new in moves.items())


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
            event = re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()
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
