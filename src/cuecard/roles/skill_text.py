"""Reads a skill as people write it: an optional header of `name: value` lines, then Markdown."""

import re
from dataclasses import dataclass

from cuecard.errors import InvalidError
from cuecard.markdown import front_matter, without_fenced_code

_SEPARATORS = re.compile(r"[,，、;\n]")


@dataclass(frozen=True, slots=True)
class SkillText:
    title: str
    focus: str
    keywords: list[str]
    status: str
    content: str


def parse_skill(text: str, name: str) -> SkillText:
    """Return a skill's parts. What its header lacks comes from the text or the file's `name`."""
    try:
        header, body = front_matter(text, loose=True)
    except InvalidError:
        header, body = {}, text  # A header that is not closed counts as text.
    fields = {field.lower(): value for field, value in header.items()}
    lines = [line.strip() for line in without_fenced_code(body).splitlines() if line.strip()]
    heading = next((line.lstrip("# ") for line in lines if line.startswith("#")), "")
    prose = next((line for line in lines if not line.startswith("#")), "")
    title = _one_line(fields.get("title") or fields.get("name")) or heading or name
    focus = _one_line(fields.get("focus") or fields.get("summary") or fields.get("description"))
    keywords = fields.get("keywords")
    if not isinstance(keywords, list):
        keywords = [word.strip(" \t\"'") for word in _SEPARATORS.split(str(keywords or ""))]
    return SkillText(
        title=title,
        focus=focus or prose or title,
        keywords=list(dict.fromkeys(filter(None, map(_one_line, keywords)))),
        status=_one_line(fields.get("status")).lower(),
        content=body.strip(),
    )


def _one_line(value: object) -> str:
    """Return a header's value as text on one line."""
    if isinstance(value, list):
        return ", ".join(map(_one_line, value))
    return "" if value is None else " ".join(str(value).split())
