"""Tells whether the other end of a loopback connection is a program of this user."""

import os
import sys
from pathlib import Path

_TABLES = ("/proc/net/tcp", "/proc/net/tcp6")


def is_another_users(client_port: int, server_port: int) -> bool:
    """Return True unless this user owns the client's socket. Only Linux tells; elsewhere, False."""
    if sys.platform != "linux":
        return False
    ports = (f"{client_port:04X}", f"{server_port:04X}")
    tables = (Path(table).read_text("ascii") for table in _TABLES if os.path.exists(table))
    rows = (line.split() for table in tables for line in table.splitlines()[1:])
    # A closed socket has no inode, and the kernel then shows it as root's.
    owners = {row[7] for row in rows if (row[1][-4:], row[2][-4:]) == ports and row[9] != "0"}
    return owners != {str(os.geteuid())}
