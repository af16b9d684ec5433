"""Where TRW keeps the store that all projects share, and what it calls each project there."""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from cuecard.projects.git import find_checkout

STORE = "memory/memory.db"


def shared_folders(environment: Mapping[str, str]) -> list[Path]:
    """Return the folders that may hold the shared store, in the order in which TRW prefers them."""
    data = environment.get("XDG_DATA_HOME")
    folders = [environment.get("TRW_USER_DIR"), data and Path(data, "trw"), Path.home() / ".trw"]
    return [Path(os.path.realpath(folder)) for folder in folders if folder]


def namespace_of(folder: Path) -> str:
    """Return the namespace that TRW derives for a checkout. Its worktrees share it."""
    checkout = find_checkout(str(folder), os.path.realpath(Path.home()))
    root = os.path.realpath(checkout.main_folder if checkout else folder)
    words = re.findall(r"[a-z0-9]+", os.path.basename(root).lower())
    digest = hashlib.sha256(b"trw-project-namespace:v1\n" + os.fsencode(root)).hexdigest()
    return f"project:{'-'.join(words)[:32].rstrip('-') or 'root'}-{digest[:8]}"
