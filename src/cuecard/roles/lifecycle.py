"""What time alone does to a role: finished plans are archived, and consolidation falls due."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from cuecard.cards.store import CardStore
from cuecard.roles.catalog import Catalog, Listing
from cuecard.roles.consolidation import Consolidator
from cuecard.schema.roles import RolePolicy

_PLANS_AT_ONCE = 50


def to_archive(catalog: Catalog, role: str, policy: RolePolicy, now: datetime) -> list[Listing]:
    """Return the plans that have been done for long enough to be archived."""
    return catalog.unused_since(role, "done", now - timedelta(hours=policy.archive_hours))


@dataclass(frozen=True)
class Lifecycle:
    """Applies what time alone does to a role: archiving plans and opening consolidations."""

    cards: CardStore
    catalog: Catalog
    consolidator: Consolidator

    def advance(self, role: str, policy: RolePolicy) -> None:
        """Archive finished plans and open any consolidation that is due.

        Hooks call this, so it archives at most 50.
        """
        now = self.cards.clock()
        if done := to_archive(self.catalog, role, policy, now):
            with self.cards.database.write(flush=False):
                for listing in done[:_PLANS_AT_ONCE]:
                    card = self.cards.get(listing.id)
                    if card and card.plan and card.revision == listing.revision:
                        plan = card.plan.model_copy(update={"archived_at": now})
                        self.cards.revise(card.id, {"status": "archived", "plan": plan})
        self.consolidator.open(role, policy)

    def tidy(self, role: str, policy: RolePolicy) -> None:
        """Do what `advance` does, and finish unattended work. The hourly upkeep calls this."""
        self.advance(role, policy)
        if work := self.consolidator.open(role, policy):
            self.consolidator.finish_if_unattended(work, policy)
