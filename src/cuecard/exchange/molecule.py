"""Finds and parses Molecule's `cron-learnings.jsonl`, for the import and for the briefing."""

import json
import os
import re
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from cuecard.cards.identity import derived_id
from cuecard.exchange.values import key
from cuecard.textfile import read_end

FILE_NAME = "cron-learnings.jsonl"
_TAIL_BYTES = (32_768, 1_048_576)


@dataclass(frozen=True, slots=True)
class MoleculeEntry:
    time: str
    role: str
    category: str
    summary: str
    action: str

    @property
    def card_id(self) -> str:
        """Return the id of the card that an import makes of this entry."""
        return derived_id("molecule", self.summary, self.action)


def entries_of(line: dict[str, Any]) -> list[MoleculeEntry]:
    """Return a line's entries: its one `summary`, or each of a tick's `learnings`."""
    fields = {key(name): value for name, value in line.items()}
    time = str(fields.get("ts") or fields.get("tick") or "").strip()
    category, action = _text(fields.get("category")), _text(fields.get("next_action"))
    listed = fields.get("summary") or fields.get("learnings")
    return [
        MoleculeEntry(time, _text(fields.get("role")), category, _text(summary), action)
        for summary in (listed if isinstance(listed, list) else [listed])
    ]


def locations(root: str) -> list[str]:
    """Return the paths at which Molecule may keep its file for this project."""
    home = os.path.expanduser("~")
    memories = memory_folders(os.path.join(home, ".claude"), root)
    folders = [os.path.join(home, ".molecule"), *memories, *map(os.path.dirname, memories)]
    return [os.path.join(folder, FILE_NAME) for folder in folders]


def newest_entries(path: Path, count: int) -> list[MoleculeEntry]:
    """Return the last `count` entries of a file, newest first, without reading all of it."""
    entries: list[MoleculeEntry] = []
    for size in _TAIL_BYTES:
        text = read_end(path, size)
        lines = reversed(text.split("\n"))
        entries = list(islice(chain.from_iterable(map(_entries_in, lines)), count))
        # The whole file may be one indented list.
        entries = entries or _entries_in(text)[:count]
        if len(entries) == count or size >= path.stat().st_size:
            break
    return entries


def _entries_in(text: str) -> list[MoleculeEntry]:
    """Return the entries of one JSON value, newest first, or none if it is corrupt."""
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return []
    objects = value if isinstance(value, list) else [value]
    entries = [entry for line in objects if isinstance(line, dict) for entry in entries_of(line)]
    return [entry for entry in reversed(entries) if entry.summary]


def memory_folders(claude_folder: str, root: str) -> list[str]:
    """Return Claude Code's memory folder for a project, in both spellings of its name."""
    slugs = dict.fromkeys([re.sub(r"[^A-Za-z0-9]", "-", root), root.replace(os.sep, "-")])
    return [os.path.join(claude_folder, "projects", slug, "memory") for slug in slugs]


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else ""
