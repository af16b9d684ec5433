"""Splits a page of instructions into its parts: headings, tags, paragraphs, lists and code."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from cuecard import markdown

PartKind = Literal["heading", "paragraph", "item", "numbered", "code", "open", "close"]

_MARKER = re.compile(r"^\s*(?:[-*+•]|\d+[.)])\s*")
_OPENING = re.compile(r"[ \t]*<([^\W\d][\w-]*)((?:\s[^<>]*)?)(?<!/)>")
_CLOSING = re.compile(r"</([^\W\d][\w-]*)(?: [\w -]*)?>$")
_LONGEST_LABEL_WORDS = 8


@dataclass(frozen=True, slots=True)
class Part:
    kind: PartKind
    line: int
    text: str
    """Without a bullet. For a tag, its name and the values of its attributes, as words."""
    level: int = 0
    """Of a heading."""
    items: tuple["Part", ...] = field(default=())
    """Of a numbered list, each without its number."""


def without_comments(page: str) -> tuple[str, list[int]]:
    """Return the page with its HTML comments left empty, and the index of each one's first line.

    A comment in fenced code is part of the code.
    """
    lines, prose = page.split("\n"), markdown.without_fenced_code(page)
    starts, last, position = [], 0, 0
    for start, end in markdown.comments(prose):
        first = last + prose.count("\n", position, start)
        last, position = first + prose.count("\n", start, end), end
        after = lines[last][end - prose.rfind("\n", 0, end) - 1 :]
        lines[first : last + 1] = [*[""] * (last - first), after]
        starts.append(first)
    return "\n".join(lines), starts


def parts_of(page: str, first_line: int) -> list[Part]:
    """Return the parts in order. Code and tables are joined to the text that they follow."""
    lines = [line.rstrip() for line in page.split("\n")]
    tags = list(_take_tags(lines, first_line))
    blocks = _with_nested(_blocks(lines), lines)
    parts = [*tags, *(_part(block, lines, first_line) for block in blocks)]
    order = {"open": 0, "close": 2}
    joined: list[Part] = []
    for part in sorted(parts, key=lambda part: (part.line, order.get(part.kind, 1))):
        if joined and part.kind == "code" and joined[-1].kind not in ("heading", "open", "close"):
            joined[-1] = _followed_by(joined[-1], part.text)
        else:
            joined.append(part)
    return joined


def is_label(text: str) -> bool:
    """Return True for a few words that name what follows, such as `Never:` or `❌ Don't`."""
    bare = text.strip("*_ ")
    if "\n" in bare or len(bare.split()) > _LONGEST_LABEL_WORDS:
        return False
    return re.search(r"[.!?。！？]$", bare) is None or bare.endswith("...")


def _followed_by(part: Part, code: str) -> Part:
    items = (*part.items[:-1], _followed_by(part.items[-1], code)) if part.items else ()
    return replace(part, text=f"{part.text}\n\n{code}", items=items)


def _part(block: markdown.Block, lines: list[str], first_line: int) -> Part:
    line, own = first_line + block.start, lines[block.start : block.end]
    if block.kind == "heading":
        return Part("heading", line, block.title, block.level)
    if block.kind == "item":
        text = "\n".join([_MARKER.sub("", own[0]), textwrap.dedent("\n".join(own[1:]))])
        return Part("item", line, text.strip())
    text = "\n".join(own).strip()
    if block.kind == "steps":
        ends = (*block.items[1:], block.end)
        items = (markdown.Block("item", *span) for span in zip(block.items, ends, strict=True))
        return Part("numbered", line, text, 0, tuple(_part(i, lines, first_line) for i in items))
    return Part("paragraph" if block.kind == "paragraph" else "code", line, text)


def _take_tags(lines: list[str], first_line: int) -> Iterator[Part]:
    """Yield the tags that enclose other lines, as `<never>` does, and take them out of `lines`.

    Tags around nothing but code stay, because they belong to an example.
    """
    prose = markdown.without_fenced_code("\n".join(lines)).split("\n")
    opened: list[tuple[int, re.Match[str]]] = []
    spans: list[tuple[int, re.Match[str], int | None]] = []
    for at, line in enumerate(prose):
        if (opening := _OPENING.match(line)) and f"</{opening[1]}" not in line:
            opened.append((at, opening))
        elif closing := _CLOSING.search(line):
            names = [tag[1].lower() for _, tag in opened]
            if not opening and closing[1].lower() in names:
                nearest = len(names) - 1 - names[::-1].index(closing[1].lower())
                spans.append((*opened.pop(nearest), at))
    spans += [(at, tag, None) for at, tag in opened if tag.end() == len(prose[at])]
    for start, tag, end in spans:
        holds_code = end and any(lines[start + 1 : end]) and not any(prose[start + 1 : end])
        if holds_code and tag.end() == len(prose[start]):
            continue
        lines[start] = lines[start][tag.end() :]
        words = [re.sub("[_-]", " ", tag[1]), re.sub(r"[\w-]+=|[\"']", "", tag[2])]
        yield Part("open", first_line + start, " ".join(" ".join(words).split()))
        if end:
            lines[end] = _CLOSING.sub("", lines[end]).rstrip()
            yield Part("close", first_line + end, "", first_line + start)


def _blocks(lines: list[str]) -> list[markdown.Block]:
    """Return the page's blocks, with each label between two list items as a paragraph.

    With no empty line above it, Markdown takes such a label for the end of the item before.
    """
    blocks = markdown.blocks("\n".join(lines))
    starts = {at for block in blocks if block.kind != "code" for at in block.items}
    labels = [
        at
        for block in blocks
        for item in block.items
        for at in [_last_filled(lines, item, block, starts)]
        if at > item and _indent(lines[at]) <= _indent(lines[item]) and _heads_a_list(lines, at)
    ]
    if not labels:
        return blocks
    cut = set(labels)
    # A rule in a label's place ends the list above it, and is no block itself.
    rest = markdown.blocks("\n".join("***" if at in cut else s for at, s in enumerate(lines)))
    paragraphs = [markdown.Block("paragraph", at, at + 1) for at in labels]
    return sorted([*rest, *paragraphs], key=lambda block: block.start)


def _last_filled(lines: list[str], item: int, block: markdown.Block, starts: set[int]) -> int:
    at = item
    while at + 1 < block.end and at + 1 not in starts and lines[at + 1]:
        at += 1
    return at


def _heads_a_list(lines: list[str], at: int) -> bool:
    following = next((line for line in lines[at + 1 : at + 3] if line), "")
    text = lines[at].strip()
    if not _MARKER.match(following) or text.startswith(("```", "~~~", "|")):
        return False
    starts_anew = not text[0].islower()
    return text.rstrip("*_").endswith((":", "：")) or (
        starts_anew and (is_label(text) or re.search(r"(?i)\bfollowing\b", text) is not None)
    )


def _with_nested(blocks: list[markdown.Block], lines: list[str]) -> list[markdown.Block]:
    """Extend each list over what is indented below it, and a numbered one over its next items.

    Markdown wants three spaces below `1. `, but people often type two.
    """
    extended: list[markdown.Block] = []
    for block in blocks:
        last = extended[-1] if extended else None
        if last and last.items:
            if _indent(lines[block.start]) > _indent(lines[last.start]) + 1:
                extended[-1] = replace(last, end=block.end)
                continue
            if last.kind == block.kind == "steps":
                extended[-1] = replace(last, end=block.end, items=last.items + block.items)
                continue
        extended.append(block)
    return extended


def _indent(line: str) -> int:
    return len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
