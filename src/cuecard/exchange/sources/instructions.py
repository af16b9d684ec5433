"""CLAUDE.md, AGENTS.md, Cursor's rules and their like, split into one card a rule."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from cuecard.cards.privacy import is_personal
from cuecard.exchange import frontmatter, values
from cuecard.exchange.files import each_file, walk
from cuecard.exchange.found import Fields, Found, FoundCard, Note, Reading
from cuecard.exchange.splitting import Rule, rules_of

NAMES = (
    *("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"),
    *(".cursorrules", "copilot-instructions.md"),
)
RULE_FOLDERS = (".cursor/rules", ".claude/rules", ".github/instructions")
_HOST_FOLDERS = (".claude", ".codex", ".gemini", ".cursor", ".github")
_SUFFIXES = (".md", ".mdc", ".markdown", ".txt")
_GLOB_FIELDS = ("globs", "paths", "apply_to")


def recognises(path: Path) -> bool:
    if path.is_dir():
        return next(_files(path), None) is not None
    return is_instructions(str(path)) or path.suffix.lower() in _SUFFIXES


def is_instructions(path: str) -> bool:
    if os.path.basename(path).lower() in map(str.lower, NAMES) or path.endswith(".mdc"):
        return True
    return path.endswith(".md") and any(f"/{f}/" in path.replace(os.sep, "/") for f in RULE_FOLDERS)


def read(reading: Reading) -> Iterator[Found]:
    files = list(_files(reading.path)) if reading.path.is_dir() else [reading.path]
    return each_file(reading, files, _cards)


def page_rules(file: Path) -> tuple[Fields, list[Rule]]:
    text = frontmatter.text_of(file)
    header, body = frontmatter.split(text, loose=True)
    return header, list(rules_of(body, text.count("\n") - body.count("\n") + 1))


def _files(folder: Path) -> Iterator[Path]:
    # Claude Code keeps whole checkouts and plugins below its own folder.
    foreign = re.compile(r"\.claude[/\\](?:worktrees|plugins)[/\\]")
    files = walk(folder, is_instructions, _HOST_FOLDERS)
    return (file for file in files if not foreign.search(str(file.relative_to(folder.parent))))


def _cards(reading: Reading, file: Path) -> Iterator[Found]:
    header, rules = page_rules(file)
    shared: Fields = {"type": "convention", "created_at": frontmatter.changed_at(file)}
    globs = _written_globs(header)
    included = [glob for glob in globs if not glob.startswith("!")]
    if included != globs:
        yield Note(
            reading.place(file), "A match cannot exclude files, so its `!` globs are left out."
        )
    shared["on_file"] = _matches(included, _folder_it_governs(reading, file))
    if any(file.is_relative_to(Path.home().resolve() / name) for name in _HOST_FOLDERS[:3]):
        shared["scope"] = "project" if file.is_relative_to(reading.root) else "user"
    if rules and is_personal(file.name):
        yield Note(reading.place(file), "Its rules are personal, so no team gets their cards.")
    topic = values.text("description", header.get("description")).strip()
    for rule in rules:
        where = reading.place(file, rule.line)
        if all(word.startswith("@") for word in rule.text.split()):
            yield Note(where, f"It includes {rule.text[:80]}. Import that file by its own name.")
        elif re.search(r"\w", rule.text):
            fields = {"summary": rule.summary, "detail": rule.detail, "focus": topic}
            yield FoundCard(where, shared | fields, reading.source(file), lenient=True)


def _folder_it_governs(reading: Reading, file: Path) -> str:
    """From the project's root; empty for the whole project."""
    if not file.is_relative_to(reading.root) or not is_instructions(str(file)):
        return ""
    parts = file.relative_to(reading.root).parts[:-1]
    end = next((at for at, part in enumerate(parts) if part in _HOST_FOLDERS), len(parts))
    return "/".join(parts[:end])


def _written_globs(header: Fields) -> list[str]:
    written = [glob for name in _GLOB_FIELDS for glob in values.globs(name, header.get(name))]
    return [glob.strip("\"'").removeprefix("./").lstrip("/") for glob in written]


def _matches(globs: list[str], folder: str) -> list[str]:
    if not globs or any(not glob.strip("*/.") for glob in globs):
        return [f"{folder}/**"] if folder else []
    if not folder:
        return globs
    inside = [glob if "/" in glob else f"**/{glob}" for glob in globs]
    return [glob if glob.startswith(f"{folder}/") else f"{folder}/{glob}" for glob in inside]
