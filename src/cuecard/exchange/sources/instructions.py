"""Reads CLAUDE.md, AGENTS.md, Cursor's rules and their like, as one card for each rule."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from cuecard import markdown
from cuecard.cards.authoring import is_personal
from cuecard.cards.globs import split_exclusions
from cuecard.context.rules_block import without_block
from cuecard.exchange import parsing, values
from cuecard.exchange.following import page_digest
from cuecard.exchange.page_parts import without_comments
from cuecard.exchange.page_rules import PageRule, rules_of
from cuecard.exchange.reading import (
    Fields,
    Found,
    FoundCard,
    FoundPage,
    Note,
    Skip,
    SourceReading,
    each_file,
    walk,
)

NAMES = (
    *("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"),
    *(".cursorrules", "copilot-instructions.md"),
)
RULE_FOLDERS = (".cursor/rules", ".claude/rules", ".github/instructions")
_HOST_FOLDERS = (".claude", ".codex", ".gemini", ".cursor", ".github")
_SUFFIXES = (".md", ".mdc", ".markdown", ".txt")
_GLOB_FIELDS = ("globs", "paths", "apply_to")

_HEADER_FIELDS = (*_GLOB_FIELDS, "description", "always_apply")
_ABOUT_THE_PAGE = ("name", "title", "author", "date", "version", "tags", "trigger", "metadata")

_INCLUDE = re.compile(
    r"(?i)(?:@\S+\s*)+"
    r"|(?:please )?(?:see|read|follow|refer to)\b[^@.]{0,40}@\S+\.md\b[^@.]{0,60}\.?"
)


def recognises(path: Path) -> bool:
    if path.is_dir():
        return next(_files(path), None) is not None
    return is_instructions(str(path)) or path.suffix.lower() in _SUFFIXES


def is_instructions(path: str) -> bool:
    if os.path.basename(path).lower() in map(str.lower, NAMES) or path.endswith(".mdc"):
        return True
    return path.endswith(".md") and _is_in_rule_folder(path)


def _is_in_rule_folder(path: str) -> bool:
    return any(f"/{folder}/" in path.replace(os.sep, "/") for folder in RULE_FOLDERS)


def read(reading: SourceReading) -> Iterator[Found]:
    files = list(_files(reading.path)) if reading.path.is_dir() else [reading.path]
    return each_file(reading, files, _cards)


def read_rules(reading: SourceReading, file: Path) -> tuple[Fields, list[PageRule | Note | Skip]]:
    """Return a page's front matter, and its rules with a remark on whatever is left out."""
    text = without_block(parsing.read_page(file))  # Its rules are cards already.
    header, body = parsing.split_page(text, loose=True) if _has_header(text) else ({}, text)
    first_line = text.count("\n") - body.count("\n") + 1
    body, comments = without_comments(body)
    found: list[PageRule | Note | Skip] = []
    for rule in rules_of(body, first_line, reading.names):
        where = reading.place(file, rule.line)
        if not rule.summary and rule.text:
            found.append(Skip(where, f"The heading {rule.text[:80]!r} has nothing below it."))
        elif _INCLUDE.fullmatch(rule.text):
            named = " ".join(re.findall(r"@\S*\w", rule.text))[:80]
            found.append(Note(where, f"It includes {named}. Import that file by its own name."))
        elif re.search(r"\w", rule.text):
            found.append(rule)
    for at in comments:
        found.append(Note(reading.place(file, first_line + at), "A comment is left out."))
    for name in sorted(header.keys() - {*_HEADER_FIELDS, *_ABOUT_THE_PAGE}):
        found.append(Note(reading.place(file), f"Its header's {name[:40]!r} is left out."))
    return header, found


def _has_header(text: str) -> bool:
    """Return False if the page starts with a line of `---` that is only a horizontal rule."""
    header, _ = markdown.split_front_matter(f"{text}\n---")
    fields = re.findall(r"(?m)^([\w-]+) *:(.*)", header)
    if any(values.key(name) in (*_HEADER_FIELDS, *_ABOUT_THE_PAGE) for name, _ in fields[:5]):
        return True
    is_prose = header.startswith("\n") or any(len(value.split()) > 2 for _, value in fields)
    return not is_prose and len(fields) == len(re.findall(r"(?m)^[^\s#]", header))


def _files(folder: Path) -> Iterator[Path]:
    # Claude Code keeps whole checkouts and plugins below its own folder.
    foreign = re.compile(r"\.claude[/\\](?:worktrees|plugins)[/\\]")
    files = walk(folder, is_instructions, _HOST_FOLDERS)
    return (file for file in files if not foreign.search(str(file.relative_to(folder.parent))))


def _cards(reading: SourceReading, file: Path) -> Iterator[Found]:
    is_followed = file.is_relative_to(reading.root) or is_instructions(str(file))
    digest = page_digest(file) if is_followed else None
    header, rules = read_rules(reading, file)
    shared: Fields = {"type": "convention", "created_at": parsing.changed_at(file)}
    is_for_all_files = str(header.get("always_apply")).lower() == "true"
    globs = [] if is_for_all_files else _written_globs(header)
    included, excluded = split_exclusions(globs)
    folder = _folder_it_applies_to(reading, file)
    shared["on_file"] = _matches(included, folder)
    if excluded and shared["on_file"]:
        shared["on_file"] += [f"!{glob}" for glob in _matches(excluded, folder)]
    elif excluded:
        yield Note(reading.place(file), "It fits every file, so its `!` globs are left out.")
    shared["scope"] = _scope(reading, file)
    if rules and is_personal(file.name):
        yield Note(reading.place(file), "Its rules are personal, so no team gets their cards.")
    topic = values.text("description", header.get("description")).strip()
    source, cards = reading.source(file), []
    for rule in rules:
        if not isinstance(rule, PageRule):
            yield rule
            continue
        fields = shared | {"summary": rule.summary, "detail": rule.detail, "focus": topic}
        cards.append(FoundCard(reading.place(file, rule.line), fields, source, lenient=True))
    yield FoundPage(reading.place(file), source, shared["scope"], cards, digest)


def read_again(reading: SourceReading, digest: str) -> Iterator[Found]:
    """Read a followed file that last had this digest.

    A missing file keeps its cards, unless it was one of a folder of rules that is still there.
    """
    file = reading.path
    if file.is_file():
        yield from read(reading)
    elif _is_in_rule_folder(str(file)) and file.parent.is_dir():
        renamed = [
            each
            for each in file.parent.iterdir()
            if not each.is_symlink() and page_digest(each) == digest
        ]
        yield from each_file(reading, renamed[:1], _cards)
        yield FoundPage(file.name, reading.source(file), _scope(reading, file), digest="")


def _scope(reading: SourceReading, file: Path) -> str:
    is_own = any(file.is_relative_to(Path.home().resolve() / name) for name in _HOST_FOLDERS[:3])
    return "user" if is_own and not file.is_relative_to(reading.root) else "project"


def _folder_it_applies_to(reading: SourceReading, file: Path) -> str:
    """Return the folder, from the project's root, that a file's rules are for, or "" for all."""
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
