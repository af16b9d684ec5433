"""Takes our entries out of the hosts' settings."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from cuecard.edge.home import Home
from cuecard.errors import CuecardError
from cuecard.hosts import HOSTS, SERVER
from cuecard.install import codex_trust
from cuecard.install.layouts import targets
from cuecard.install.receipt import Place, Receipt
from cuecard.install.userfile import UserFile
from cuecard.schema.install import Removal


def installed_places(home: Home, project: Path, environ: Mapping[str, str]) -> list[Place]:
    """Those on the receipt, and the usual ones that name us, in case the receipt is gone."""
    usual = [Place.here(host, folder, environ) for host in HOSTS for folder in (None, project)]
    found = [
        place
        for place in usual
        if any(_names_us(target.path) for target in targets(place, home)[:1])
    ]
    by_files: dict[tuple[object, ...], Place] = {}
    for place in (*Receipt.load(home).places, *found):
        paths = [target.path for target in targets(place, home)]
        by_files.setdefault((place.host, *paths[:1]), place)
    return list(by_files.values())


def unwire(home: Home, places: list[Place]) -> Removal:
    receipt = Receipt.load(home)
    removal = Removal(files=[], errors=[])
    failed = []
    for place in places:
        try:
            _unwire_place(home, place, receipt, removal.files)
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


def _names_us(path: Path) -> bool:
    try:
        return path.is_file() and f"{SERVER}_".encode() in path.read_bytes()
    except OSError:
        return False


def _unwire_place(home: Home, place: Place, receipt: Receipt, changed: list[str]) -> None:
    def save(file: UserFile, text: str) -> None:
        if text != file.text:
            footprint = receipt.files.get(str(file.real))
            ours_alone = not text and (footprint is None or footprint.created)
            file.check_writable()
            file.replace(None if ours_alone else text)
            changed.append(str(file.path))

    for target in targets(place, home):
        if not _names_us(target.path):
            continue
        file = UserFile(target.path)
        text = target.remove(file.text, receipt.files.get(str(file.real)))
        if place.host == "codex" and target.path == codex_trust.hooks_file(place):
            config = codex_trust.user_config(place)
            moved = codex_trust.after_removal(place, file.text, config)
            save(file, text)
            save(config, moved)
        else:
            save(file, text)
