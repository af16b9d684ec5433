"""A short memory of hook events: which came twice, and which announced one of our MCP calls."""

import threading
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache

from cuecard.schema.events import Event
from cuecard.schema.projects import Workspace

_DUPLICATE_WITHIN_S = 5
_CALL_WITHIN_S = 600  # The host may first ask the user to approve the call.
_SESSIONS = 1000


@dataclass(slots=True)
class Recent:
    """One session's last events. Its events are handled one at a time, under `lock`."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    keys: deque[tuple[str, float]] = field(default_factory=lambda: deque(maxlen=16))
    has_stopped: bool = False
    """Its last event was the end of a turn."""

    def is_duplicate(self, event: Event) -> bool:
        now = time.monotonic()
        # Arrivals interleave. But a key that is not unique is new once another came between.
        earlier = list(self.keys) if event.key_is_unique else list(self.keys)[-1:]
        if event.key and any(
            k == event.key and now - at < _DUPLICATE_WITHIN_S for k, at in earlier
        ):
            return True
        self.keys.append((event.key, now))
        self.has_stopped = event.moment == "stop"
        return False


class DuplicateEvents:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sessions: LRUCache[str, Recent] = LRUCache(_SESSIONS)

    def of(self, session: str) -> Recent:
        with self._lock:
            return self._sessions.setdefault(session, Recent())


@dataclass(frozen=True, slots=True)
class Announced:
    """A call of one of our MCP tools that a hook has reported."""

    session: str
    agent: str
    workspace: Workspace
    call_id: str
    tool: str
    arguments: Mapping[str, Any]
    at: float


class PendingMcpCalls:
    """Tells which session an MCP call comes from, since most hosts say so only to their hooks."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls: deque[Announced] = deque(maxlen=64)

    def announce(self, event: Event, agent: str, workspace: Workspace) -> None:
        tool = event.tool
        if not tool or tool.kind != "cuecard":
            return
        with self._lock:
            if event.moment == "before_tool":
                call = (tool.id, tool.name, tool.arguments, time.monotonic())
                self._calls.append(Announced(event.session, agent, workspace, *call))
            else:
                for done in [
                    c for c in self._calls if (c.session, c.call_id) == (event.session, tool.id)
                ]:
                    self._calls.remove(done)

    def claim(
        self, call_id: str, tool: str, arguments: Mapping[str, Any], project: str | None
    ) -> Announced | None:
        """Take the announcement with this id, or an equal one that just one session has made."""
        cutoff = time.monotonic() - _CALL_WITHIN_S
        with self._lock:
            found = [call for call in self._calls if call_id and call.call_id == call_id] or [
                call
                for call in self._calls
                if (call.tool, call.arguments) == (tool, arguments)
                and call.at > cutoff
                and project in (None, call.workspace.project)
            ]
            if len({call.session for call in found}) != 1:
                return None
            self._calls.remove(found[-1])
            return found[-1]
