"""Notices, at little cost to a command, that a host's settings no longer run our hooks."""

import contextlib
import os
from pathlib import Path

from cuecard.edge.files import read_fields, write_fields
from cuecard.edge.home import Home
from cuecard.install.places import Receipt

_STAMP = "hooks-checked"


def newly_dead_hooks(home: Home) -> list[str]:
    """Return a warning for each host whose entries are missing or wrong, once after each change."""
    receipt = Receipt.load(home)
    # Only the files that hold hooks: Claude Code rewrites the one with its servers all day.
    watched = [
        path for path in receipt.files if Path(path).stem in ("settings", "hooks", "cuecard")
    ]
    state = repr([home.root, home.python, *map(_modified, watched)])
    if not receipt.places or read_fields(home.path(_STAMP)).get("state") == state:
        return []
    from cuecard.install.doctor import check_installed

    with contextlib.suppress(OSError):
        write_fields(home.path(_STAMP), state=state)
    places = [place for place in receipt.places if not place.project or place.project.is_dir()]
    findings = [check_installed(home, place, place.host) for place in places]
    return [f"Cuecard is off in {each.name}. {each.detail}" for each in findings if not each.ok]


def _modified(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0
