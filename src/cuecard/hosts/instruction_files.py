"""Which instruction files each host puts before its model, going by its rules and its settings.

A card that such a file holds is kept from the host, so a file that is in doubt is left out.
"""

import os
import re
import tomllib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from cuecard import markdown
from cuecard.cards.globs import Glob
from cuecard.errors import CuecardError
from cuecard.files import file_stamp, is_inside
from cuecard.hosts.settings.jsontext import read_json
from cuecard.schema.events import FileQuery, LoadedFile
from cuecard.textfile import read_start, read_text

_CLAUDE_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_AGENTS_NAMES = ("AGENTS.md", ".claude/AGENTS.md")
_CODEX_BYTES = 32 * 1024
_HEADER_BYTES = 8000


def of_claude(at: FileQuery) -> Iterator[LoadedFile]:
    user = _home(".claude/settings.json")
    settings = [user, *(_join(at.root, f".claude/settings{n}.json") for n in ("", ".local"))]
    plugin = "agents-md@builtin"
    choice = _setting(user, "pluginConfigs", plugin, "options", "instructionFiles")
    if any(_setting(file, "enabledPlugins", plugin) is False for file in settings):
        choice = "claude-md"
    above, own = _down_to(at.cwd), _home(".claude/CLAUDE.md")
    has_own = any(set(_existing(folder, *_CLAUDE_NAMES)) - {own} for folder in above)
    files = [own, *_rules(at, _home(""), ".claude/rules")]
    for folder in [*above, *_on_the_way(at)]:
        found = _existing(folder, *_CLAUDE_NAMES)
        is_instead = choice in (None, "claude-md-or-agents-md") and not has_own
        if choice == "claude-md-and-agents-md" or (is_instead and not set(found) - {own}):
            found += _existing(folder, *_AGENTS_NAMES)
        files += [*found, *_rules(at, folder, ".claude/rules")]
    excluded = [glob for file in settings for glob in _names(_setting(file, "claudeMdExcludes"))]
    for file in files if choice != "managed-only" else ():
        if not _fits(file, excluded) and (at.opens_files or not _header(file).get("paths")):
            yield LoadedFile(file, includes=True)
    is_off = any(_setting(file, "autoMemoryEnabled") is False for file in settings)
    if not is_off and _fits(at.source, ["**/.claude/projects/*/memory/MEMORY.md"]):
        yield LoadedFile(at.source, most_bytes=25_000, most_lines=200)


def of_codex(at: FileQuery) -> Iterator[LoadedFile]:
    """One file a folder, from the root down to where it was started, until its budget is spent."""
    settings = (_join(at.root, ".codex/config.toml"), _home(".codex/config.toml"))
    limits = [_setting(file, "project_doc_max_bytes") for file in settings]
    # The project's own settings count only once Codex trusts it, so the lower limit is taken.
    limits[-1] = _CODEX_BYTES if limits[-1] is None else limits[-1]
    left = min((limit for limit in limits if isinstance(limit, int)), default=0)
    names = ["AGENTS.override.md", "AGENTS.md"]
    yield from map(LoadedFile, _existing(_home(".codex"), *names)[:1])
    names += _names(_setting(settings[-1], "project_doc_fallback_filenames"))
    for folder in _down_to(at.cwd, at.root):
        for file in _existing(folder, *names)[:1] if left > 0 else ():
            yield LoadedFile(file, most_bytes=left)
            left -= stamp.size if (stamp := file_stamp(file)) else 0


def of_gemini(at: FileQuery) -> Iterator[LoadedFile]:
    settings = (_join(at.root, ".gemini/settings.json"), _home(".gemini/settings.json"))
    chosen = (_names(_setting(file, "context", "fileName")) for file in settings)
    names = next(filter(None, chosen), ["GEMINI.md"])
    for folder in [_home(".gemini"), *_down_to(at.cwd, at.root), *_on_the_way(at)]:
        yield from (LoadedFile(file, includes=True) for file in _existing(folder, *names))


def of_opencode(at: FileQuery) -> Iterator[LoadedFile]:
    """`CLAUDE.md` stands in only where there is no `AGENTS.md`."""
    own = _existing(_home(""), ".config/opencode/AGENTS.md", ".claude/CLAUDE.md")[:1]
    above = _down_to(at.cwd, at.root)
    name = "AGENTS.md" if any(_existing(folder, "AGENTS.md") for folder in above) else "CLAUDE.md"
    files = [*own, *(_join(folder, name) for folder in above)]
    for folder in _on_the_way(at):
        files += _existing(folder, "AGENTS.md", "CLAUDE.md")[:1]
    yield from map(LoadedFile, files)


def of_copilot(at: FileQuery) -> Iterator[LoadedFile]:
    if not is_inside(at.cwd, at.root):
        return
    for folder in [at.root, at.cwd, *_on_the_way(at)]:
        for file in _existing(folder, "AGENTS.md", "CLAUDE.md", "GEMINI.md"):
            yield LoadedFile(file, includes=True)
    yield LoadedFile(_join(at.root, ".github/copilot-instructions.md"))
    for file in _rules(at, at.root, ".github/instructions"):
        is_for_all = _header(file).get("applyTo", "**") == "**"
        if file.endswith(".instructions.md") and (is_for_all or at.opens_files):
            yield LoadedFile(file)
    for file in _rules(at, at.root, ".claude/rules"):
        if not _header(file).get("paths"):
            yield LoadedFile(file)


def of_cursor(at: FileQuery) -> Iterator[LoadedFile]:
    """A rule with neither `alwaysApply` nor `globs` is loaded only when someone asks for it."""
    if not is_inside(at.cwd, at.root):
        return
    yield from map(LoadedFile, _existing(at.root, "CLAUDE.md", ".cursorrules"))
    for folder in [at.root, *_on_the_way(at)]:
        yield LoadedFile(_join(folder, "AGENTS.md"))
        for file in _rules(at, folder, ".cursor/rules"):
            header = _header(file)
            is_always = str(header.get("alwaysApply")).lower() == "true"
            is_attached = at.opens_files and header.get("globs")
            if file.endswith(".mdc") and (is_always or is_attached):
                yield LoadedFile(file)


def _down_to(folder: str, root: str = "") -> list[str]:
    """Return the folders from `root`, or else from the top, down to this one."""
    folders = [*map(str, reversed(Path(folder).parents)), folder]
    return [each for each in folders if is_inside(each, root)] if root else folders


def _on_the_way(at: FileQuery) -> list[str]:
    """Return the folders below the session's whose files come with one beside the source."""
    return _down_to(os.path.dirname(at.source), at.cwd)[1:] if at.opens_files else []


def _rules(at: FileQuery, folder: str, name: str) -> list[str]:
    return [at.source] if is_inside(at.source, _join(folder, name)) else []


def _existing(folder: str, *names: str) -> list[str]:
    return [path for name in names if os.path.isfile(path := _join(folder, name))]


def _join(folder: str, name: str) -> str:
    return os.path.normpath(os.path.join(folder, name))


def _home(name: str) -> str:
    return _join(os.path.realpath(os.path.expanduser("~")), name)


def _names(value: object) -> list[str]:
    return [
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)
    ]


def _fits(path: str, globs: list[str]) -> bool:
    posix = Path(path).as_posix().lstrip("/")
    try:
        return any(Glob(glob.lstrip("/")).matches(posix) for glob in globs)
    except (CuecardError, re.error):
        return True


def _setting(path: str, *keys: str) -> Any:
    stamp = file_stamp(path)
    value = _parsed(path, stamp) if stamp and stamp.is_regular else None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _header(path: str) -> dict[str, Any]:
    return _setting(path) or {}


@lru_cache(maxsize=256)
def _parsed(path: str, _stamp: object) -> Any:
    """Return a settings file's content or a page's header, or None if it is broken."""
    try:
        if path.endswith(".json"):
            return read_json(Path(path))
        if path.endswith(".toml"):
            return tomllib.loads(read_text(Path(path)))
        return markdown.front_matter(read_start(Path(path), _HEADER_BYTES), loose=True)[0]
    except (CuecardError, ValueError):
        return None
