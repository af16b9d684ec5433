"""The manager's life: open the store, listen, publish the endpoint, and end when not needed."""

import asyncio
import contextlib
import ctypes
import gc
import logging
import os
import signal
import socket
import sys
import time
from functools import cache
from typing import Any

import uvicorn

from cuecard.app import App, as_refusal
from cuecard.edge import __version__
from cuecard.edge.deploy import deploy, mend_interpreter
from cuecard.edge.files import remove, write_fields
from cuecard.edge.home import Home
from cuecard.edge.installation import this_installation
from cuecard.manager.code_files import code_was_replaced
from cuecard.manager.front import Front
from cuecard.manager.listeners import Listeners, listen
from cuecard.manager.log import start_log
from cuecard.manager.state import Manager, load_token

log = logging.getLogger(__name__)

_WATCH_EVERY_S = 1
_FIRST_TIDY_AFTER_S = 20
_TIDY_EVERY_S = 3600
_RELEASE_EVERY_S = 10
# Loading the model would compete with the briefing that the manager was started for.
_BACKGROUND_AFTER_S = 0.1
_MCP_AFTER_S = 1.5
_LAST_REQUESTS_S = 3

_M_ARENA_MAX = -8


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, app: App) -> None:
        super().__init__(config)
        self._app = app

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # A command that waits for a team's server would hold up the exit, and then get no reason.
        await asyncio.to_thread(self._app.team.close)
        await super().shutdown(sockets)


def serve(home: Home, lock: int) -> int:
    """Run the manager and return its exit status. Until it is ready, stderr goes to its starter."""
    try:
        _share_one_heap()
        start_log(home)
        deploy(home)
        app = App(home)
        listeners = listen(home, app.core.settings.get().manager.port)
        app.core.url = f"http://127.0.0.1:{listeners.port}"
        manager = Manager(app, load_token(home), listeners.socket_path, listeners.port)
        _publish(manager)
    except Exception as error:
        print(as_refusal(home, error), file=sys.stderr, flush=True)
        return 1
    log.info("Manager %s started as process %s", __version__, os.getpid())
    gc.freeze()
    try:
        asyncio.run(_run(manager, listeners, lock))
    finally:
        if _owns_home(home, lock):
            remove(home.endpoint)
        listeners.close()
        app.close()
        log.info("Manager stopped")
    return 0


def _publish(manager: Manager) -> None:
    home = manager.app.core.home
    # With a socket, clients need no token, and it stays out of this file.
    way_in = {"socket": manager.socket} if manager.socket else {"token": manager.token}
    code = this_installation().fields()
    write_fields(home.endpoint, pid=os.getpid(), port=manager.port, **way_in, **code)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    try:
        remove(home.start_failure)
    except PermissionError:
        # On Windows a virtual environment's launcher keeps it open. An old one counts as none.
        os.utime(home.start_failure, (0, 0))


async def _run(manager: Manager, listeners: Listeners, lock: int) -> None:
    front = Front(manager)
    config = uvicorn.Config(
        front,
        interface="asgi3",
        http="httptools",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_LAST_REQUESTS_S,
    )
    server = _Server(config, manager.app)
    manager.stop = lambda: setattr(server, "should_exit", True)
    # Uvicorn raises the signal again once it has stopped, which would skip our own clean-up.
    signal.signal(signal.SIGTERM, lambda *_: manager.stop())
    watcher = asyncio.create_task(_watch(manager, server, lock))
    preparing = asyncio.create_task(_prepare_mcp(manager.app.core.home, front))
    await server.serve(listeners.sockets)
    watcher.cancel()
    preparing.cancel()


async def _prepare_mcp(home: Home, front: Front) -> None:
    """Load the MCP door before a host asks, because Codex does not wait for a slow server."""
    await asyncio.sleep(_MCP_AFTER_S)
    if os.path.exists(home.receipt):
        await front.prepare_mcp()


async def _watch(manager: Manager, server: uvicorn.Server, lock: int) -> None:
    app = manager.app
    await asyncio.sleep(_BACKGROUND_AFTER_S)
    await asyncio.to_thread(app.core.pace.give_way)
    app.start()
    next_tidy = time.monotonic() + _FIRST_TIDY_AFTER_S
    released = time.monotonic()
    while _owns_home(app.core.home, lock) and not app.is_damaged:
        if manager.socket and not os.path.exists(manager.socket):
            break  # Something has cleaned the temporary folder, and no client could reach us.
        if _may_exit(manager) and not await asyncio.to_thread(_is_busy, app) and _may_exit(manager):
            break
        with contextlib.suppress(OSError):
            mend_interpreter(app.core.home)
        if time.monotonic() - released > _RELEASE_EVERY_S:
            released = time.monotonic()
            await asyncio.to_thread(_release_free_memory)
        if time.monotonic() > next_tidy:
            next_tidy = time.monotonic() + _TIDY_EVERY_S
            try:
                await asyncio.to_thread(app.tidy)
            except Exception as error:
                manager.app.refusal(error)
        await asyncio.sleep(_WATCH_EVERY_S)
    server.should_exit = True


def _may_exit(manager: Manager) -> bool:
    return _is_idle(manager) or (not manager.in_flight and code_was_replaced())


def _is_idle(manager: Manager) -> bool:
    limit = manager.app.core.settings.get().manager.idle_minutes * 60
    return bool(limit) and not manager.in_flight and time.monotonic() - manager.last_used > limit


def _is_busy(app: App) -> bool:
    with contextlib.suppress(Exception):
        return app.is_busy()
    return False


def _owns_home(home: Home, lock: int) -> bool:
    try:
        return os.path.samestat(os.fstat(lock), os.stat(home.lock))
    except OSError:
        return False


def _share_one_heap() -> None:
    """Make glibc use one heap, or each thread would keep one as large as its largest event."""
    if libc := _glibc():
        libc.mallopt(_M_ARENA_MAX, 1)


def _release_free_memory() -> None:
    """Make glibc give back what large events and an unloaded model have freed."""
    if libc := _glibc():
        libc.malloc_trim(0)


@cache
def _glibc() -> Any:
    libc = ctypes.CDLL(None) if sys.platform == "linux" else None
    return libc if hasattr(libc, "malloc_trim") else None
