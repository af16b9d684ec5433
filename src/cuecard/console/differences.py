"""What differs between two revisions of a card, word by word."""

import re
from dataclasses import dataclass
from datetime import datetime
from difflib import SequenceMatcher
from typing import Any, Literal

from cuecard.cards.authoring import proposed_changes
from cuecard.cards.store import CardStore, validated
from cuecard.console.labels import label_of
from cuecard.errors import ConflictError
from cuecard.schema.cards import Card, Check, Mark, fields_marked
from cuecard.schema.knowledge import Plan, Step

_NOT_CONTENT = {
    *("id", "revision", "proposal", "project", "fix", "memory"),
    *("created_at", "updated_at"),
    *fields_marked(Mark.USAGE),
}
_NOTES = (
    *("detail", "current_step", "next_action", "waiting_for", "blocked_by"),
    *("importance", "urgency", "due_at"),
)
_WORD = re.compile(r"\w+(?:\.\w+)*|\s+|.")
# Comparing takes quadratic time.
_MOST_WORDS = 1500

Piece = tuple[Literal["same", "removed", "added"], str]


@dataclass(frozen=True, slots=True)
class Difference:
    field: str
    pieces: list[Piece]


def differences(old: Card, new: Card) -> list[Difference]:
    before, after = (
        {name: _text(value) for name, value in card if name not in _NOT_CONTENT}
        for card in (old, new)
    )
    return [
        Difference(name, pieces(before[name], after[name]))
        for name in before
        if before[name] != after[name]
    ]


def proposed(cards: CardStore, draft: Card) -> list[Difference]:
    """Return what accepting a draft would change in the card that it is a proposal for."""
    if not draft.proposal or not (target := cards.get(draft.proposal.card)):
        return []
    try:
        changes = proposed_changes(cards, draft)
    except ConflictError:
        changes = draft.proposal.changes
    return differences(target, validated(dict(target) | changes))


def _text(value: Any) -> str:
    """Return a field's value as the pages word it."""
    match value:
        case list():
            return "\n".join(map(_text, value))
        case Plan():
            return "\n".join([*_notes(value), *map(_text, value.steps)])
        case Step():
            return f"{value.title} ({'; '.join(_notes(value))})"
        case Check():
            return f"{value.type.replace('_', ' ')} {value.target} {value.pattern}".strip()
        case datetime():
            return f"{value.astimezone():%Y-%m-%d %H:%M}"
        case bool():
            return "yes" if value else "no"
    return "" if value is None else str(value)


def _notes(part: Plan | Step) -> list[str]:
    notes = [(name, getattr(part, name, None)) for name in _NOTES]
    told = [f"{label_of(name).lower()}: {_text(value)}" for name, value in notes if value]
    return [part.status.replace("_", " "), *told]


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
