"""Reads CLAUDE.md, AGENTS.md, Cursor's rules and their like, as one card for each rule."""

import os
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from cuecard import markdown
from cuecard.cards.authoring import is_personal
from cuecard.context.host_files import CONTEXT_MARK
from cuecard.exchange import parsing, values
from cuecard.exchange.fields import split_summary
from cuecard.exchange.reading import (
    Fields,
    Found,
    FoundCard,
    Note,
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

_BULLET = re.compile(r"^\s*[-*+•]\s*")
_COMMENT = re.compile(r"^[ \t]*<!--.*?-->", re.S | re.M)
_PLAIN_TITLE = re.compile(
    r"(?i)\.md\b|instructions|guidelines|\bmemory\b|^(project )?(rules|notes)$"
)


@dataclass(frozen=True, slots=True)
class PageRule:
    """One list item or paragraph of a page, with the code, table or steps that follow it."""

    line: int
    summary: str
    detail: str
    text: str


@dataclass(slots=True)
class _Block:
    kind: str
    line: int
    lines: list[str] = field(default_factory=list)
    level: int = 0

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip()


def recognises(path: Path) -> bool:
    if path.is_dir():
        return next(_files(path), None) is not None
    return is_instructions(str(path)) or path.suffix.lower() in _SUFFIXES


def is_instructions(path: str) -> bool:
    if os.path.basename(path).lower() in map(str.lower, NAMES) or path.endswith(".mdc"):
        return True
    return path.endswith(".md") and any(f"/{f}/" in path.replace(os.sep, "/") for f in RULE_FOLDERS)


def read(reading: SourceReading) -> Iterator[Found]:
    files = list(_files(reading.path)) if reading.path.is_dir() else [reading.path]
    return each_file(reading, files, _cards)


def page_rules(file: Path) -> tuple[Fields, list[PageRule]]:
    """Return a page's front matter and its rules."""
    text = parsing.read_page(file)
    header, body = parsing.split_page(text, loose=True)
    return header, list(rules_of(body, text.count("\n") - body.count("\n") + 1))


def _files(folder: Path) -> Iterator[Path]:
    # Claude Code keeps whole checkouts and plugins below its own folder.
    foreign = re.compile(r"\.claude[/\\](?:worktrees|plugins)[/\\]")
    files = walk(folder, is_instructions, _HOST_FOLDERS)
    return (file for file in files if not foreign.search(str(file.relative_to(folder.parent))))


def _cards(reading: SourceReading, file: Path) -> Iterator[Found]:
    header, rules = page_rules(file)
    shared: Fields = {"type": "convention", "created_at": parsing.changed_at(file)}
    globs = _written_globs(header)
    included = [glob for glob in globs if not glob.startswith("!")]
    if included != globs:
        yield Note(
            reading.place(file), "A match cannot exclude files, so its `!` globs are left out."
        )
    shared["on_file"] = _matches(included, _folder_it_applies_to(reading, file))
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


def rules_of(page: str, first_line: int = 1) -> Iterator[PageRule]:
    """Yield the rules of a page.

    A summary starts with its headings, because under "Never" a rule means its opposite.
    """
    blocks = _with_examples(list(_blocks(page, first_line)))
    headings: dict[int, str] = {}
    introduction = ""
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.kind == "heading":
            headings = {level: text for level, text in headings.items() if level < block.level}
            introduction = ""
            if following is None or (
                following.kind == "heading" and following.level <= block.level
            ):
                if len(block.text.split()) > 3:
                    yield _rule(block, [*headings.values()])
            elif not (block is blocks[0] and _is_title(block, blocks)):
                headings[block.level] = block.text
        elif following and following.kind == "item" and _introduces_list(block):
            introduction = block.text
        else:
            introduction = introduction if block.kind == "item" else ""
            yield _rule(block, [*headings.values(), introduction])


def _rule(block: _Block, context: list[str]) -> PageRule:
    labels = [" ".join(label.split()).strip("*_:： ") for label in context if label]
    lead, rest = split_summary(block.text) if block.kind != "code" else ("", block.text)
    summary = CONTEXT_MARK.join(filter(None, [*labels, lead])) or split_summary(block.text)[0]
    return PageRule(block.line, summary, rest, block.text)


def _is_title(first: _Block, blocks: list[_Block]) -> bool:
    others = [block.level for block in blocks[1:] if block.kind == "heading"]
    stands_above_all = first.level == 1 and min(others, default=1) > 1
    return stands_above_all or _PLAIN_TITLE.search(first.text) is not None


def _introduces_list(block: _Block) -> bool:
    is_label = block.text.rstrip("*_").endswith((":", "：")) or re.fullmatch(
        r"\*\*.+\*\*", block.text
    )
    return block.kind == "paragraph" and len(block.text) <= 200 and bool(is_label)


def _with_examples(blocks: list[_Block]) -> list[_Block]:
    """Join code, tables and introduced steps to the text before them, which explains them."""
    joined: list[_Block] = []
    for block in blocks:
        last = joined[-1] if joined else None
        introduced = last and (
            block.kind == "code" or (block.kind == "steps" and _introduces_list(last))
        )
        if last and last.kind != "heading" and introduced:
            last.lines += ["", *block.lines]
        else:
            joined.append(block)
    return joined


def _blocks(page: str, first_line: int) -> Iterator[_Block]:
    """Yield the page's blocks with their text, without comments and bullets."""
    page = _COMMENT.sub(lambda found: "\n" * found[0].count("\n"), page)
    lines = [line.rstrip() for line in page.split("\n")]
    for block in _with_nested(markdown.blocks("\n".join(lines)), lines):
        own = lines[block.start : block.end]
        if block.kind == "heading":
            own = [block.title]
        elif block.kind == "item":
            own = [_BULLET.sub("", own[0]), textwrap.dedent("\n".join(own[1:]))]
        kind = "code" if block.kind == "table" else block.kind
        yield _Block(kind, first_line + block.start, own, block.level)


def _with_nested(blocks: list[markdown.Block], lines: list[str]) -> list[markdown.Block]:
    """Extend each list over what is indented below it, and numbered steps over the next ones.

    Markdown wants three spaces below `1. `, but people often type two.
    """
    extended: list[markdown.Block] = []
    for block in blocks:
        last = extended[-1] if extended else None
        if last and last.kind in ("item", "steps"):
            is_nested = _indent(lines[block.start]) > _indent(lines[last.start]) + 1
            if is_nested or last.kind == block.kind == "steps":
                extended[-1] = replace(last, end=block.end)
                continue
        extended.append(block)
    return extended


def _indent(line: str) -> int:
    return len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
