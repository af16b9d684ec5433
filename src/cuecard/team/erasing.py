"""Finishes a purge that came from the team, even if the manager is killed half way."""

import json
import threading
from collections.abc import Callable, Sequence

from cuecard.cards.store import CardStore
from cuecard.schema.cards import Card
from cuecard.storage.database import IN_LIST

EraseTraces = Callable[[set[str], Sequence[str]], object]


class Eraser:
    def __init__(self, cards: CardStore, erase_traces: EraseTraces) -> None:
        self._cards = cards
        self._store = cards.database
        self._erase_traces = erase_traces
        self._summaries: dict[str, str] = {}
        self._lock = threading.Lock()

    def note(self, purged: Sequence[Card]) -> None:
        """Call this in the transaction that purges them. Proposals that quote them go too."""
        if not purged:
            return
        ids = {card.id for card in purged}
        proposals = self._cards.proposals_for(purged[0].shelf, ids)
        for proposal in proposals:
            self._cards.purge(proposal.id)
        for card in (*purged, *proposals):
            self._store.execute("INSERT OR IGNORE INTO team_unerased VALUES (?)", (card.id,))
            self._summaries[card.id] = card.summary

    def finish(self) -> None:
        with self._lock:
            ids = {row[0] for row in self._store.rows("SELECT card FROM team_unerased")}
            if not ids:
                return
            summaries = [self._summaries.pop(card) for card in ids if card in self._summaries]
            self._erase_traces(ids, summaries)
            sql = f"DELETE FROM team_unerased WHERE card {IN_LIST}"
            self._store.execute(sql, (json.dumps(list(ids)),))
