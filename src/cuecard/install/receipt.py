"""What `init` did, kept so that `uninstall` can undo it. It holds none of the user's settings."""

import os
from collections.abc import Mapping
from pathlib import Path

from pydantic import Field, ValidationError

from cuecard.edge.files import remove, write_atomically
from cuecard.edge.home import Home
from cuecard.schema.base import Record

_FOLDER_VARIABLES = (
    "APPDATA",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "COPILOT_HOME",
    "GEMINI_CLI_HOME",
    "XDG_CONFIG_HOME",
)


class Place(Record):
    """One host in one scope, with all that decides where its files are."""

    host: str
    project: Path | None = None
    user: Path
    folders: dict[str, Path] = Field(default_factory=dict)

    @classmethod
    def here(cls, host: str, project: Path | None, environ: Mapping[str, str]) -> "Place":
        folders = {
            name: Path(os.path.abspath(os.path.expanduser(environ[name])))
            for name in _FOLDER_VARIABLES
            if environ.get(name)
        }
        user = Path(environ.get("HOME") or Path.home())
        return cls(host=host, project=project, user=user, folders=folders)

    def folder(self, variable: str, default: str) -> Path:
        return self.folders.get(variable, self.user / default)


class Footprint(Record):
    """What had to be made in one file to hold our entries."""

    created: bool = False
    made: set[str] = Field(default_factory=set)
    """Members that were not there, as JSON lists of keys."""
    paddings: dict[str, str] = Field(default_factory=dict)
    """The white space of containers that were there, but empty."""


class Receipt(Record):
    places: list[Place] = Field(default_factory=list)
    files: dict[str, Footprint] = Field(default_factory=dict)
    folders: set[str] = Field(default_factory=set)
    """Those that `init` created."""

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
