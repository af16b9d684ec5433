"""Writes the rules into one marked block of an instruction file, and leaves the rest as it is."""

import re
import stat
import zlib
from pathlib import Path

from cuecard.cards.authoring import is_unshared
from cuecard.context.rules_block import find_block
from cuecard.context.text import visible
from cuecard.errors import ConflictError, InvalidError
from cuecard.exchange import parsing
from cuecard.exchange.export import Selection
from cuecard.files import write_atomically
from cuecard.schema.cards import USER_SHELF, Card, project_shelf
from cuecard.schema.exchange import Exported, Remark
from cuecard.textfile import exact_codec

_BEGIN = "<!-- cuecard:begin {} Written by `cuecard export`. Change a rule with `cuecard edit`. -->"
_END = "<!-- cuecard:end -->"
_MOMENTS = {
    "on_command": "When running",
    "on_file": "For the files",
    "on_edit": "For an edit that",
    "on_error": "On the error",
}


def write_rules(selection: Selection, path: Path, totals: Exported) -> None:
    if path.exists() and not path.is_file():
        raise ConflictError(f"{path} is no file. Name one, such as AGENTS.md.")
    try:
        if path.exists():
            parsing.read_page(path)  # It refuses what is no sound text.
        data = path.read_bytes() if path.exists() else b""
        codec = exact_codec(data)
        text = data.decode(codec)
        changed = _with_block(text, _body(_rules(selection, path, totals)))
    except InvalidError as error:
        raise ConflictError(f"{path} stays as it is. {error}") from None
    if changed != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
        write_atomically(path, changed.encode(codec), mode)


def _rules(selection: Selection, path: Path, totals: Exported) -> list[Card]:
    """Return the rules, oldest first, apart from those that were imported from this file."""
    store = selection.card_store
    shelves = [project_shelf(selection.project), *([USER_SHELF] if selection.everything else [])]
    cards = [
        card
        for shelf in shelves
        for card in store.active(shelf)
        if not (is_unshared(card) or card.has_expired(store.clock()))
        if not (card.source and Path(selection.root, card.source) == path)
    ]
    rules = [card for card in cards if card.speaks_for_user]
    totals.exported = len(rules)
    if others := len(cards) - len(rules):
        reason = f"Cards that you neither wrote nor accepted are left out: {others:,}."
        totals.notes.append(Remark(where=path.name, reason=reason))
    return sorted(rules, key=lambda card: (card.created_at, card.id))


def _body(rules: list[Card]) -> list[str]:
    lines = ["", "## Rules from Cuecard", ""]
    for rule in rules:
        moments = [
            f"{_MOMENTS.get(name, name)} {' or '.join(map(_code, matches))}."
            for name, matches in rule.matches.items()
        ]
        if rule.is_rule:
            parts = [rule.summary, rule.detail, " ".join(moments)]
        else:
            parts = [rule.said, f"An agent's note on it: {rule.summary}", " ".join(moments)]
        text = visible("\n\n".join(filter(None, parts)))
        first, *rest = text.replace("<!-- cuecard:", "&lt;!-- cuecard:").split("\n")
        lines += [f"- {first}", *(f"  {line}".rstrip() for line in rest)]
    return [*lines, ""] if rules else []


def _code(match: str) -> str:
    text = " ".join(match.split())[:200]
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _with_block(text: str, body: list[str]) -> str:
    lines, block = text.split("\n"), find_block(text)
    newline = "\r\n" if "\r\n" in text else "\n"
    written = newline.join([_BEGIN.format(_checksum(body)), *body, _END])
    if block is None:
        ends = len(re.findall("\n", text[len(text.rstrip("\r\n")) :]))
        gap = newline * max(2 - ends, 0) if text.strip("\ufeff") else ""
        if find_block(changed := text + gap + written + newline) is None:
            raise InvalidError("It ends inside a block of code. Close that first.")
        return changed
    if block.checksum == _checksum(body) == _checksum(lines[block.start + 1 : block.end]):
        return text
    if _checksum(lines[block.start + 1 : block.end]) not in (block.checksum, _checksum([])):
        raise InvalidError(
            f"Its block of rules (line {block.start + 1}) was edited by hand. Move what you want"
            " to keep out of it, delete the block, and export again."
        )
    start = sum(len(line) + 1 for line in lines[: block.start]) + lines[block.start].index("<")
    end = len("\n".join(lines[: block.end + 1]).rstrip())
    return text[:start] + written + text[end:]


def _checksum(lines: list[str]) -> str:
    """Return a digest that a formatter's wrapping, bullets and escapes do not change."""
    text = re.sub(r"(?m)^\s*[-*+] |[\s\\]", "", "\n".join(lines))
    return f"{zlib.crc32(text.encode()):08x}"
