"""The folder that `roles.dir` names: `<Role>/persona.md` and `<Role>/skills/*.md`."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path

from cuecard.errors import InvalidError
from cuecard.roles.names import composed, is_role_id
from cuecard.textfile import read_text

PERSONA_FILE = "persona.md"
_MOST_BYTES = 512 * 1024
_MOST_CHARS = 64_000


@dataclass(frozen=True, slots=True)
class File:
    """A file's path and stamps. Two are equal for as long as the file has not changed."""

    path: str
    size: int
    modified_ns: int
    changed_ns: int

    def text(self) -> str:
        text = read_text(Path(self.path)) if self.size <= _MOST_BYTES else None
        if text is None or len(text) > _MOST_CHARS:
            raise InvalidError(f"{self.path} has over {_MOST_CHARS:,} characters. Shorten it.")
        if "\0" in text:
            raise InvalidError(f"{self.path} is not a text file. Save it as UTF-8.")
        return text.strip()


def role_names(root: str) -> list[str]:
    """Return the names of the folders that hold a persona, valid as role ids or not."""
    return [
        composed(name)
        for name in _names(root)
        if not name.startswith(".") and _file(os.path.join(root, name, PERSONA_FILE))
    ]


def persona_file(root: str, role: str) -> File | None:
    if not root or not is_role_id(role):
        return None
    # Compared by name, because some file systems would answer to any spelling of it.
    name = next((name for name in _names(root) if composed(name) == role), None)
    return _file(os.path.join(root, name, PERSONA_FILE)) if name else None


def skill_files(folder: str) -> tuple[File, ...]:
    skills = os.path.join(folder, "skills")
    names = [
        name
        for name in _names(skills)
        if name.lower().endswith(".md") and name.lower() != "readme.md" and name[0] != "."
    ]
    return tuple(filter(None, (_file(f"{skills}{os.sep}{name}") for name in sorted(names))))


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder) if folder else []
    except OSError:
        return []


def _file(path: str) -> File | None:
    """Return a regular file's stamps, else None: reading a pipe would hold up the hook."""
    try:
        info = os.stat(path)
    except OSError:
        return None
    is_regular = stat.S_ISREG(info.st_mode)
    return File(path, info.st_size, info.st_mtime_ns, info.st_ctime_ns) if is_regular else None
