"""Where Molecule keeps `cron-learnings.jsonl`, and what one of its lines says."""

import os
import re
from dataclasses import dataclass
from typing import Any

from cuecard.exchange.identity import derived_id
from cuecard.exchange.values import key

FILE_NAME = "cron-learnings.jsonl"


@dataclass(frozen=True, slots=True)
class Entry:
    time: str
    category: str
    summary: str
    action: str

    @property
    def card_id(self) -> str:
        """The id of the card that an import makes of it."""
        return derived_id("molecule", self.summary, self.action)


def entry_of(line: dict[str, Any]) -> Entry:
    fields = {key(name): value for name, value in line.items()}
    texts = (_text(fields.get(name)) for name in ("category", "summary", "next_action"))
    return Entry(str(fields.get("ts") or "").strip(), *texts)


def locations(root: str) -> list[str]:
    home = os.path.expanduser("~")
    folders = [
        os.path.join(home, ".molecule"),
        *memory_folders(os.path.join(home, ".claude"), root),
    ]
    return [os.path.join(folder, FILE_NAME) for folder in folders]


def memory_folders(claude_folder: str, root: str) -> list[str]:
    """Claude Code's folder for a project, in both spellings of its name."""
    slugs = dict.fromkeys([re.sub(r"[^A-Za-z0-9]", "-", root), root.replace(os.sep, "-")])
    return [os.path.join(claude_folder, "projects", slug, "memory") for slug in slugs]


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else ""
