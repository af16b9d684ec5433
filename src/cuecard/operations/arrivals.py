"""A short memory of hook events: which came twice, and which announced one of our MCP calls."""

import threading
import time
from collections import OrderedDict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from cuecard.schema.events import Event

_DUPLICATE_WITHIN_S = 5
_CALL_WITHIN_S = 600  # The host may first ask the user to approve the call.
_SESSIONS = 1000


@dataclass(slots=True)
class Recent:
    """One session's last events. Its events are handled one at a time, under `lock`."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    keys: deque[tuple[str, float]] = field(default_factory=lambda: deque(maxlen=16))

    def is_duplicate(self, event: Event) -> bool:
        now = time.monotonic()
        # Arrivals interleave. But a key that is not unique is new once another came between.
        earlier = list(self.keys) if event.key_is_unique else list(self.keys)[-1:]
        if event.key and any(
            k == event.key and now - at < _DUPLICATE_WITHIN_S for k, at in earlier
        ):
            return True
        self.keys.append((event.key, now))
        return False


@dataclass(frozen=True, slots=True)
class Announced:
    session: str
    agent: str
    project: str
    cwd: str
    call_id: str
    tool: str
    arguments: Mapping[str, Any]
    at: float


class Arrivals:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sessions: OrderedDict[str, Recent] = OrderedDict()
        self._calls: deque[Announced] = deque(maxlen=64)

    def of(self, session: str) -> Recent:
        with self._lock:
            recent = self._sessions.setdefault(session, Recent())
            self._sessions.move_to_end(session)
            if len(self._sessions) > _SESSIONS:
                self._sessions.popitem(last=False)
            return recent

    def announce(self, event: Event, agent: str, project: str) -> None:
        tool = event.tool
        if not tool or tool.kind != "cuecard":
            return
        with self._lock:
            if event.moment == "before_tool":
                call = (tool.id, tool.name, tool.arguments, time.monotonic())
                self._calls.append(Announced(event.session, agent, project, event.cwd, *call))
            else:
                for done in [
                    c for c in self._calls if (c.session, c.call_id) == (event.session, tool.id)
                ]:
                    self._calls.remove(done)

    def claim(
        self, call_id: str, tool: str, arguments: Mapping[str, Any], project: str | None
    ) -> Announced | None:
        """By the call's id, or else by an equal call that just one session here announced."""
        cutoff = time.monotonic() - _CALL_WITHIN_S
        with self._lock:
            found = [call for call in self._calls if call_id and call.call_id == call_id] or [
                call
                for call in self._calls
                if (call.tool, call.arguments) == (tool, arguments)
                and call.at > cutoff
                and project in (None, call.project)
            ]
            if len({call.session for call in found}) != 1:
                return None
            self._calls.remove(found[-1])
            return found[-1]
