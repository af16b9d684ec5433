"""Finds the marked block that an export keeps in an instruction file."""

import re
from typing import NamedTuple

from cuecard import markdown
from cuecard.errors import InvalidError

_MARK = re.compile(r"\ufeff?[ \t]*<!-- cuecard:(begin|end)\b ?(\w*).*-->\s*")


class RulesBlock(NamedTuple):
    start: int
    """The index of the line with the first mark."""
    end: int
    """The index of the line with the last mark."""
    checksum: str


def find_block(text: str) -> RulesBlock | None:
    """Return the block. One in fenced code is an example. Raises `InvalidError` if it is broken."""
    if "<!-- cuecard:" not in text:
        return None
    lines = markdown.without_fenced_code(text).split("\n")
    marks = [(at, mark) for at, line in enumerate(lines) if (mark := _MARK.fullmatch(line))]
    if not marks:
        return None
    if [mark[1] for _, mark in marks] != ["begin", "end"]:
        raise InvalidError(
            "Its marks `cuecard:begin` and `cuecard:end` are not one pair"
            f" (line {marks[0][0] + 1}). Mend them, or delete the block."
        )
    return RulesBlock(marks[0][0], marks[1][0], marks[0][1][2])


def without_block(text: str) -> str:
    """Return the text with the block's lines left empty."""
    lines = text.split("\n")
    if block := find_block(text):
        lines[block.start : block.end + 1] = [""] * (block.end + 1 - block.start)
    return "\n".join(lines)
