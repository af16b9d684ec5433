"""What differs between two revisions of a card, word by word."""

import json
import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal

from cuecard.schema.cards import Card, Mark, fields_marked

_NOT_CONTENT = {
    *("id", "revision", "proposal", "project"),
    *("created_at", "updated_at"),
    *fields_marked(Mark.USAGE),
}
_WORD = re.compile(r"\w+(?:\.\w+)*|\s+|.")
# Comparing takes quadratic time.
_MOST_WORDS = 1500

Piece = tuple[Literal["same", "removed", "added"], str]


@dataclass(frozen=True, slots=True)
class Difference:
    field: str
    pieces: list[Piece]


def differences(old: Card, new: Card) -> list[Difference]:
    before, after = (card.model_dump(mode="json", exclude=_NOT_CONTENT) for card in (old, new))
    return [
        Difference(name, pieces(_text(before[name]), _text(after[name])))
        for name in before
        if before[name] != after[name]
    ]


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    if isinstance(value, dict):
        return "\n".join(f"{name}: {_text(inner)}" for name, inner in value.items() if inner)
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def pieces(before: str, after: str) -> list[Piece]:
    old, new = _WORD.findall(before), _WORD.findall(after)
    if len(old) + len(new) > 4 * _MOST_WORDS:
        return [("removed", before), ("added", after)]
    found: list[Piece] = []
    for tag, a, b, c, d in SequenceMatcher(str.isspace, old, new).get_opcodes():
        if tag == "equal":
            found.append(("same", "".join(old[a:b])))
        else:
            found += [("removed", "".join(old[a:b])), ("added", "".join(new[c:d]))]
    return [piece for piece in found if piece[1]]
