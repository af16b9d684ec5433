"""Finds the hosts and scopes that Cuecard should be installed in, and those that it is in."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import Field, ValidationError

from cuecard.edge.home import Home
from cuecard.errors import InvalidError
from cuecard.files import remove, write_atomically
from cuecard.hosts import HOSTS, SERVER, find
from cuecard.hosts.host import Place
from cuecard.hosts.settings.jsontext import Footprint
from cuecard.projects.git import find_checkout
from cuecard.schema.base import Record


class Receipt(Record):
    """What `init` did, so that `uninstall` can undo it. It holds no setting of the user's."""

    places: list[Place] = Field(default_factory=list)
    files: dict[str, Footprint] = Field(default_factory=dict)
    folders: set[str] = Field(default_factory=set)
    """The folders that `init` created."""

    @classmethod
    def load(cls, home: Home) -> "Receipt":
        try:
            return cls.model_validate_json(Path(home.receipt).read_bytes())
        except (OSError, ValidationError):
            # Our entries can still be recognised in the usual places.
            return cls()

    def save(self, home: Home) -> None:
        if self.places:
            write_atomically(home.receipt, self.model_dump_json(indent=1).encode())
        else:
            remove(home.receipt)


def project_root(cwd: Path, environ: Mapping[str, str]) -> Path:
    """Return the checkout that holds `cwd`, or else `cwd`. A dotfiles repository is ignored."""
    checkout = find_checkout(str(cwd), os.path.realpath(environ.get("HOME") or Path.home()))
    return Path(checkout.root) if checkout else cwd


def choose_places(
    names: Sequence[str], project: Path | None, environ: Mapping[str, str]
) -> list[Place]:
    """Return the places of the named hosts or, if none is named, of those on this machine."""
    places = [find(name).place(project, environ) for name in dict.fromkeys(names or HOSTS)]
    if project and project == places[0].user.resolve():
        raise InvalidError("Your home folder is not a project. Go to one, or use --scope user.")
    return places if names else [place for place in places if _is_present(place, environ)]


def installed_places(home: Home, project: Path, environ: Mapping[str, str]) -> list[Place]:
    """Return the places on the receipt and, in case it is gone, the usual ones that name us."""
    usual = [host.place(folder, environ) for host in HOSTS.values() for folder in (None, project)]
    found = [
        place
        for place in usual
        if any(names_us(target.path) for target in HOSTS[place.host].targets(place, home)[:1])
    ]
    by_files: dict[tuple[object, ...], Place] = {}
    for place in (*Receipt.load(home).places, *found):
        paths = [target.path for target in HOSTS[place.host].targets(place, home)]
        by_files.setdefault((place.host, *paths[:1]), place)
    return list(by_files.values())


def names_us(path: Path) -> bool:
    """Return True if the file mentions one of our scripts."""
    try:
        return path.is_file() and f"{SERVER}_".encode() in path.read_bytes()
    except OSError:
        return False


def _is_present(place: Place, environ: Mapping[str, str]) -> bool:
    host = HOSTS[place.host]
    if place.project and not host.hooks:
        return False
    on_path = any(shutil.which(name, path=environ.get("PATH", "")) for name in host.programs)
    files = [] if place.project else host.targets(place, Home())[:1]
    folders = [host.user_folder(place), *(file.path.parent for file in files)]
    return on_path or (host.folder is not None and any(folder.is_dir() for folder in folders))
