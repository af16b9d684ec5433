"""The private Unix socket and the loopback port."""

import contextlib
import hashlib
import logging
import os
import socket
import stat
import sys
import tempfile
from dataclasses import dataclass

from cuecard.edge.files import remove
from cuecard.edge.home import Home

log = logging.getLogger(__name__)

_LONGEST_SOCKET_PATH = 100  # 104 on macOS and 108 on Linux.
_SOCKET_NAME = "manager.sock"
_BACKLOG = 512


@dataclass(frozen=True)
class Listeners:
    sockets: list[socket.socket]
    socket_path: str | None
    port: int
    own_folder: str | None = None

    def close(self) -> None:
        """Remove a socket outside the home. One inside may be a newer manager's by now."""
        if self.own_folder and self.socket_path:
            with contextlib.suppress(OSError):
                remove(self.socket_path)
                os.rmdir(self.own_folder)


def listen(home: Home, wanted_port: int) -> Listeners:
    tcp = _loopback(wanted_port)
    # asyncio sets this only on sockets that name their protocol. Without it, each reply on a kept
    # connection waits 40 ms between its head and its body.
    tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = tcp.getsockname()[1]
    if sys.platform == "win32":
        return Listeners([tcp], None, port)
    fits = len(os.fsencode(home.path(_SOCKET_NAME))) <= _LONGEST_SOCKET_PATH
    own_folder = None if fits else _short_folder(home)
    path = os.path.join(own_folder or home.root, _SOCKET_NAME)
    remove(path)
    unix = socket.socket(socket.AF_UNIX)
    unix.bind(path)
    os.chmod(path, 0o600)
    unix.listen(_BACKLOG)
    return Listeners([unix, tcp], path, port, own_folder)


def _loopback(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port), backlog=_BACKLOG)
    except OSError as error:
        if not port:
            raise
        log.warning("Cannot use manager.port %s (%s); the system picks one", port, error.strerror)
        return _loopback(0)


def _short_folder(home: Home) -> str:
    """Return a folder for the socket of a home that is too deep. A restart finds the same one."""
    digest = hashlib.sha256(os.fsencode(home.root)).hexdigest()[:16]
    folder = f"/tmp/cuecard-{os.getuid()}-{digest}"
    with contextlib.suppress(FileExistsError):
        os.mkdir(folder, 0o700)
    info = os.lstat(folder)
    if stat.S_ISDIR(info.st_mode) and info.st_uid == os.getuid() and not info.st_mode & 0o077:
        return folder
    return tempfile.mkdtemp(prefix="cuecard-", dir="/tmp")
