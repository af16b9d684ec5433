"""Finds cards by what no index covers: their words and traits, or a memory's tier."""

import json
import re
from collections.abc import Sequence

from cuecard.cards.store import IS_RULE, CardStore, filter_of
from cuecard.schema.cards import MATCH_FIELDS, Card
from cuecard.schema.console import CardFilter
from cuecard.storage.database import IN_LIST

_MOST_WORDS = 12
_SEARCHED = ("id", "summary", "detail", "said", "tags", "keywords", "focus", *MATCH_FIELDS)
_PATHS = ", ".join(f"'$.{name}'" for name in _SEARCHED)
_HAS_WORD = (
    f"EXISTS (SELECT 1 FROM json_tree(json_extract(body, {_PATHS})) WHERE atom LIKE ? ESCAPE '!')"
)
_TRAITS = {
    "rules": IS_RULE,
    "guards": "has_matches AND json_extract(body, '$.guard')",
    "fixes": "has_matches AND json_type(body, '$.fix') IS NOT NULL",
    "helpful": "json_extract(body, '$.helpful') > 0",
    "unhelpful": "json_extract(body, '$.unhelpful') > 0",
}


def fitting(
    cards: CardStore,
    shelves: Sequence[str],
    wanted: CardFilter,
    limit: int,
    among: Sequence[str] | None = None,
) -> list[str]:
    """Return the ids of the cards that fit a filter and hold all its words, last changed first.

    A word may be part of a longer one. Only ASCII case is ignored.
    """
    tags = [wanted.tag] if wanted.tag else []
    condition, parameters = filter_of(shelves, wanted.kind, wanted.status, wanted.origin, tags)
    conditions = [condition, *([_TRAITS[wanted.only]] if wanted.only else [])]
    if wanted.type:
        conditions.append("json_extract(body, '$.type') = ?")
        parameters.append(wanted.type)
    if among is not None:
        conditions.append(f"id {IN_LIST}")
        parameters.append(json.dumps(list(among)))
    for word in wanted.query.split()[:_MOST_WORDS]:
        # The first test is cheap, and spares parsing nearly every row.
        conditions += ["body LIKE ? ESCAPE '!'", _HAS_WORD]
        parameters += map(_like_pattern, (json.dumps(word, ensure_ascii=False)[1:-1], word))
    # Reading the table in order beats an index, since most rows have to be looked at.
    table = "cards NOT INDEXED" if among is None else "cards"
    rows = cards.database.rows(
        f"SELECT id FROM {table} WHERE {' AND '.join(conditions)}"
        " ORDER BY updated_at DESC, rowid DESC LIMIT ?",
        (*parameters, limit),
    )
    return [row[0] for row in rows]


def memories(cards: CardStore, shelf: str, tier: str, limit: int, offset: int) -> list[Card]:
    """Return the active memories of one tier, last changed first."""
    rows = cards.database.rows(
        "SELECT id FROM cards WHERE shelf = ? AND status = 'active' AND kind = 'memory'"
        " AND coalesce(json_extract(body, '$.memory.tier'), 'recent') = ?"
        " ORDER BY updated_at DESC, rowid DESC LIMIT ? OFFSET ?",
        (shelf, tier, limit, offset),
    )
    return in_order(cards, [row[0] for row in rows])


def in_order(cards: CardStore, ids: Sequence[str]) -> list[Card]:
    found = cards.get_many(ids)
    return [found[id] for id in ids if id in found]


def _like_pattern(word: str) -> str:
    return f"%{re.sub('[!%_]', lambda special: f'!{special[0]}', word)}%"
