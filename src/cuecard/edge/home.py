"""The folder that holds all of a user's state, and the names of the files in it."""

import os
import sys

from . import endpoint


class Home:
    """The paths in a home, as strings: importing `pathlib` would double a hook's time."""

    def __init__(self, root: "str | os.PathLike[str] | None" = None) -> None:
        self.root = os.path.abspath(os.path.expanduser(root or _default_root()))
        self.store = self.path("store.db")
        self.activity = self.path("activity.db")
        self.index = self.path("index.db")
        self.history = self.path("history.db")
        self.settings = self.path("settings.toml")
        self.backups = self.path("backups")
        self.receipt = self.path("install.json")
        self.log = self.path("manager.log")
        self.token = self.path("token")
        self.endpoint = self.path(endpoint.FILE_NAME)
        self.lock = self.path(endpoint.LOCK_NAME)
        self.start_failure = self.path("start-failure")
        self.launcher = self.path("bin", "launcher")
        self.installations = self.path("bin", "cuecard_installations")
        self.hook_batch_file = self.path("bin", "cuecard_hook.cmd")
        self.hook_script = self.path("bin", "cuecard_hook.py")
        self.relay_script = self.path("bin", "cuecard_mcp.py")
        self.revive_script = self.path("bin", "cuecard_revive.py")

    def path(self, *parts: str) -> str:
        return os.path.join(self.root, *parts)

    @property
    def python(self) -> str:
        """The interpreter of the hook stub and the relay: a link, so that upgrades keep trust."""
        if sys.platform == "win32":
            return base_interpreter()
        return self.path("bin", "python")

    def create(self) -> None:
        os.makedirs(self.root, mode=0o700, exist_ok=True)


def base_interpreter() -> str:
    """Return the interpreter that the virtual environment was made from, by the name it was given.

    Links outside the environment are not followed: package managers keep those, and on an upgrade
    remove the folder that they led to.
    """
    path = sys.executable
    if sys.prefix == sys.base_prefix:
        return path
    while os.path.dirname(path) == os.path.dirname(sys.executable):
        if not os.path.islink(path):
            return str(getattr(sys, "_base_executable", path))
        path = os.path.join(os.path.dirname(path), os.readlink(path))
    return path


def _default_root() -> str:
    if explicit := os.environ.get("CUECARD_HOME"):
        return explicit
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    elif sys.platform == "darwin":
        base = "~/Library/Application Support"
    else:
        base = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    return os.path.join(base, "cuecard")
