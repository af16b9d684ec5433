"""The newest entries of Molecule's `cron-learnings.jsonl`."""

import hashlib
import json
import os
import re
from functools import lru_cache

from cuecard.context.blocks import Block, Gathering, Item
from cuecard.context.text import quote_line
from cuecard.masking import excerpt
from cuecard.projects.git import file_stamp
from cuecard.textfile import detect_encoding

FILE_NAME = "cron-learnings.jsonl"
_ENTRIES = 10
_TAIL_BYTES = (32_768, 1_048_576)


def molecule(gathering: Gathering) -> Block | None:
    if not gathering.settings.briefing.molecule:
        return None
    files = [path for path in locations(gathering.cue.workspace.root) if os.path.isfile(path)]
    tails = [_tail(path, (file_stamp(path), os.path.getsize(path))) for path in files]
    entries = [entry for tail in tails for entry in tail]
    if len(tails) > 1:
        entries.sort(key=lambda entry: entry[0], reverse=True)
    items = {item.key: item for _, item in entries}
    return Block("Molecule learnings", gathering.unseen(list(items.values())[:_ENTRIES]))


def locations(root: str) -> list[str]:
    home = os.path.expanduser("~")
    slugs = dict.fromkeys([re.sub(r"[^A-Za-z0-9]", "-", root), root.replace(os.sep, "-")])
    projects = os.path.join(home, ".claude", "projects")
    folders = [os.path.join(projects, slug, "memory") for slug in slugs]
    return [
        os.path.join(folder, FILE_NAME) for folder in [os.path.join(home, ".molecule"), *folders]
    ]


@lru_cache(maxsize=16)
def _tail(path: str, _state: object) -> list[tuple[str, Item]]:
    """Newest first, each with its time."""
    entries: list[tuple[str, Item]] = []
    with open(path, "rb") as file:
        encoding, mark = detect_encoding(file.read(400))
        length = file.seek(0, os.SEEK_END)
        for span in _TAIL_BYTES:
            # A multiple of four, so as not to start inside a UTF-16 or UTF-32 unit.
            start = file.seek(max((length - span) // 4 * 4, len(mark)))
            entries = []
            for line in reversed(
                re.split("[\r\n]", file.read(span + 4).decode(encoding, "replace"))
            ):
                if len(entries) < _ENTRIES and (entry := _entry(line)):
                    entries.append(entry)
            if len(entries) == _ENTRIES or start == len(mark):
                break
    return entries


def _entry(line: str) -> tuple[str, Item] | None:
    try:
        fields = {
            key.strip().lower(): value for key, value in json.loads(line.strip("\ufeff")).items()
        }
    except (ValueError, AttributeError, RecursionError):
        return None
    time, category, summary, action = (
        value.strip() if isinstance(value := fields.get(name), str) else ""
        for name in ("ts", "category", "summary", "next_action")
    )
    if not summary:
        return None
    label = " ".join(filter(None, [time[:10], category[:30]]))
    text = excerpt(
        (f"{label}: " if label else "") + summary + (f" Next: {action}" if action else "")
    )
    key = f"molecule:{hashlib.blake2b(text.encode(), digest_size=8).hexdigest()}"
    return time, Item([quote_line(text, 400), quote_line(text, 130)], key)
