"""`POST /v1/hooks/{host}`: a host's raw event in, and exactly what the hook prints out."""

import asyncio
import logging
import math
import time
from concurrent.futures import ThreadPoolExecutor

from cuecard import hosts
from cuecard.edge.hook import MAX_EVENT_BYTES
from cuecard.edge.shell_variables import unpack
from cuecard.errors import InvalidError
from cuecard.manager.asgi import Receive, Scope, Send, header, parse_json, query, read_body, respond
from cuecard.manager.cutting import KEPT_BYTES, MOST_PARSED_BYTES, cut, cut_aside
from cuecard.manager.state import Manager

log = logging.getLogger(__name__)

HOOKS_PREFIX = "/v1/hooks/"
PROBE_EVENT = "CuecardProbe"
_THREADS = 8


class HookDoor:
    """Answers hooks on threads of its own, so that no slow request can hold one up."""

    def __init__(self, manager: Manager) -> None:
        self._app = manager.app
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="hook")
        self._for_large = ThreadPoolExecutor(1, thread_name_prefix="large-hook")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._app.core.pace.urgent():
            body = await read_body(receive, MAX_EVENT_BYTES)
            loop = asyncio.get_running_loop()
            # Large events wait for each other, and so never take all the threads.
            threads = self._for_large if len(body) > KEPT_BYTES else self._threads
            reply = await loop.run_in_executor(threads, self._reply, scope, body)
            await respond(send, 200, reply.encode("utf-8", "replace"))

    def _reply(self, scope: Scope, body: bytes) -> str:
        host = hosts.find(scope["path"].removeprefix(HOOKS_PREFIX)).name
        try:
            return self._answer(host, scope, body)
        except InvalidError as error:
            log.warning("A %s hook was skipped: %s", host, error)
            return ""

    def _answer(self, host: str, scope: Scope, body: bytes) -> str:
        payload = _payload(body)
        if not isinstance(payload, dict):
            raise InvalidError(f"Its {len(body)} bytes are not a JSON object.")
        if payload.get("hook_event_name") == PROBE_EVENT:
            return "ok"
        markers = frozenset(header(scope, b"x-cuecard-markers").split(","))
        event = hosts.parse(host, payload, query(scope).get("event", ""), markers)
        if event is None:
            return ""
        self._app.github.note_shell(event.cwd, unpack(header(scope, b"x-cuecard-shell")))
        stub_deadline = _number(header(scope, b"x-cuecard-deadline")) or math.inf
        deadline = time.monotonic() + stub_deadline - time.time()
        parent = int(_number(header(scope, b"x-cuecard-parent")))
        return hosts.render(event, self._app.answer(event, deadline, parent))


def _payload(body: bytes) -> object:
    if len(body) > MOST_PARSED_BYTES:
        return parse_json(cut_aside(body))
    return cut(parse_json(body)) if len(body) > KEPT_BYTES else parse_json(body)


def _number(text: str) -> float:
    return float(text) if text.replace(".", "", 1).isdecimal() and len(text) < 30 else 0
