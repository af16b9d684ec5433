"""Combines two edits of one card: lists by item, texts by line, and a plan by step."""

from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

from pydantic_core import to_jsonable_python

from cuecard.schema.cards import Card

# Comparing takes quadratic time.
_MOST_LINES = 2000

_Hunk = tuple[int, int, tuple[str, ...]]
"""The lines that replace a range of the base's."""


class _ConflictError(Exception):
    """Both edits changed the same part, each in its own way."""


@dataclass(slots=True)
class Merged:
    changes: dict[str, Any] = field(default_factory=dict)
    """To apply to the card as it is now. For a conflict, the edit's own value."""
    conflicts: list[str] = field(default_factory=list)


def merge(base: Card, changes: dict[str, Any], now: Card) -> Merged:
    """Carry changes that were made to `base` over to the same card as it is `now`."""
    merged = Merged()
    for name, value in changes.items():
        versions = (getattr(base, name), value, getattr(now, name))
        try:
            merged.changes[name] = _value(*map(to_jsonable_python, versions))
        except _ConflictError:
            merged.changes[name] = value
            merged.conflicts.append(name)
    return merged


def _value(base: Any, ours: Any, theirs: Any) -> Any:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    kinds = {type(base), type(ours), type(theirs)}
    if kinds == {dict}:
        return {key: _value(base.get(key), ours.get(key), theirs.get(key)) for key in theirs | ours}
    if kinds == {list}:
        has_ids = all(isinstance(item, dict) and "id" in item for item in (*base, *ours, *theirs))
        return (_by_id if has_ids else _items)(base, ours, theirs)
    if kinds == {str}:
        return "\n".join(_lines(base.split("\n"), ours.split("\n"), theirs.split("\n")))
    raise _ConflictError


def _items(base: list[Any], ours: list[Any], theirs: list[Any]) -> list[Any]:
    kept = [item for item in ours if item in theirs or item not in base]
    return kept + [item for item in theirs if item not in base and item not in ours]


def _by_id(*lists: list[dict[str, Any]]) -> list[dict[str, Any]]:
    base, ours, theirs = ({item["id"]: item for item in items} for items in lists)
    items = (_value(base.get(id), ours.get(id), theirs.get(id)) for id in ours | theirs)
    return [item for item in items if item is not None]


def _lines(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    if base == [""] or max(map(len, (base, ours, theirs))) > _MOST_LINES:
        raise _ConflictError
    lines: list[str] = []
    done = 0
    hunks = dict.fromkeys(_hunks(base, theirs) + _hunks(base, ours))
    for start, end, new in sorted(hunks, key=lambda hunk: hunk[:2]):
        if start < done:
            raise _ConflictError
        lines += [*base[done:start], *new]
        done = end
    return lines + base[done:]


def _hunks(base: list[str], edited: list[str]) -> list[_Hunk]:
    steps = SequenceMatcher(None, base, edited).get_opcodes()
    return [(a, b, tuple(edited[c:d])) for tag, a, b, c, d in steps if tag != "equal"]
