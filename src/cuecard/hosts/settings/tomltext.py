"""Adds and removes one table of a TOML file, keeping every other byte."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from cuecard.errors import InvalidError

Keys = tuple[str, ...]


def read(path: Path, text: str, keys: Keys = ()) -> dict[str, Any]:
    """Return the table at `keys`, or an empty one if there is none."""
    try:
        table: Any = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        last_line = f"line {text.count(chr(10)) + 1}"
        cause = str(error).replace("at end of document", f"at {last_line}")
        raise InvalidError(
            f"{path} is not valid TOML and was left alone: {cause}. Fix it, then try again."
        ) from None
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


def put_table(path: Path, text: str, keys: Keys, values: Mapping[str, object]) -> str:
    """Return the text with a table at `keys` that holds `values` and nothing else."""
    present = read(path, text, keys)
    if present == values:
        return text
    if not present:
        table = f"[{tomlkit.key(keys).as_string()}]\n{tomlkit.dumps(values)}"
        # A file that lacks a final line end goes on lacking it, so that removal is exact.
        added = f"\n{table}" if text.endswith("\n") else f"\n\n{table[:-1]}" if text else table
        appended = text + added.replace("\n", "\r\n" if "\r\n" in text else "\n")
        # An inline table cannot be extended from outside.
        if _parsed(appended) is not None:
            return appended
    return _put_in_place(path, text, keys, values)


def remove_table(path: Path, text: str, keys: Keys) -> str:
    if not read(path, text, keys):
        return text
    # tomlkit would take the comments above the next table along with this one.
    cut = _without_lines(text, keys)
    document = tomlkit.parse(text)
    parent: Any = document
    for key in keys[:-1]:
        parent = parent[key]
    del parent[keys[-1]]
    general = tomlkit.dumps(document)
    return cut if _pruned(_parsed(cut)) == _pruned(_parsed(general)) else general


def _put_in_place(path: Path, text: str, keys: Keys, values: Mapping[str, object]) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    for key in keys:
        if not isinstance(table.setdefault(key, tomlkit.inline_table()), dict):
            raise InvalidError(f"{path} needs a table for {key}. Fix it, then try again.")
        table = table[key]
    for key in set(table) - set(values):
        del table[key]
    for key, value in values.items():
        if table.get(key) != value:
            table[key] = value
    return tomlkit.dumps(document)


def _without_lines(text: str, keys: Keys) -> str:
    kept: list[str] = []
    pending: list[str] = []
    inside = False
    for line in re.findall(r"[^\n]*\n|[^\n]+", text):
        if header := _header(line):
            kept += pending
            pending, inside = [], header[: len(keys)] == keys
            if inside and kept and not kept[-1].strip():
                kept.pop()
        if not inside:
            kept.append(line)
        elif line.lstrip()[:1] in ("", "#"):
            pending.append(line)
        else:
            pending = []
    result = "".join(kept + pending)
    return result if text.endswith("\n") else re.sub(r"\r?\n\Z", "", result)


def _header(line: str) -> Keys:
    node = _parsed(line) if line.lstrip().startswith("[") else None
    keys: list[str] = []
    while isinstance(node, dict) and node:
        key, node = next(iter(node.items()))
        keys.append(key)
    return tuple(keys)


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None


def _pruned(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    return {key: kept for key, value in node.items() if (kept := _pruned(value)) != {}}
