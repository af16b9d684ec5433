"""Deletes what Cuecard has stored."""

import contextlib
import shutil
from pathlib import Path

from cuecard.edge.home import Home
from cuecard.errors import RefusedError

# By name, because CUECARD_HOME may be a folder that holds other things too.
_OURS = (
    "activity.db*",
    "backups",
    "bin/cuecard_*",
    "bin/launcher",
    "endpoint",
    "index.db*",
    "install.json",
    "keys.json",
    "manager.lock",
    "manager.log*",
    "manager.sock",
    "models.json",
    "replaced",
    "revive.lock",
    "scratch",
    "settings.toml",
    "start-failure",
    "store.db*",
    "team-servers.json",
    "token",
)
# What `write_atomically` leaves when it is killed. That of keys.json holds a key.
_HALF_WRITTEN = ".????????.tmp"


def purge_home(home: Home) -> list[str]:
    """The manager must have stopped. Returns the names of what is left in the home."""
    root = Path(home.root)
    patterns = [*_OURS, *(name + _HALF_WRITTEN for name in _OURS)]
    paths = [path for pattern in patterns for path in root.glob(pattern)]
    if Path(home.launcher) in paths:
        paths += [*root.glob("bin/python"), *root.glob("bin/python.[0-9]*")]
    try:
        for path in paths:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
    except OSError as error:
        raise RefusedError(
            f"Cannot delete {error.filename}: {error.strerror}. Fix that, then try again."
        ) from None
    for folder in (root / "bin", root):
        with contextlib.suppress(OSError):
            folder.rmdir()
    return sorted(path.name for path in root.glob("*"))
