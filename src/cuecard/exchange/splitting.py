"""Splits a page of instructions into its rules: each list item or paragraph, with what follows."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field

from cuecard.exchange.fields import lead_and_rest
from cuecard.exchange.found import CONTEXT_MARK

_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_UNDERLINE = re.compile(r" {0,3}(=+|-+)[ \t]*")
_RULE_LINE = re.compile(r" {0,3}([-*_])(?:[ \t]*\1){2,}[ \t]*")
_ITEM = re.compile(r"(\s*)([-*+•]|\d{1,3}[.)])\s+(.*)")
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})")
_COMMENT = re.compile(r"^[ \t]*<!--.*?-->", re.S | re.M)
_PLAIN_TITLE = re.compile(
    r"(?i)\.md\b|instructions|guidelines|\bmemory\b|^(project )?(rules|notes)$"
)


@dataclass(frozen=True, slots=True)
class Rule:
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


def rules_of(page: str, first_line: int = 1) -> Iterator[Rule]:
    """A summary starts with its headings, because under "Never" a rule means its opposite."""
    blocks = _joined(list(_blocks(page, first_line)))
    headings: dict[int, str] = {}
    lead_in = ""
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.kind == "heading":
            headings = {level: text for level, text in headings.items() if level < block.level}
            lead_in = ""
            if following is None or (
                following.kind == "heading" and following.level <= block.level
            ):
                if len(block.text.split()) > 3:
                    yield _rule(block, [*headings.values()])
            elif not (block is blocks[0] and _is_title(block, blocks)):
                headings[block.level] = block.text
        elif following and following.kind == "item" and _leads_in(block):
            lead_in = block.text
        else:
            lead_in = lead_in if block.kind == "item" else ""
            yield _rule(block, [*headings.values(), lead_in])


def _rule(block: _Block, context: list[str]) -> Rule:
    labels = [" ".join(label.split()).strip("*_:： ") for label in context if label]
    lead, rest = lead_and_rest(block.text) if block.kind != "code" else ("", block.text)
    summary = CONTEXT_MARK.join(filter(None, [*labels, lead])) or lead_and_rest(block.text)[0]
    return Rule(block.line, summary, rest, block.text)


def _is_title(first: _Block, blocks: list[_Block]) -> bool:
    others = [block.level for block in blocks[1:] if block.kind == "heading"]
    stands_above_all = first.level == 1 and min(others, default=1) > 1
    return stands_above_all or _PLAIN_TITLE.search(first.text) is not None


def _leads_in(block: _Block) -> bool:
    is_label = block.text.rstrip("*_").endswith((":", "：")) or re.fullmatch(
        r"\*\*.+\*\*", block.text
    )
    return block.kind == "paragraph" and len(block.text) <= 200 and bool(is_label)


def _joined(blocks: list[_Block]) -> list[_Block]:
    """Code, tables and numbered steps make sense only with the text that they follow."""
    joined: list[_Block] = []
    for block in blocks:
        last = joined[-1] if joined else None
        introduced = last and (block.kind == "code" or (block.kind == "steps" and _leads_in(last)))
        if last and last.kind != "heading" and introduced:
            last.lines += ["", *block.lines]
        else:
            joined.append(block)
    return joined


def _blocks(page: str, first_line: int) -> Iterator[_Block]:
    page = _COMMENT.sub(lambda found: "\n" * found[0].count("\n"), page)
    lines = [line.rstrip() for line in page.split("\n")]
    at = 0
    while at < len(lines):
        line, start = lines[at], at
        at += 1
        if not line.strip() or _RULE_LINE.fullmatch(line):
            continue
        item, below = _ITEM.fullmatch(line), lines[at] if at < len(lines) else ""
        if heading := _HEADING.fullmatch(line):
            title = re.sub(r" #+$", "", heading[2].strip())
            yield _Block("heading", first_line + start, [title], len(heading[1]))
        elif _FENCE.match(line):
            at = _after_fence(lines, start)
            yield _Block("code", first_line + start, lines[start:at])
        elif item and item[2][0].isdigit():
            at = _after_item(lines, start, steps=True)
            yield _Block("steps", first_line + start, lines[start:at])
        elif item:
            at = _after_item(lines, start, steps=False)
            nested = textwrap.dedent("\n".join(lines[start + 1 : at]))
            yield _Block("item", first_line + start, [item[3], nested])
        elif _UNDERLINE.fullmatch(below) and len(line) < 80 and not line.rstrip().endswith("."):
            at += 1
            yield _Block("heading", first_line + start, [line], 1 if "=" in below else 2)
        else:
            while at < len(lines) and lines[at].strip() and not _starts_block(lines[at]):
                at += 1
            kind = "code" if line.lstrip().startswith("|") else "paragraph"
            yield _Block(kind, first_line + start, lines[start:at])


def _after_item(lines: list[str], start: int, *, steps: bool) -> int:
    at = start + 1
    while at < len(lines):
        line, item = lines[at], _ITEM.fullmatch(lines[at])
        is_inside = not line.strip() or _indent(line) > _indent(lines[start]) + 1
        runs_on = lines[at - 1].strip() and not _starts_block(line)
        if not (is_inside or runs_on or (steps and item and item[2][0].isdigit())):
            break
        at = _after_fence(lines, at) if _FENCE.match(line) else at + 1
    return at


def _after_fence(lines: list[str], start: int) -> int:
    fence = re.split(r"[^`~]", lines[start].strip())[0]
    if fence in lines[start].strip()[len(fence) :]:
        return start + 1
    ends = (at for at in range(start + 1, len(lines)) if lines[at].strip().startswith(fence))
    return next(ends, len(lines) - 1) + 1


def _starts_block(line: str) -> bool:
    patterns = (_HEADING, _ITEM, _RULE_LINE)
    return bool(_FENCE.match(line)) or any(pattern.fullmatch(line) for pattern in patterns)


def _indent(line: str) -> int:
    return len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
