"""`uninstall`: takes our entries out of the hosts' settings and, if asked, deletes our data."""

import contextlib
import os
import shutil
from pathlib import Path

from cuecard.edge.home import Home
from cuecard.errors import CuecardError, RefusedError
from cuecard.hosts import HOSTS
from cuecard.hosts.host import Place
from cuecard.hosts.settings.userfile import UserFile
from cuecard.install.places import Receipt, names_us
from cuecard.schema.install import Removal

# By name, because CUECARD_HOME may be a folder that holds other things too.
_OURS = (
    "activity.db*",
    "backups",
    "bin/cuecard_*",
    "bin/launcher",
    "endpoint",
    "history.db*",
    "hooks-checked",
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


def remove_entries(home: Home, places: list[Place]) -> Removal:
    """Remove our entries from each place. One that fails stays on the receipt."""
    receipt = Receipt.load(home)
    removal = Removal(files=[], errors=[])
    failed = []
    for place in places:
        try:
            _remove_from(home, place, receipt, removal.files)
        except CuecardError as error:
            failed.append(place)
            removal.errors.append(str(error))
    for folder in sorted(receipt.folders, reverse=True):
        # One that has gained other files stays.
        with contextlib.suppress(OSError):
            os.rmdir(folder)
    if os.path.isdir(home.root):
        receipt.places = failed
        receipt.save(home)
    removal.files = list(dict.fromkeys(removal.files))
    return removal


def purge_home(home: Home) -> list[str]:
    """Delete our files in the home, and return the names of the rest. Stop the manager first."""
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


def _remove_from(home: Home, place: Place, receipt: Receipt, changed: list[str]) -> None:
    def save(file: UserFile, text: str) -> None:
        if text != file.text:
            footprint = receipt.files.get(str(file.real))
            ours_alone = not text and (footprint is None or footprint.created)
            file.check_writable()
            file.replace(None if ours_alone else text)
            changed.append(str(file.path))

    host = HOSTS[place.host]
    for target in (*host.targets(place, home), *host.command_files(place)):
        if not names_us(target.path):
            continue
        file = UserFile(target.path)
        text = target.remove(file.text, receipt.files.get(str(file.real)))
        others = target.edits_after_removal(file.text)
        save(file, text)
        for other, other_text in others:
            save(other, other_text)
