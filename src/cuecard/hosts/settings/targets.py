"""The kinds of settings file that we write to, and the kinds of entry that we keep in them.

Every command loads these classes with the hosts' rows, so they are not dataclasses, which take a
millisecond each to define.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from cuecard.hosts.commands import (
    SERVER,
    Choices,
    is_our_hook,
    is_our_server,
    is_same_hook,
    spelled_out,
    with_options,
)
from cuecard.hosts.settings.jsontext import Footprint, JsonFile, Pointer, Syntax
from cuecard.hosts.settings.userfile import UserFile

_COMMAND_KEYS = ("command", "bash", "powershell")


class Target(ABC):
    """A settings file, and what we keep in it."""

    path: Path

    @abstractmethod
    def add(self, text: str, footprint: Footprint) -> str:
        """Return the file's text with our entries, and note in `footprint` what that took."""

    @abstractmethod
    def remove(self, text: str, footprint: Footprint | None) -> str:
        """Return the file's text without our entries."""

    def edits_after_removal(self, text: str) -> list[tuple[UserFile, str]]:
        """Return the new text of other files that must change when our entries leave `text`."""
        return []


class Entry(ABC):
    """One thing that we keep in a JSON file."""

    @abstractmethod
    def add(self, file: JsonFile) -> None: ...

    @abstractmethod
    def remove(self, file: JsonFile) -> None: ...


class JsonTarget(Target):
    """A JSON file with some of our entries."""

    def __init__(self, path: Path, entries: Sequence[Entry], syntax: Syntax = "strict") -> None:
        self.path = path
        self.entries = entries
        self.syntax = syntax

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


class HookEntries(Entry):
    """Our hooks. `items` gives each event a handler, or a group that holds one."""

    def __init__(self, items: Mapping[str, Mapping[str, Any]]) -> None:
        self.items = items

    def add(self, file: JsonFile) -> None:
        for event, item in self.items.items():
            ours = [pointer for pointer in self.find(file) if pointer[1] == event]
            if not ours:
                # Last, because Codex ties its trust in the user's hooks to their positions.
                file.append(("hooks", event), item)
            handler = item["hooks"][0] if "hooks" in item else item
            for pointer in ours:
                self._update(file, pointer, handler)

    def _update(self, file: JsonFile, pointer: Pointer, handler: Mapping[str, Any]) -> None:
        for key in filter(handler.__contains__, (*_COMMAND_KEYS, "shell")):
            if not is_same_hook(file.get((*pointer, key)), handler[key]):
                file.put((*pointer, key), handler[key])
                if "shell" not in handler and file.get((*pointer, "shell")):
                    file.remove((*pointer, "shell"))

    def remove(self, file: JsonFile) -> None:
        for pointer in reversed(list(self.find(file))):
            alone_in_group = len(pointer) > 3 and len(file.get(pointer[:-1])) == 1
            file.remove(pointer[:3] if alone_in_group else pointer)

    def find(self, file: JsonFile) -> Iterator[Pointer]:
        events = file.get(("hooks",))
        for event in events if isinstance(events, dict) else ():
            for item in list_items(file, ("hooks", event)):
                for handler in (item, *list_items(file, (*item, "hooks"))):
                    if any(is_our_hook(file.get((*handler, key))) for key in _COMMAND_KEYS):
                        yield handler


class ServerEntry(Entry):
    """Our MCP server. `approval` holds the values that let its tools run without a question."""

    def __init__(
        self,
        values: Mapping[str, object],
        choices: Choices,
        under: str = "mcpServers",
        approval: Mapping[str, object] | None = None,
    ) -> None:
        self.values = values
        self.choices = choices
        self.under = under
        self.approval = approval or {}

    def add(self, file: JsonFile) -> None:
        pointer = (self.under, SERVER)
        present = file.get(pointer)
        # One that the user registered by hand may carry options of theirs.
        if present is not None and not is_our_server(present):
            return
        values, approve = server_values(self.values, present, self.choices), self.choices.approve
        for key, value in {**values, **(self.approval if approve else {})}.items():
            file.put((*pointer, key), value)
        for key in self.approval if approve is False else ():
            if file.get((*pointer, key)) is not None:
                file.remove((*pointer, key))

    def remove(self, file: JsonFile) -> None:
        if is_our_server(file.get((self.under, SERVER))):
            file.remove((self.under, SERVER))


class FormatVersion(Entry):
    """The format number that Cursor and Copilot CLI demand of a hooks file."""

    def add(self, file: JsonFile) -> None:
        if file.get(("version",)) is None:
            file.put(("version",), 1)

    def remove(self, file: JsonFile) -> None:
        if file.get(("version",)) and not file.get(("hooks",)) and file.made(("version",)):
            file.remove(("version",))


def server_values(
    wanted: Mapping[str, object], present: object, choices: Choices
) -> dict[str, object]:
    """Return the server's values, with the chosen or installed options after its words."""
    installed = present if isinstance(present, dict) else {}
    plain = spelled_out(_words(wanted))
    if _words(installed)[:4] == plain[:4]:
        as_installed = {"command": plain[0], "args": plain[1:]}
        wanted = {**wanted, **(as_installed if "args" in wanted else {"command": plain})}
    return {
        key: with_options(value, installed.get(key), choices) if isinstance(value, list) else value
        for key, value in wanted.items()
    }


def _words(server: Mapping[str, object]) -> list[str]:
    """Return a server's program and arguments, which OpenCode keeps in one list."""
    parts = (server.get("command"), server.get("args") or [])
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]


def list_items(file: JsonFile, pointer: Pointer) -> list[Pointer]:
    """Return a pointer to each item of the list at `pointer`."""
    value = file.get(pointer)
    return [(*pointer, index) for index in range(len(value) if isinstance(value, list) else 0)]
