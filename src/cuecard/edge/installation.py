"""Tells installations of Cuecard apart, and which of two is the newer."""

import os
import sys

from . import __version__
from .endpoint import is_newer

COPY = "cuecard_edge"
"""The name of this package's copy in the home, which is no installation of its own."""

_this: list["Installation"] = []


class Installation:
    """One installed Cuecard. `build` is when its newest file was written, and `package` is here."""

    def __init__(self, fields: dict[str, str]) -> None:
        self.version = fields.get("version", "0")
        self.build = int(fields.get("build") or 0)
        self.python = fields.get("python", "")
        self.package = fields.get("package", "")

    def fields(self) -> dict[str, str]:
        return {name: str(value) for name, value in vars(self).items()}

    def exists(self) -> bool:
        return os.path.exists(self.python) and os.path.exists(f"{self.package}/deploy.py")

    def is_newer_than(self, other: "Installation") -> bool:
        if self.version == other.version:
            return self.build > other.build
        return is_newer(self.version, other.version)


def this_installation() -> Installation:
    """Return the installation that this process runs, as it was when first asked for."""
    if not _this:
        package = os.path.dirname(os.path.abspath(__file__))
        build = 0 if __package__ == COPY else _last_written(os.path.dirname(package))
        fields = {"version": __version__, "python": sys.executable, "package": package}
        _this.append(Installation({**fields, "build": str(build)}))
    return _this[0]


def _last_written(folder: str) -> int:
    with os.scandir(folder) as entries:
        times = [
            _last_written(entry.path) if entry.is_dir() else entry.stat().st_mtime_ns
            for entry in entries
            if entry.name != "__pycache__" and not entry.name.startswith(".")
        ]
    return max(times, default=0)
