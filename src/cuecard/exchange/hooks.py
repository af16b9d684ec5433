"""Holds the running import, and briefs on the newest entries of Molecule's file."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from cuecard.context.policies import SectionName
from cuecard.context.sections import Block, Item, Section, SectionInput
from cuecard.context.text import quote_line
from cuecard.core import Capability, Core
from cuecard.errors import InvalidError
from cuecard.exchange.import_queue import ImportQueue
from cuecard.exchange.molecule import MoleculeEntry, locations, newest_entries
from cuecard.exchange.values import parse_time
from cuecard.files import file_stamp
from cuecard.masking import excerpt

_ENTRIES = 10


class ExchangeCapability(Capability):
    def __init__(self, core: Core) -> None:
        self.imports = ImportQueue(core.pace)

    def sections(self) -> Mapping[SectionName, Section]:
        return {"molecule": _molecule}

    def close(self) -> None:
        self.imports.close()


@dataclass(frozen=True, slots=True)
class _BriefingEntry:
    time: str
    card_id: str
    item: Item


def _molecule(inputs: SectionInput) -> Block | None:
    """Return the briefing's section with the newest Molecule entries of this project."""
    if not inputs.settings.briefing.molecule:
        return None
    files = [path for path in locations(inputs.cue.workspace.root) if os.path.isfile(path)]
    per_file = [_newest(path, file_stamp(path)) for path in files]
    entries = [entry for newest in per_file for entry in newest]
    if len(per_file) > 1:
        entries.sort(key=lambda entry: entry.time, reverse=True)
    # An entry that was imported may be in this briefing as a card already.
    items = {e.item.key: e.item for e in entries if e.card_id not in inputs.chosen}
    return Block("Molecule learnings", inputs.unseen(list(items.values())[:_ENTRIES]))


@lru_cache(maxsize=16)
def _newest(path: str, _stamp: object) -> list[_BriefingEntry]:
    """Return a file's last entries, newest first."""
    return [_briefing_entry(entry) for entry in newest_entries(Path(path), _ENTRIES)]


def _briefing_entry(entry: MoleculeEntry) -> _BriefingEntry:
    try:
        time = parse_time("ts", entry.time).isoformat()
    except InvalidError:
        time = ""
    parts = (time[:10] or entry.time, entry.role, entry.category)
    label = " ".join(part[:30] for part in parts if part)
    action = f" Next: {entry.action}" if entry.action else ""
    text = excerpt((f"{label}: " if label else "") + entry.summary + action)
    key = f"molecule:{hashlib.blake2b(text.encode(), digest_size=8).hexdigest()}"
    return _BriefingEntry(
        time, entry.card_id, Item([quote_line(text, 400), quote_line(text, 130)], key)
    )
