"""Erases cards from every file of the home that may hold their text."""

import json
from collections.abc import Sequence
from pathlib import Path

from cuecard.cards.store import PURGE_FROM_COPY
from cuecard.core import Core
from cuecard.schema.cards import Card
from cuecard.storage.backups import erase_from_backups


def purge_cards(core: Core, cards: Sequence[Card]) -> None:
    """Erase cards, and the drafts that propose a change to one and so repeat its text."""
    ids = {card.id for card in cards}
    for shelf in {card.shelf for card in cards}:
        ids |= {draft.id for draft in core.cards.proposals_for(shelf, ids)}
    with core.store.write():
        for card_id in ids:
            core.cards.purge(card_id)
    erase_traces(core, ids, [card.summary for card in cards])


def erase_traces(core: Core, ids: set[str], summaries: Sequence[str] = ()) -> None:
    """Erase what is left elsewhere of cards that are already gone from the card table."""
    core.deliveries.forget_cards(ids)
    for capability in core.capabilities:
        capability.forget_cards(ids)
    for summary in summaries:
        # The text may also stand in the excerpt of the prompt that it was taken from.
        as_stored = json.dumps(summary[:80], ensure_ascii=False)[1:-1]
        core.deliveries.forget_text(as_stored)
        core.trails.forget_text(as_stored)
    erase_from_backups(Path(core.home.backups), PURGE_FROM_COPY, json.dumps(list(ids)))
    core.recall.scrub()
    core.activity.scrub()
    core.store.scrub()
