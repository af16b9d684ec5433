"""What the projects, cards and consolidations that a source names are called here."""

from dataclasses import dataclass, field

from cuecard.errors import RefusedError
from cuecard.exchange.identity import derived_id, is_id
from cuecard.exchange.writer import Writer
from cuecard.roles.consolidation_store import ConsolidationStore
from cuecard.schema.cards import USER_SHELF, Card
from cuecard.schema.projects import Workspace


@dataclass(frozen=True, slots=True)
class Destination:
    workspace: Workspace
    writer: Writer
    consolidations: ConsolidationStore
    projects: dict[str, str] = field(default_factory=dict)
    """For an export of several projects: the id that each of them has here."""
    barred: set[str] = field(default_factory=set)

    def project_for(self, given: str | None) -> str:
        if given in self.barred:
            raise RefusedError("It belongs to another project. Import it there.")
        return self.projects.get(given or "", self.workspace.project)

    def card_id(self, given: str, shelf: str) -> str:
        """Ids are unique in the store, so one that another project or role holds is replaced."""
        card_id = given if is_id(given) else derived_id(given)
        holder = self.writer.get(card_id)
        return derived_id(shelf, card_id) if holder and holder.shelf != shelf else card_id

    def work_id(self, given: str, role: str) -> str:
        work_id = given if is_id(given) else derived_id(given)
        holder = self.consolidations.get(work_id)
        return derived_id(role, work_id) if holder and holder.role != role else work_id

    def linked(self, card: Card, *, to_user_cards: bool) -> Card:
        """Links follow the cards that had to take a new id, and so never reach another project."""

        def target(given: str) -> str:
            holder = self.writer.get(given) if to_user_cards else None
            shared = holder and holder.shelf == USER_SHELF
            return given if shared else self.card_id(given, card.shelf)

        links: dict[str, object] = {
            name: target(given)
            for name in ("supersedes", "superseded_by")
            if (given := getattr(card, name))
        }
        if card.proposal:
            links["proposal"] = card.proposal.model_copy(
                update={"card": target(card.proposal.card)}
            )
        if memory := card.memory:
            work = memory.consolidation and self.work_id(memory.consolidation, card.role or "")
            inputs = [self.card_id(given, card.shelf) for given in memory.inputs]
            links["memory"] = memory.model_copy(update={"inputs": inputs, "consolidation": work})
        return card.model_copy(update=links) if links else card
