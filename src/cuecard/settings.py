"""Reads and edits `settings.toml`. Edits made by hand apply on the next read."""

import json
import logging
import threading
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cuecard.errors import InvalidError, invalid
from cuecard.files import FileStamp, file_stamp, write_atomically
from cuecard.masking.private import use_patterns
from cuecard.schema.settings import Settings
from cuecard.textfile import read_text

log = logging.getLogger(__name__)

USER_WIDE = ("manager.", "privacy", "recall.model", "roles.dir")


class SettingsFile:
    """The user-wide values at the file's top, and a project's own under `[projects.ID]`."""

    def __init__(self, path: str) -> None:
        self._path = Path(path)
        self._lock = threading.RLock()
        self._stamp: FileStamp | None = None
        self._loaded: dict[str | None, Settings] = {None: Settings()}
        self._problem = ""
        self._ever_read = False

    def get(self, project: str | None = None) -> Settings:
        """Return the project's settings. While the file is broken, the last good ones stay."""
        with self._lock:
            self._refresh()
            return self._loaded.get(project) or self._loaded[None]

    def is_paused(self, project: str) -> bool:
        """Return True if this project or everything is paused.

        A project's own `paused = false` does not lift a pause of everything.
        """
        return self.get().paused or self.get(project).paused

    @property
    def problem(self) -> str:
        with self._lock:
            self._refresh()
            return self._problem

    def value(self, key: str, project: str | None = None) -> Any:
        if self.problem:
            raise InvalidError(self.problem)
        node: Any = self.get(project).model_dump(mode="json")
        for part in key.split("."):
            if not isinstance(node, dict) or part not in node:
                raise _unknown(key)
            node = node[part]
        return node

    def own(self, project: str) -> dict[str, Any]:
        """Return the project's own table of the file."""
        with self._lock:
            table: dict[str, Any] = self._parse(self._text()).get("projects", {}).get(project, {})
            return table

    def set(self, key: str, value: Any, project: str | None = None) -> None:
        self.change({key: value}, (), project)

    def change(self, values: dict[str, Any], removed: Sequence[str], project: str | None) -> None:
        """Write some settings and remove others, all or none.

        Text is read as the setting's own type, so `"5"` sets a number.
        """
        import tomlkit

        for key in values:
            if project and key.startswith(USER_WIDE):
                raise InvalidError(f"{key} applies to all projects. Set it without --project.")
            if not project and key in ("reactions", "reactions.triggers"):
                raise InvalidError(f"Each project opts in by itself. Set {key} with --project.")
        owner = ["projects", project] if project else []
        with self._lock:
            self._parse(before := self._text())
            document = tomlkit.parse(before)
            for key, value in values.items():
                *tables, name = parts = key.split(".")
                table: Any = document
                for part in owner + tables:
                    if part not in table:
                        table[part] = tomlkit.table(is_super_table=part == "projects" or None)
                    table = table[part]
                table[name] = _typed(parts, value)
            for key in removed:
                self.value(key, project)
                _remove(document, owner + key.split("."))
            if (text := tomlkit.dumps(document)) != before:
                self._validate(self._parse(text))
                write_atomically(self._path, text.encode())

    def _text(self) -> str:
        return read_text(self._path) if self._path.exists() else ""

    def _refresh(self) -> None:
        stamp = file_stamp(self._path)
        if stamp == self._stamp and self._ever_read:
            return
        self._stamp = stamp
        try:
            self._loaded = self._validate(self._parse(read_text(self._path) if stamp else ""))
            self._problem = ""
            use_patterns(self._loaded[None].privacy.patterns)
        except InvalidError as error:
            self._problem = str(error)
            log.warning("%s", error)
            if not self._ever_read:
                # The file may hold a pause, and defaults would start recording again.
                self._loaded = {None: Settings(paused=True)}
        self._ever_read = True

    def _parse(self, text: str) -> dict[str, Any]:
        try:
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise InvalidError(f"{self._path} is not valid TOML: {error}. Fix it.") from None

    def _validate(self, data: dict[str, Any]) -> dict[str | None, Settings]:
        projects = data.pop("projects", {})
        if not isinstance(projects, dict):
            raise InvalidError(f"{self._path}: `projects` must be a table. Fix it.")
        try:
            return {None: Settings.model_validate(data)} | {
                name: Settings.model_validate(_overlay(data, own)) for name, own in projects.items()
            }
        except ValidationError as error:
            raise InvalidError(f"{self._path}: {invalid(error.errors())}") from None


def _remove(table: Any, parts: list[str]) -> bool:
    """Remove a value, with the tables that it leaves empty. Return True if it was there."""
    name, *inner = parts
    if name not in table or (inner and not _remove(table[name], inner)):
        return False
    if not inner or not table[name]:
        del table[name]
    return True


def _overlay(base: Any, own: Any) -> Any:
    if not isinstance(base, dict) or not isinstance(own, dict):
        return own
    return base | {key: _overlay(base.get(key), value) for key, value in own.items()}


def _typed(parts: list[str], value: Any) -> Any:
    """Return the first form of `value` that the setting accepts: as it is, as JSON, as a list."""
    readings = [value]
    if isinstance(value, str):
        try:
            readings.append(json.loads(value))
        except ValueError:
            # A comma in a pattern, as in `{4,8}`, separates nothing.
            items = [value] if parts[-1] == "patterns" else value.split(",")
            readings.append([item.strip() for item in items if item.strip()])
    failures = []
    for nested in readings:
        for part in reversed(parts):
            nested = {part: nested}
        try:
            node = Settings.model_validate(nested).model_dump(mode="json", exclude_unset=True)
        except ValidationError as error:
            failures.append(error.errors())
            continue
        for part in parts:
            node = node[part]
        if node is None:
            raise InvalidError(f"{'.'.join(parts)} needs a value. Give one.")
        return node
    if failures[0][0]["type"] == "extra_forbidden":
        raise _unknown(".".join(parts))
    raise invalid(failures[-1] if failures[0][0]["type"] == "list_type" else failures[0])


def _unknown(key: str) -> InvalidError:
    return InvalidError(f"There is no setting {key!r}. `cuecard config list` shows them all.")
