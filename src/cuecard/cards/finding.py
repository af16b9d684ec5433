"""Finds cards by what no index covers: the words of a card of any status, or a memory's tier."""

import json
import re
from collections.abc import Sequence

from cuecard.cards.store import CardStore
from cuecard.schema.cards import Card, Kind, Status
from cuecard.storage.database import IN_LIST

_MOST_WORDS = 12
_TEXT = "json_extract(body, '$.summary', '$.detail', '$.tags', '$.keywords', '$.focus')"


def containing_words(
    cards: CardStore,
    shelves: Sequence[str],
    text: str,
    *,
    kind: Kind | None,
    status: Status | None,
    limit: int,
    offset: int,
) -> list[Card]:
    """Return the cards with every word of `text`, last changed first.

    Only ASCII case is ignored.
    """
    wanted = {"+kind = ?": kind, "+status = ?": status}
    conditions = [condition for condition, value in wanted.items() if value]
    parameters: list[str] = [value for value in wanted.values() if value]
    for word in text.split()[:_MOST_WORDS]:
        # The first test is cheap, and spares parsing nearly every row.
        conditions += ["body LIKE ? ESCAPE '!'", f"{_TEXT} LIKE ? ESCAPE '!'"]
        parameters += [_like_pattern(word)] * 2
    # Reading the table in order beats an index, since most rows have to be looked at.
    rows = cards.database.rows(
        f"SELECT id FROM cards WHERE {' AND '.join(conditions) or 1}"
        f" AND +shelf {IN_LIST}"
        " ORDER BY updated_at DESC, rowid DESC LIMIT ? OFFSET ?",
        (*parameters, json.dumps(list(shelves)), limit, offset),
    )
    return _in_order(cards, [row[0] for row in rows])


def memories(cards: CardStore, shelf: str, tier: str, limit: int, offset: int) -> list[Card]:
    """Return the active memories of one tier, last changed first."""
    rows = cards.database.rows(
        "SELECT id FROM cards WHERE shelf = ? AND status = 'active' AND kind = 'memory'"
        " AND coalesce(json_extract(body, '$.memory.tier'), 'recent') = ?"
        " ORDER BY updated_at DESC, rowid DESC LIMIT ? OFFSET ?",
        (shelf, tier, limit, offset),
    )
    return _in_order(cards, [row[0] for row in rows])


def _in_order(cards: CardStore, ids: list[str]) -> list[Card]:
    found = cards.get_many(ids)
    return [found[id] for id in ids if id in found]


def _like_pattern(word: str) -> str:
    as_stored = json.dumps(word, ensure_ascii=False)[1:-1]
    return f"%{re.sub('[!%_]', lambda special: f'!{special[0]}', as_stored)}%"
