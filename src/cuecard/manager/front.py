"""The first stop of every request. It admits it, and passes it to the right door."""

import asyncio
import json
import threading
import time
from collections.abc import Callable

from cuecard.edge.lifecycle import STOP_PATH
from cuecard.errors import CuecardError
from cuecard.manager.admission import RABI_PREFIX, RABI_PROBE, admit
from cuecard.manager.asgi import (
    MAX_REQUEST_BYTES,
    Asgi,
    Message,
    Receive,
    Scope,
    Send,
    may_be_too_deep,
    parse_json,
    read_body,
    refuse,
    replaying,
    respond,
)
from cuecard.manager.code_files import code_was_replaced
from cuecard.manager.hooks import HOOKS_PREFIX, HookDoor
from cuecard.manager.state import Manager

_WATCHERS = ("/v1/health", "/v1/manager")


class Front:
    def __init__(self, manager: Manager) -> None:
        self._manager = manager
        self._hooks = HookDoor(manager)
        self._api = _Lazy(manager, _load_api)
        self._mcp = _Lazy(manager, _load_mcp)
        self._console = _Lazy(manager, _load_console)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        manager = self._manager
        answered = False

        async def noting(message: Message) -> None:
            nonlocal answered
            answered = True
            await send(message)

        manager.in_flight += 1
        try:
            admit(manager, scope)
            # Asking whether the manager runs must not be what keeps it running.
            if scope["path"] not in _WATCHERS:
                manager.last_used = time.monotonic()
            await self._route(scope, receive, noting)
        except Exception as error:
            if not answered:
                await _refuse(scope, send, manager.app.refusal(error))
        finally:
            manager.in_flight -= 1

    async def prepare_mcp(self) -> None:
        await self._mcp.load()

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"]
        if path.startswith(HOOKS_PREFIX) and scope["method"] == "POST":
            await self._hooks(scope, receive, send)
        elif path == "/v1/health":
            await self._health(send)
        elif path == STOP_PATH and scope["method"] == "POST":
            self._manager.stop()
            await respond(send, 200, b'{"ok":true}')
        elif path == RABI_PROBE:
            await respond(send, 200, _rabi_identity())
        else:
            body = await read_body(receive, MAX_REQUEST_BYTES)
            if may_be_too_deep(body):
                await asyncio.to_thread(parse_json, body)
            await _noting_hang_up(self._door(scope), scope, body, receive, send)

    async def _health(self, send: Send) -> None:
        if self._manager.in_flight == 1 and code_was_replaced():
            self._manager.stop()
            await respond(send, 503, b'{"ok":false}')
        else:
            await respond(send, 200, b'{"ok":true}')

    def _door(self, scope: Scope) -> Asgi:
        if scope.get("cuecard.console"):
            return self._console
        return self._mcp if scope["path"].rstrip("/") == "/mcp" else self._api


async def _refuse(scope: Scope, send: Send, error: CuecardError) -> None:
    if not scope["path"].startswith(RABI_PREFIX):
        return await refuse(send, error)
    # RabiRoute's plugin shows the user `message`.
    fields = {"error": str(error), "code": -1, "message": str(error)}
    return await respond(send, error.status, json.dumps(fields).encode())


def _rabi_identity() -> bytes:
    """Return what RabiRoute's current plugin asks for before each call. None of it is secret."""
    ids = {"applicationGenerationId": "cuecard", "managerInstanceId": "cuecard"}
    return json.dumps(ids | {"health": {"live": True, "state": "healthy"}}).encode()


async def _noting_hang_up(
    door: Asgi, scope: Scope, body: bytes, receive: Receive, send: Send
) -> None:
    """Pass a request to its door, and set its event if the client leaves before the answer."""
    cancelled = scope["cuecard.cancelled"] = threading.Event()

    async def watch() -> None:
        await receive()
        cancelled.set()

    async def answer(message: Message) -> None:
        watcher.cancel()
        await send(message)

    watcher = asyncio.create_task(watch())
    try:
        await door(scope, replaying(body, receive), answer)
    finally:
        watcher.cancel()


class _Lazy:
    """A door whose libraries load on its first request, off the event loop."""

    def __init__(self, manager: Manager, load: Callable[[Manager], Asgi]) -> None:
        self._manager = manager
        self._load = load
        self._door: Asgi | None = None
        self._loading = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (await self.load())(scope, receive, send)

    async def load(self) -> Asgi:
        async with self._loading:
            if self._door is None:
                self._door = await asyncio.to_thread(self._load, self._manager)
            return self._door


def _load_api(manager: Manager) -> Asgi:
    from cuecard.manager.api import build_api

    return build_api(manager)


def _load_mcp(manager: Manager) -> Asgi:
    from cuecard.manager.mcp.server import McpDoor

    return McpDoor(manager)


def _load_console(manager: Manager) -> Asgi:
    from cuecard.console.site import build_console

    return build_console(manager.app, manager.sign_ins)
