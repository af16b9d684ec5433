"""Finds the shared cards of a repository whose user has not agreed to them yet."""

import os
from contextlib import suppress
from pathlib import Path

from cuecard.errors import InvalidError
from cuecard.files import is_inside
from cuecard.sharing.listing import card_files
from cuecard.textfile import read_start

DEFAULT_FOLDER = ".cuecard"
POINTER = "folder.txt"
"""In the default folder, it names another one of the repository that holds the cards."""


def usual_folder(root: str) -> str:
    """Return where a repository keeps its shared cards. It cannot name a place outside itself."""
    default = os.path.join(root, DEFAULT_FOLDER)
    pointer = Path(default, POINTER)
    with suppress(InvalidError, ValueError):
        if pointer.is_file() and not pointer.is_symlink():
            named = os.path.realpath(os.path.join(root, read_start(pointer, 500).strip()))
            if named != root and is_inside(named, root):
                return named
    return default


def holds_cards(folder: str) -> bool:
    with suppress(OSError):
        return not os.path.islink(folder) and any(card_files(folder))
    return False
