"""Writes and parses one card as Markdown: front matter, the summary as a heading, the detail."""

import json
import os
import re
from collections.abc import Sequence
from typing import Any

from cuecard import markdown
from cuecard.cards.authoring import is_unshared
from cuecard.cards.identity import derived_id
from cuecard.exchange import parsing
from cuecard.exchange.fields import field_name, title_and_body
from cuecard.exchange.reading import Fields
from cuecard.schema.cards import Card, Mark, fields_marked

_USE = fields_marked(Mark.USAGE)
LOCAL_FIELDS = (*_USE, "source", "fix")
LOCAL_FOLDER = ".local"
RECORDS_FILE = "records.jsonl"
PERSONA_FILE = "persona.md"

_ALWAYS = {"kind", "status", "impact", "origin", "revision"}
_FREE_TEXT = {"title", "summary", "detail"}
_RESERVED = re.compile(r"persona|readme|con|prn|aux|nul|com\d|lpt\d")


def file_name(card_id: str) -> str:
    """Return the name of a card's file.

    Some file systems ignore case, so an id with capitals gets a suffix. So does a reserved name.
    """
    is_plain = card_id == card_id.lower() and not _RESERVED.fullmatch(card_id)
    return f"{card_id}.md" if is_plain else f"{card_id}.{derived_id(card_id)[:4]}.md"


def local_fields(card: Card) -> set[str]:
    """Return the fields to keep out of a card's file: counts of use, and facts of this machine."""
    names = set(_USE)
    if is_unshared(card):
        return names  # Its source or its fix may be what keeps it from being shared.
    return names | {"fix"} | ({"source"} if os.path.isabs(card.source or "") else set())


def render(card: Card, *, with_project: bool, earlier: str = "") -> str:
    """Return the text of a card's file in an export."""
    left_out = {*local_fields(card), *([] if with_project else ["project"])}
    changed = card.model_dump(mode="json", exclude_defaults=True, exclude=left_out)
    shown = changed | card.model_dump(mode="json", include=_ALWAYS)
    header = {name: shown[name] for name in Card.model_fields if name in shown}
    if card.proposal:
        header["proposal"] = card.proposal.model_dump_json()
    return page(header, card, earlier)


def page(header: Fields, card: Card, earlier: str, own: Sequence[str] = ()) -> str:
    """Return a file with this header. The card's words move into its body if they survive there.

    The `earlier` text's comments and unknown fields stay, apart from the caller's `own`.
    """
    import yaml  # It is slow to load, and the first request of any kind imports this module.

    body = f"# {card.summary}\n\n{card.detail}".strip() + "\n"
    if _round_trips(body, card):
        header = {
            name: value for name, value in header.items() if name not in ("summary", "detail")
        }
    else:
        body = ""
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    written = yaml.dump(header, Dumper=dumper, sort_keys=False, allow_unicode=True, width=10**6)
    written += "".join(f"{line}\n" for line in _foreign_lines(earlier, own))
    return f"---\n{written}---\n\n{body}" if body else f"---\n{written}---\n"


def parse(text: str) -> Fields:
    """Return the card fields that a Markdown file gives."""
    fields, body = parsing.split_page(text)
    for name in fields.keys() & _FREE_TEXT:
        # YAML takes the end of `title: Fix issue #4` for a comment, but a person does not.
        if typed := re.search(rf"(?im)^{name}: +({re.escape(str(fields[name]))} +#.*)", text):
            fields[name] = typed[1].rstrip()
    title = fields.pop("title", None) if "summary" not in fields else None
    if title or fields.get("summary"):
        fields["summary"] = title or fields["summary"]
    else:
        fields["summary"], body = title_and_body(body)
    if body.strip():
        fields["detail"] = "\n\n".join(filter(None, [str(fields.get("detail", "")), body.strip()]))
    if isinstance(fields.get("proposal"), str):
        fields["proposal"] = _json(fields["proposal"])
    return fields


def _foreign_lines(text: str, own: Sequence[str]) -> list[str]:
    entries = re.split(r"\n(?=[^\s-])", markdown.split_front_matter(text)[0].strip())
    ours = {*Card.model_fields, *own, "title", ""}
    lines = []
    for entry in entries:
        first = entry.partition("\n")[0]
        name = field_name(first.partition(":")[0])
        if entry.startswith("#"):
            lines.append(first)
        elif name not in ours:
            lines.append(entry.rstrip())
        elif name not in _FREE_TEXT:
            # A comment behind a value gets a line of its own. In quotes, `#` is text.
            lines += re.findall(r"(?m)^(?:[\w-]+:|-)(?: [^'\"#\n]*)? (#.*)", entry)[:1]
    return lines


def _round_trips(body: str, card: Card) -> bool:
    """Return True if the body is read back unchanged, also after an editor or git has saved it."""
    is_plain = not re.search(r"(?m)[\x00-\x08\x0b-\x1f]|^<{7}", body)
    return is_plain and title_and_body(body) == (card.summary, card.detail)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
