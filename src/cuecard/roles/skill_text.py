"""Reads a skill as people write it: an optional header of `name: value` lines, then Markdown."""

import re
from dataclasses import dataclass

_HEADER = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)
_FIELD = re.compile(r"([A-Za-z][\w-]*)[ \t]*:(.*)")
_SEPARATORS = re.compile(r"[,，、;\n]")


@dataclass(frozen=True, slots=True)
class SkillText:
    title: str
    focus: str
    keywords: list[str]
    status: str
    content: str


def parse_skill(text: str, name: str) -> SkillText:
    """Lenient: whatever the header lacks comes from the text, or from the file's `name`."""
    header = _HEADER.match(text)
    fields = _fields(header[1]) if header else {}
    content = (text[header.end() :] if header else text).strip()
    lines = [line.strip() for line in content.splitlines() if line.strip()]
    heading = next((line.lstrip("# ") for line in lines if line.startswith("#")), "")
    prose = next((line for line in lines if not line.startswith(("#", "```"))), "")
    title = _scalar(fields.get("title") or fields.get("name", "")) or heading or name
    focus = fields.get("focus") or fields.get("summary") or fields.get("description", "")
    listed = _SEPARATORS.split(fields.get("keywords", "").strip().strip("[]"))
    keywords = [_scalar(word.strip().removeprefix("- ")) for word in listed]
    return SkillText(
        title=title,
        focus=_scalar(focus) or prose or title,
        keywords=list(dict.fromkeys(filter(None, keywords))),
        status=_scalar(fields.get("status", "")).lower(),
        content=content,
    )


def _fields(header: str) -> dict[str, str]:
    fields: dict[str, str] = {}
    name = ""
    for line in header.splitlines():
        if field := _FIELD.fullmatch(line):
            name, value = field[1].lower(), field[2].strip()
            fields[name] = "" if value in (">", ">-", "|", "|-") else value
        elif name and not line.lstrip().startswith("#"):
            fields[name] += f"\n{line}"
    return fields


def _scalar(value: str) -> str:
    value = " ".join(value.split())
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    return value[1:-1].strip() if is_quoted else value
