"""Erases cards from every file of the home that may hold their text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cuecard.activity.deliveries import Deliveries
from cuecard.activity.trails import Trails
from cuecard.cards.store import PURGE_FROM_COPY, CardStore
from cuecard.reactions.history import History
from cuecard.recall import Recall
from cuecard.runs.store import FORGET_PROJECT
from cuecard.schema.cards import Card
from cuecard.storage.backups import erase_from_backups
from cuecard.storage.database import Database


@dataclass(frozen=True)
class Purger:
    cards: CardStore
    activity: Database
    deliveries: Deliveries
    trails: Trails
    reactions: History
    recall: Recall
    backups: Path

    def purge(self, cards: Sequence[Card]) -> None:
        """Drafts that propose a change to one of the cards repeat its text, and go with it."""
        ids = {card.id for card in cards}
        for shelf in {card.shelf for card in cards}:
            ids |= {draft.id for draft in self.cards.proposals_for(shelf, ids)}
        with self.cards.database.write():
            for card_id in ids:
                self.cards.purge(card_id)
        self.erase_traces(ids, [card.summary for card in cards])

    def erase_traces(self, ids: set[str], summaries: Sequence[str] = ()) -> None:
        """For cards that are already gone from the card table."""
        self.deliveries.forget_cards(ids)
        self.reactions.forget_cards(ids)
        for summary in summaries:
            # The text may also stand in the excerpt of the prompt that it was taken from.
            as_stored = json.dumps(summary[:80], ensure_ascii=False)[1:-1]
            self.deliveries.forget_text(as_stored)
            self.trails.forget_text(as_stored)
        erase_from_backups(self.backups, PURGE_FROM_COPY, json.dumps(list(ids)))
        self.recall.scrub()
        self.activity.scrub()
        self.cards.database.scrub()

    def erase_project(self, project: str, ids: set[str]) -> None:
        """For a project whose cards and runs are already gone from the store."""
        self.deliveries.forget_project(project)
        erase_from_backups(self.backups, FORGET_PROJECT, project)
        self.erase_traces(ids)
