"""Reads Markdown: its blocks, its fenced code and its front matter.

markdown-it-py and PyYAML are imported on first use, so that the manager starts without them.
"""

import json
import re
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

from cuecard.errors import InvalidError

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

BlockKind = Literal["heading", "paragraph", "item", "steps", "code", "table"]

_KINDS: dict[str, BlockKind] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "blockquote_open": "paragraph",
    "ordered_list_open": "steps",
    "fence": "code",
    "table_open": "table",
}
_TYPED_BULLET = re.compile(r"^([ \t]*)•(?=\s)", re.M)
_LONGEST_UNDERLINED_HEADING = 79
_MOST_UNMARKED_LINES = 8
# One that is never closed matches too, or else the search would start again at each later one.
_COMMENT = re.compile(r"^[ \t]*<!--.*?(-->|\Z)", re.S | re.M)

_HEADER = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)
_HEADER_START = re.compile(r"\A\s*---[ \t]*\n\s*[\w-]+:")
_FIELD_LINE = re.compile(r"^[ \t]*[\"']?\w[\w \"'-]*:", re.M)
_DEEPEST_YAML = 30
_MOST_ALIASES = 20


@dataclass(frozen=True, slots=True)
class Block:
    """An outermost block of a page: the lines `start` to `end - 1`, counted from 0.

    Each item of a bullet list is a block. A numbered list is one block, of the kind `steps`.
    """

    kind: BlockKind
    start: int
    end: int
    level: int = 0
    """Of a heading, from 1 to 6."""
    title: str = ""
    """A heading's text, without its marks."""
    items: tuple[int, ...] = ()
    """The first line of a list item, or of each item of a numbered list."""


def blocks(text: str) -> list[Block]:
    """Return the outermost blocks of a page, in order. Horizontal rules are left out."""
    tokens = _tokens(text)
    found = []
    steps: dict[int, list[int]] = {}
    for at, token in enumerate(tokens):
        if not token.map:
            continue
        start, end = token.map
        if token.type == "list_item_open" and token.level == 1 and token.markup in "-*+":
            found.append(Block("item", start, end, items=(start,)))
        elif token.type == "list_item_open" and token.level == 1:
            steps.setdefault(len(found) - 1, []).append(start)
        elif token.type == "heading_open" and token.level == 0:
            found.append(_heading(token, tokens[at + 1].content, start, end))
        elif token.type in _KINDS and token.level == 0:
            found.append(Block(_KINDS[token.type], start, end))
    for at, starts in steps.items():
        found[at] = replace(found[at], items=(*found[at].items, *starts))
    return found


def paragraphs(text: str) -> list[str]:
    """Return each heading, paragraph and table row as written, also those in lists and quotes."""
    lines = text.split("\n")
    return [
        "\n".join(lines[token.map[0] : token.map[1]])
        for token in _tokens(text)
        if token.map and token.type in ("heading_open", "paragraph_open", "tr_open")
    ]


def without_fenced_code(text: str) -> str:
    """Return the text with the lines of its fenced code left empty."""
    if "```" not in text and "~~~" not in text:
        return text
    lines = text.split("\n")
    for token in _tokens(text):
        if token.map and token.type == "fence":
            start, end = token.map
            lines[start:end] = [""] * (end - start)
    return "\n".join(lines)


def comments(text: str) -> list[tuple[int, int]]:
    """Return the start and end of each HTML comment that begins a line."""
    return [found.span() for found in _COMMENT.finditer(text) if found[1]]


def split_front_matter(text: str) -> tuple[str, str]:
    """Return the unparsed header between a page's `---` lines, or "", and the body after it."""
    header = _HEADER.match(text)
    if not header or (header[1].strip() and not _FIELD_LINE.search(header[1])):
        return "", text
    return header[1], text[header.end() :]


def front_matter(text: str, *, loose: bool = False) -> tuple[dict[str, Any], str]:
    """Return the fields of a page's header, by their names as written, and its body.

    With `loose`, a value on one line is taken as it stands, unless it is quoted or a list. Other
    tools write `globs: *.ts` and `title: Fix: issue #4`, which YAML refuses or cuts short.
    """
    header, body = split_front_matter(text)
    if body == text and _HEADER_START.match(text):
        raise InvalidError("Its header has no end. Close it with a line of `---`.")
    if not header.strip():
        return {}, body
    return _loose_fields(header) if loose else yaml_fields(header), body


def yaml_fields(text: str) -> dict[str, Any]:
    """Parse a YAML mapping. Values stay text, so `no` is not false and the id `0123` is not 83."""
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    depth = aliases = 0
    try:
        # Deep nesting overflows libyaml's stack, and aliases of aliases grow without bound.
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            if depth > _DEEPEST_YAML or aliases > _MOST_ALIASES:
                raise InvalidError("Its YAML is nested or repeated too often. Simplify it.")
        fields = yaml.load(text, loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = f" (line {mark.line + 1})" if mark else ""
        raise InvalidError(f"It is not valid YAML{line}. Correct it.") from None
    if not isinstance(fields, dict):
        raise InvalidError("It has no `name: value` lines. Check that it is the right file.")
    return fields


@cache
def _parser() -> "MarkdownIt":
    """Return a parser for blocks only.

    People indent prose and wrap lists in tags such as `<rules>`, so neither indented code nor HTML
    is a block here. Link definitions stay paragraphs, so that every line is in some block.
    """
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("table")
    parser.disable(["code", "html_block", "reference", "inline"])
    ends = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.at("blockquote", _quote, {"alt": ends})
    parser.parse("text")  # Its rules are compiled on first use, which two threads must not share.
    return parser


def _quote(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
    """Read a quote, but look only a few lines without `>` ahead.

    The library looks as far as the next empty line for every quote, which takes quadratic time.
    """
    from markdown_it.rules_block import blockquote

    def is_marked(line: int) -> bool:
        return state.src.startswith(">", state.bMarks[line] + state.tShift[line])

    if silent or not is_marked(start):
        return is_marked(start)
    unmarked = (line for line in range(start, end) if state.isEmpty(line) or not is_marked(line))
    return blockquote(state, start, next(islice(unmarked, _MOST_UNMARKED_LINES, None), end), False)


def _tokens(text: str) -> "list[Token]":
    """Return the parser's tokens. Text pasted from the web may have `•` and no-break spaces."""
    # The parser would also count a lone carriage return as a line, and the callers do not.
    spaced = re.sub("[\xa0\u3000\r]", " ", text)
    return _parser().parse(_TYPED_BULLET.sub(r"\1-", spaced))


def _heading(token: "Token", title: str, start: int, end: int) -> Block:
    """Return the heading, or a paragraph if it is prose that a line of `---` happens to follow."""
    is_prose = "\n" in title or title.endswith(".") or len(title) > _LONGEST_UNDERLINED_HEADING
    if is_prose and not token.markup.startswith("#"):
        return Block("paragraph", start, end - 1)
    return Block("heading", start, end, int(token.tag[1]), title)


def _loose_fields(header: str) -> dict[str, Any]:
    fields = {}
    without_comments = re.sub(r"(?m)^#.*\n?", "", header)
    for field in re.split(r"\n(?=[\w\"'][^\n:]*:)", without_comments.strip()):
        name, colon, value = field.partition(":")
        if colon:
            fields[name.strip()] = _loose_value(value)
    return fields


def _loose_value(written: str) -> Any:
    value = written.strip()
    if value.startswith(('"', "[", "{")) or value == "null":
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    is_list = value.startswith("[") and value.endswith("]")
    if is_list and not re.search("[\"']", value):
        written = re.sub("[，、]", ",", written)
    if value.startswith(("'", '"', "[")) or "\n" in written.rstrip():
        try:
            return yaml_fields(f"value: {written}")["value"]
        except InvalidError:
            return value[1:-1] if is_list else re.sub(r"(?m)^\s*- ", "", value)
    return value
