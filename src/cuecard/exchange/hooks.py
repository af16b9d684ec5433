"""Holds the running import, and briefs on the newest entries of Molecule's file."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice

from cuecard.context.policies import SectionName
from cuecard.context.sections import Block, Item, Section, SectionInput
from cuecard.context.text import quote_line
from cuecard.core import Capability, Core
from cuecard.errors import InvalidError
from cuecard.exchange.desk import ImportDesk
from cuecard.exchange.molecule_entries import Entry, entry_of, locations
from cuecard.masking import excerpt
from cuecard.projects.git import file_stamp
from cuecard.textfile import detect_encoding, json_line

_ENTRIES = 10
_TAIL_BYTES = (32_768, 1_048_576)


class ExchangeCapability(Capability):
    def __init__(self, core: Core) -> None:
        self.imports = ImportDesk(core.pace)

    def sections(self) -> Mapping[SectionName, Section]:
        return {"molecule": _molecule}

    def close(self) -> None:
        self.imports.close()


@dataclass(frozen=True, slots=True)
class _Line:
    time: str
    card_id: str
    item: Item


def _molecule(inputs: SectionInput) -> Block | None:
    if not inputs.settings.briefing.molecule:
        return None
    files = [path for path in locations(inputs.cue.workspace.root) if os.path.isfile(path)]
    tails = [_tail(path, (file_stamp(path), os.path.getsize(path))) for path in files]
    entries = [entry for tail in tails for entry in tail]
    if len(tails) > 1:
        entries.sort(key=lambda entry: entry.time, reverse=True)
    # An entry that was imported may be in this briefing as a card already.
    items = {e.item.key: e.item for e in entries if e.card_id not in inputs.chosen}
    return Block("Molecule learnings", inputs.unseen(list(items.values())[:_ENTRIES]))


@lru_cache(maxsize=16)
def _tail(path: str, _state: object) -> list[_Line]:
    """Return the file's last entries, newest first."""
    entries: list[Entry] = []
    with open(path, "rb") as file:
        encoding, mark = detect_encoding(file.read(400))
        length = file.seek(0, os.SEEK_END)
        for span in _TAIL_BYTES:
            # A multiple of four, so as not to start inside a UTF-16 or UTF-32 unit.
            start = file.seek(max((length - span) // 4 * 4, len(mark)))
            text = file.read(span + 4).decode(encoding, "replace")
            lines = reversed(re.split("[\r\n]", text))
            entries = list(islice(chain.from_iterable(map(_entries, lines)), _ENTRIES))
            # The whole file may be one indented list.
            entries = entries or _entries(text)[:_ENTRIES]
            if len(entries) == _ENTRIES or start == len(mark):
                break
    return [_line(entry) for entry in entries]


def _entries(text: str) -> list[Entry]:
    """Return the entries of one JSON value, newest first, without those that are corrupt."""
    try:
        value = json.loads(json_line(text), strict=False)
    except (ValueError, RecursionError):
        return []
    objects = reversed(value) if isinstance(value, list) else [value]
    entries = (entry_of(fields) for fields in objects if isinstance(fields, dict))
    return [entry for entry in entries if entry.summary]


def _line(entry: Entry) -> _Line:
    # Imported only now: most users have no such file, and the date parser is slow to load.
    from cuecard.exchange.dates import moment

    try:
        time = moment("ts", entry.time).isoformat()
    except InvalidError:
        time = ""
    label = " ".join(filter(None, [time[:10] or entry.time[:30], entry.category[:30]]))
    action = f" Next: {entry.action}" if entry.action else ""
    text = excerpt((f"{label}: " if label else "") + entry.summary + action)
    key = f"molecule:{hashlib.blake2b(text.encode(), digest_size=8).hexdigest()}"
    return _Line(time, entry.card_id, Item([quote_line(text, 400), quote_line(text, 130)], key))
