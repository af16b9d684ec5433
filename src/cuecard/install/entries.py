"""The kinds of entry that we keep in a host's JSON settings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from cuecard.hosts import SERVER
from cuecard.install.commands import is_our_hook, is_our_server
from cuecard.install.jsonfile import JsonFile
from cuecard.install.jsontext import Pointer


class Entry(Protocol):
    def add(self, file: JsonFile) -> None: ...

    def remove(self, file: JsonFile) -> None: ...


@dataclass(frozen=True)
class Hooks:
    items: Mapping[str, Mapping[str, Any]]
    """For each event, a handler or a group that holds one."""
    command_key: str = "command"

    def add(self, file: JsonFile) -> None:
        for event, item in self.items.items():
            ours = [pointer for pointer in self.find(file) if pointer[1] == event]
            if not ours:
                # Last, because Codex ties its trust in the user's hooks to their positions.
                file.append(("hooks", event), item)
            handler = item["hooks"][0] if "hooks" in item else item
            for pointer in ours:
                file.put((*pointer, self.command_key), handler[self.command_key])

    def remove(self, file: JsonFile) -> None:
        for pointer in reversed(list(self.find(file))):
            alone_in_group = len(pointer) > 3 and len(file.get(pointer[:-1])) == 1
            file.remove(pointer[:3] if alone_in_group else pointer)

    def find(self, file: JsonFile) -> Iterator[Pointer]:
        events = file.get(("hooks",))
        for event in events if isinstance(events, dict) else ():
            for item in _items(file, ("hooks", event)):
                for handler in (item, *_items(file, (*item, "hooks"))):
                    if is_our_hook(file.get((*handler, self.command_key))):
                        yield handler


@dataclass(frozen=True)
class Server:
    values: Mapping[str, object]
    under: str = "mcpServers"
    approval: Mapping[str, object] = field(default_factory=dict)
    approve: bool | None = None
    """None leaves an earlier choice as it is."""

    def add(self, file: JsonFile) -> None:
        pointer = (self.under, SERVER)
        present = file.get(pointer)
        # One that the user registered by hand may carry options of theirs.
        if present is not None and not is_our_server(present):
            return
        for key, value in {**self.values, **(self.approval if self.approve else {})}.items():
            file.put((*pointer, key), value)
        for key in self.approval if self.approve is False else ():
            if file.get((*pointer, key)) is not None:
                file.remove((*pointer, key))

    def remove(self, file: JsonFile) -> None:
        if is_our_server(file.get((self.under, SERVER))):
            file.remove((self.under, SERVER))


@dataclass(frozen=True)
class AllowRule:
    """Claude Code's permission for all of our tools."""

    approve: bool | None
    rules: Pointer = ("permissions", "allow")
    rule: str = f"mcp__{SERVER}"

    def add(self, file: JsonFile) -> None:
        if self.approve is False:
            self.remove(file)
        elif self.approve and not self._find(file):
            file.append(self.rules, self.rule)
            file.claim((*self.rules, self.rule))

    def remove(self, file: JsonFile) -> None:
        if file.made((*self.rules, self.rule)):
            for pointer in reversed(self._find(file)):
                file.remove(pointer)

    def _find(self, file: JsonFile) -> list[Pointer]:
        return [item for item in _items(file, self.rules) if file.get(item) == self.rule]


class Version:
    """The format number that Cursor and Copilot CLI demand of a hooks file."""

    def add(self, file: JsonFile) -> None:
        if file.get(("version",)) is None:
            file.put(("version",), 1)

    def remove(self, file: JsonFile) -> None:
        if file.get(("version",)) and not file.get(("hooks",)) and file.made(("version",)):
            file.remove(("version",))


def _items(file: JsonFile, pointer: Pointer) -> list[Pointer]:
    value = file.get(pointer)
    return [(*pointer, index) for index in range(len(value) if isinstance(value, list) else 0)]
