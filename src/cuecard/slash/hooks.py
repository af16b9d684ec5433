"""Holds what a command has shown a session, until its next step."""

import threading
from typing import TYPE_CHECKING

from cachetools import TTLCache

from cuecard.capture import review
from cuecard.core import Capability, Core, HookCall
from cuecard.edge.markers import find_markers
from cuecard.hosts.slash_commands import COMMANDS, typed_command
from cuecard.schema.capture import ReviewItem
from cuecard.schema.events import Reply

if TYPE_CHECKING:
    from cuecard.slash.batches import Batch

_SESSIONS = 200
_WAIT_S = 12 * 3600


class SlashCapability(Capability):
    def __init__(self, core: Core) -> None:
        self._core = core
        self._lock = threading.Lock()
        self._doubts: TTLCache[str, list[ReviewItem]] = TTLCache(_SESSIONS, _WAIT_S)
        self._batches: TTLCache[str, Batch] = TTLCache(_SESSIONS, _WAIT_S)

    def observe(self, hook: HookCall) -> Reply | None:
        self._end_doubts(hook)
        name, words = typed_command(hook.event.typed)
        if not name or (name == "remember" and words):
            return None
        # A host may pass the command on as typed: headless, or where the files are missing.
        return Reply(context=f"Cuecard: the user has run a command of ours. {COMMANDS[name].text}")

    def _end_doubts(self, hook: HookCall) -> None:
        """Take `[cue:keep ID]` on a doubt that `review` listed to say that the card still holds."""
        markers = find_markers(hook.event.typed, ("keep",))
        kept = {id for _, named in markers for id in named.replace(",", " ").split()}
        with self._lock:
            doubts = self._doubts.get(hook.event.session, []) if kept else []
        for item in doubts:
            if kept & {item.card.id, item.other and item.other.id}:
                review.dismiss(self._core.cards, item)

    def forget_cards(self, ids: set[str]) -> None:
        with self._lock:
            self._doubts.clear()
            self._batches.clear()

    def forget_project(self, project: str) -> None:
        self.forget_cards(set())

    def note_doubts(self, session: str, doubts: list[ReviewItem]) -> None:
        with self._lock:
            self._doubts[session] = doubts

    def open_batch(self, caller: str, batch: "Batch") -> None:
        with self._lock:
            self._batches[caller] = batch

    def take_batch(self, caller: str) -> "Batch | None":
        with self._lock:
            return self._batches.pop(caller, None)
