"""Holds the running import, follows instruction files, and briefs on Molecule's newest entries."""

import hashlib
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from time import monotonic

from cuecard.context.policies import SectionName
from cuecard.context.sections import Block, Item, Section, SectionInput
from cuecard.context.text import quote_line
from cuecard.core import Capability, Core, HookCall
from cuecard.errors import InvalidError
from cuecard.exchange.following import Follower
from cuecard.exchange.import_queue import ImportQueue
from cuecard.exchange.journal import PastImports
from cuecard.exchange.molecule import MoleculeEntry, locations, newest_entries
from cuecard.exchange.source_items import SourceItems
from cuecard.exchange.values import parse_time
from cuecard.files import file_stamp
from cuecard.masking import excerpt
from cuecard.schema.cards import project_shelf
from cuecard.schema.events import Reply
from cuecard.schema.projects import Workspace

_ENTRIES = 10
_LONGEST_WAIT_S = 20
_TIME_FOR_THE_REPLY_S = 1.2


class ExchangeCapability(Capability):
    def __init__(self, core: Core, has_team: Callable[[str], bool]) -> None:
        self._store = core.store
        self.has_team = has_team
        """Says whether a server passes a shelf's cards to teammates."""
        self.imports = ImportQueue(core.pace)
        self.follower = Follower(core, self.imports, has_team)

    def visit(self, workspace: Workspace) -> None:
        """Take up changed instruction files before a command or a tool runs."""
        self.follower.refresh(workspace, _LONGEST_WAIT_S)

    def observe(self, hook: HookCall) -> Reply | None:
        if hook.event.moment not in ("session_start", "prompt"):
            return None
        left = hook.deadline - monotonic() - _TIME_FOR_THE_REPLY_S
        is_start = hook.event.moment == "session_start"
        self.follower.refresh(hook.workspace, min(max(left, 0), _LONGEST_WAIT_S), is_start=is_start)
        return Reply(notice=self.follower.news(hook.workspace.project))

    def sections(self) -> Mapping[SectionName, Section]:
        return {"molecule": _molecule}

    def close(self) -> None:
        self.imports.close()
        self.follower.close()

    def is_busy(self) -> bool:
        return self.follower.is_busy()

    def tidy(self) -> None:
        PastImports(self._store).expire()

    def forget_project(self, project: str) -> None:
        SourceItems(self._store).forget_shelf(project_shelf(project))
        self._store.after_commit(self.follower.reload)

    def move_project(self, source: str, target: str) -> None:
        shelves = (project_shelf(source), project_shelf(target))
        SourceItems(self._store).move_shelf(*shelves)
        PastImports(self._store).move_project((source, target), shelves)
        self._store.after_commit(self.follower.reload)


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
