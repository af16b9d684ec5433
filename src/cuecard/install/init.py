"""Adds our hooks and MCP server to the hosts' settings."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from cuecard import hosts
from cuecard.edge.home import Home
from cuecard.errors import CuecardError, InvalidError
from cuecard.install.layouts import targets, user_folder
from cuecard.install.receipt import Footprint, Place, Receipt
from cuecard.install.steps import user_steps
from cuecard.install.userfile import UserFile
from cuecard.projects.git import find_checkout
from cuecard.schema.install import Installation, WiredHost


def project_root(cwd: Path, environ: Mapping[str, str]) -> Path:
    """The checkout that holds `cwd`, or else `cwd`. A repository of dotfiles does not count."""
    checkout = find_checkout(str(cwd), os.path.realpath(environ.get("HOME") or Path.home()))
    return Path(checkout.root) if checkout else cwd


def choose_places(
    names: Sequence[str], project: Path | None, environ: Mapping[str, str]
) -> list[Place]:
    """The hosts that are named or, if none is, those that are installed."""
    places = [
        Place.here(hosts.find(name).name, project, environ)
        for name in dict.fromkeys(names or hosts.HOSTS)
    ]
    if project and project == places[0].user.resolve():
        raise InvalidError("Your home folder is not a project. Go to one, or use --scope user.")
    return places if names else [place for place in places if _is_present(place, environ)]


def install(
    home: Home, places: Sequence[Place], *, approve: bool | None = None, dry_run: bool = False
) -> Installation:
    """A host with a file that cannot be edited is left alone; the others are still wired."""
    receipt = Receipt.load(home)
    wired, errors = [], []
    for place in places:
        try:
            wired.append(_wire(home, place, receipt, approve, dry_run))
        except CuecardError as error:
            errors.append(str(error))
    return Installation(
        hosts=wired,
        dry_run=dry_run,
        errors=list(dict.fromkeys(errors)),
    )


def offers_approval(home: Home, places: Sequence[Place]) -> bool:
    """Whether some host can pre-approve our tools and has not done so."""

    def approval_differs(place: Place) -> bool:
        for plain, approving in zip(targets(place, home), targets(place, home, True), strict=True):
            text = plain.add(UserFile(plain.path).text, Footprint())
            if approving.add(text, Footprint()) != text:
                return True
        return False

    try:
        return any(map(approval_differs, places))
    except CuecardError:
        # `install` reports the file.
        return False


def _is_present(place: Place, environ: Mapping[str, str]) -> bool:
    host = hosts.HOSTS[place.host]
    if place.project and not host.hooks:
        return False
    folder = user_folder(place)
    on_path = any(shutil.which(name, path=environ.get("PATH", "")) for name in host.programs)
    return on_path or bool(folder and folder.is_dir())


def _wire(
    home: Home, place: Place, receipt: Receipt, approve: bool | None, dry_run: bool
) -> WiredHost:
    wanted = targets(place, home, approve)
    changes = []
    for target in wanted:
        file = UserFile(target.path)
        footprint = receipt.files.get(str(file.real)) if file.exists else None
        footprint = (footprint or Footprint(created=not file.exists)).model_copy(deep=True)
        if (text := target.add(file.text, footprint)) != file.text:
            file.check_writable()
            changes.append((file, text, footprint))
    if wanted and not dry_run:
        for file, _, footprint in changes:
            receipt.files[str(file.real)] = footprint
            receipt.folders |= {str(folder) for folder in file.missing_folders()}
        if changes or place not in receipt.places:
            receipt.places = [*(known for known in receipt.places if known != place), place]
            # First, so that an interrupted run can still be undone.
            receipt.save(home)
        for file, text, _ in changes:
            file.replace(text, 0o644 if place.project else 0o600)
    host = hosts.HOSTS[place.host]
    return WiredHost(
        name=host.name,
        title=host.title,
        mode="auto" if host.hooks else "manual-suggest",
        files=[str(target.path) for target in wanted],
        changed=[str(file.path) for file, _, _ in changes],
        steps=user_steps(place, home),
    )
