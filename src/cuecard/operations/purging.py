"""Erases cards from every file of the home that may hold their text."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cuecard.cards.store import erase_from_copy
from cuecard.schema.cards import Card
from cuecard.storage.backups import automatic_backups

if TYPE_CHECKING:
    from cuecard.operations.app import App


def purge_cards(app: "App", cards: Sequence[Card]) -> None:
    """Drafts that propose a change to one of the cards repeat its text, and go with it."""
    ids = {card.id for card in cards}
    for shelf in {card.shelf for card in cards}:
        ids |= {draft.id for draft in app.cards.proposals_for(shelf, ids)}
    with app.store.write():
        for card_id in ids:
            app.cards.purge(card_id)
    erase_traces(app, ids, [card.summary for card in cards])


def erase_traces(app: "App", ids: set[str], summaries: Sequence[str] = ()) -> None:
    """For cards that are already gone from the card table."""
    app.deliveries.forget_cards(ids)
    app.reactions.history.forget_cards(ids)
    for summary in summaries:
        # The text may also stand in the excerpt of the prompt that it was taken from.
        as_stored = json.dumps(summary[:80], ensure_ascii=False)[1:-1]
        for table in ("deliveries", "trails"):
            app.activity.execute(f"DELETE FROM {table} WHERE instr(body, ?)", (as_stored,))
    for backup in automatic_backups(Path(app.home.backups)):
        erase_from_copy(backup, ids)
    app.recall.scrub()
    app.activity.scrub()
    app.store.scrub()
