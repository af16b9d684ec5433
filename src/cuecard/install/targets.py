"""The kinds of file that we write to. Each turns a file's text into the text it should have."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Protocol

from cuecard.errors import ConflictError
from cuecard.hosts import SERVER
from cuecard.install import tomltext
from cuecard.install.commands import is_our_hook, is_our_server
from cuecard.install.entries import Entry
from cuecard.install.jsonfile import JsonFile
from cuecard.install.jsontext import Syntax
from cuecard.install.receipt import Footprint


class Target(Protocol):
    @property
    def path(self) -> Path: ...

    def add(self, text: str, footprint: Footprint) -> str: ...

    def remove(self, text: str, footprint: Footprint | None) -> str: ...


@dataclass(frozen=True)
class JsonTarget:
    path: Path
    entries: Sequence[Entry]
    syntax: Syntax = "strict"

    def add(self, text: str, footprint: Footprint) -> str:
        file = JsonFile(self.path, text, self.syntax, footprint)
        for entry in self.entries:
            entry.add(file)
        return file.text

    def remove(self, text: str, footprint: Footprint | None) -> str:
        file = JsonFile(self.path, text, self.syntax, footprint)
        for entry in reversed(self.entries):
            entry.remove(file)
        return file.text


@dataclass(frozen=True)
class CodexConfig:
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


@dataclass(frozen=True)
class OpenCodePlugin:
    path: Path
    hook: Sequence[str]

    def add(self, text: str, footprint: Footprint) -> str:
        if text and not is_our_hook(text):
            raise ConflictError(f"{self.path} is not our plugin. Rename it, then try again.")
        source = (
            resources.files(__package__).joinpath("plugin_files/opencode.js").read_text("utf-8")
        )
        return source.replace("__HOOK__", json.dumps(list(self.hook), ensure_ascii=False))

    def remove(self, text: str, footprint: Footprint | None) -> str:
        return "" if is_our_hook(text) else text
