"""Starts processes that share nothing with the hook or the host."""

import os
import sys
import time

from .home import Home
from .processes import recorded_pid

# Hooks inherit the user's model key, so only these variables are passed on.
_NAMES = frozenset(
    [
        *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LANGUAGE", "TZ", "GH_CONFIG_DIR"),
        *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "DBUS_SESSION_BUS_ADDRESS"),
        *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
        *("NODE_EXTRA_CA_CERTS", "SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PATHEXT"),
        *("TEMP", "TMP", "COMSPEC", "USERNAME", "PROGRAMDATA", "SYSTEMDRIVE"),
    ]
)
_PREFIXES = ("LC_", "XDG_", "HF_", "CUECARD_")
# A process with no console at all would open a window for each program that it starts.
_HIDDEN_CONSOLE = 0x0800_0000 | 0x200  # CREATE_NO_WINDOW, CREATE_NEW_PROCESS_GROUP


def allowed_environment() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if name.upper() in _NAMES or name.startswith(_PREFIXES)
    }


def spawn_manager(home: Home, python: str, lock: int) -> None:
    """Start a detached manager. It takes over the lock, so that a second can never start."""
    import subprocess

    command = [python, "-P", "-m", "cuecard.manager", home.root]
    nowhere = subprocess.DEVNULL
    # An error on import comes before the manager has a log of its own.
    with open(home.start_failure, "wb", opener=lambda p, f: os.open(p, f, 0o600)) as errors:
        if sys.platform == "win32":
            manager = subprocess.Popen(
                command, stdin=nowhere, stdout=nowhere, stderr=errors, cwd=home.root,
                env=allowed_environment(), creationflags=_HIDDEN_CONSOLE,
            )  # fmt: skip
            # The lock stays ours until the manager has written its id, and waits for it.
            while manager.poll() is None and not recorded_pid(home):
                time.sleep(0.01)
        else:
            # The child forks at once and exits, which leaves the manager nobody's child.
            subprocess.Popen(
                [*command, str(lock)], stdin=nowhere, stdout=nowhere, stderr=errors, cwd=home.root,
                env=allowed_environment(), start_new_session=True, pass_fds=[lock],
            ).wait()  # fmt: skip


def spawn_reviver(home: Home) -> None:
    """Start a process that replaces a hung manager, so that no host waits for that check."""
    command = [sys.executable, "-I", "-S", home.revive_script]
    if sys.platform == "win32":
        import subprocess

        nowhere = subprocess.DEVNULL
        subprocess.Popen(
            command, stdin=nowhere, stdout=nowhere, stderr=nowhere,
            env=allowed_environment(), creationflags=_HIDDEN_CONSOLE,
        )  # fmt: skip
        return
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)]
    os.posix_spawn(sys.executable, command, allowed_environment(), file_actions=quiet, setsid=True)
