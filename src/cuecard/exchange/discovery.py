"""Finds other tools' memory at its usual places, without importing it."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from cuecard.errors import InvalidError
from cuecard.exchange import molecule, trw_places
from cuecard.projects.git import find_checkout
from cuecard.schema.exchange import KnownSource
from cuecard.textfile import read_start, read_text

_POINTER = re.compile(r"(?:\w+:? ){0,2}@\S+")
_POINTER_BYTES = 4000
_PAGES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", ".cursorrules", ".cursor/rules", ".claude/rules")


def known_sources(folder: Path, environment: Mapping[str, str]) -> list[KnownSource]:
    """Return what could be imported for this folder.

    Call it in the user's own process, because the manager does not see these variables.
    """
    found = {
        os.path.realpath(path): KnownSource(format=format, label=label, path=str(path))
        for format, label, path in reversed(list(_candidates(folder, environment)))
        if os.path.exists(path)
    }
    return list(found.values())[::-1]


def _candidates(start: Path, environment: Mapping[str, str]) -> Iterator[tuple[str, str, Path]]:
    home = Path.home()
    checkout = find_checkout(str(start), os.path.realpath(home))
    root = Path(checkout.root) if checkout else start
    main = checkout.main_folder if checkout else str(root)
    claude = Path(environment.get("CLAUDE_CONFIG_DIR") or home / ".claude")
    yield "trw", "TRW's learnings and runs", root / ".trw"
    for shared in trw_places.shared_folders(environment):
        yield "trw", "TRW's personal learnings, and this project's", shared
    if any((root / "data/roles").glob("*/persona.md")):
        yield "rabiroute", "RabiRoute's roles", root / "data/roles"
    data = Path(environment.get("CLAUDE_MEM_DATA_DIR") or home / ".claude-mem")
    yield "claude-mem", "claude-mem's database", data / "claude-mem.db"
    for folder in [
        *_configured_memory_folders(claude),
        *molecule.memory_folders(str(claude), main),
    ]:
        if any(Path(folder).glob("*.md")):
            yield "claude-memory", "Claude Code's auto memory", Path(folder)
    for file in molecule.locations(str(root)):
        yield "molecule", "Molecule's learnings", Path(file)
    for name in _PAGES:
        if not _only_includes(root / name):
            yield "instructions", name, root / name


def _only_includes(file: Path) -> bool:
    """Return True for a page that only points to others, as `@AGENTS.md` does."""
    try:
        lines = read_start(file, _POINTER_BYTES).splitlines() if file.is_file() else []
    except InvalidError:
        return False
    lines = [line for line in lines if line.strip() and not line.startswith("#")]
    return bool(lines) and all(_POINTER.fullmatch(line.strip()) for line in lines)


def _configured_memory_folders(claude: Path) -> list[str]:
    try:
        return [
            os.path.expanduser(
                json.loads(read_text(claude / "settings.json"))["autoMemoryDirectory"]
            )
        ]
    except (InvalidError, ValueError, KeyError, TypeError):
        return []
