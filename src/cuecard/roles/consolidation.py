"""Opens the work of summing up a role's idle memories, and stores its result once."""

from collections.abc import Sequence
from datetime import timedelta

from cuecard.cards.identity import new_id
from cuecard.cards.store import CardStore
from cuecard.errors import ConflictError, InvalidError
from cuecard.roles import clocks, knowledge
from cuecard.roles.catalog import Catalog, Listing
from cuecard.roles.consolidation_store import ConsolidationStore
from cuecard.roles.merging import merged
from cuecard.schema.cards import Card, Origin
from cuecard.schema.knowledge import Consolidation, Memory, NewKnowledge, NewMemory
from cuecard.schema.roles import RolePolicy

# As many as an agent can read in one reply. The others go into the next piece of work.
_MOST_INPUTS = 20


class Consolidator:
    """Opens the work of summing up a role's idle memories, and stores its result once."""

    def __init__(self, cards: CardStore, catalog: Catalog, records: ConsolidationStore) -> None:
        self._cards = cards
        self._catalog = catalog
        self._records = records

    def waiting(self, role: str, policy: RolePolicy) -> list[str]:
        """Return the memories of the open work, or of the work that is due, changing nothing."""
        work = self._open(role)
        return work.inputs if work else [listing.id for listing in self._cohort(role, policy)]

    def open(self, role: str, policy: RolePolicy, *, force: bool = False) -> Consolidation | None:
        """Return the role's one piece of open work, opening it if it is due.

        `force` takes the eligible memories without waiting for any to be due.
        """
        requested, work = self._records.requested(role), self._open(role)
        has_stale = len(requested) > bool(work)
        if not (force or has_stale) and (work or not self._cohort(role, policy)):
            return work
        # It can be opened again, so a hook need not wait for the disk.
        with self._cards.database.write(flush=force):
            work = self._open(role)
            cohort = self._cohort(role, policy, force) if force or not work else []
            revisions = {listing.id: listing.revision for listing in cohort}
            if cohort and not (work and work.revisions == revisions):
                work = self._records.put(
                    Consolidation(
                        id=new_id(),
                        role=role,
                        trigger="manual" if force else "auto",
                        inputs=list(revisions),
                        revisions=revisions,
                        requested_at=self._cards.clock(),
                    )
                )
            for other in self._records.requested(role):
                if other != work:
                    self._records.put(other.model_copy(update={"status": "superseded"}))
            return work

    def complete(
        self, work: Consolidation, memories: Sequence[NewMemory], origin: Origin, policy: RolePolicy
    ) -> Consolidation:
        """Store the new memories and archive the inputs. A repeat returns the first result."""
        with self._cards.database.write():
            work = self._records.get(work.id) or work
            if work.status == "completed":
                return work
            inputs = self.unchanged_inputs(work)
            if work.status == "superseded" or not inputs:
                raise ConflictError(
                    f"The consolidation {work.id} is superseded, and nothing was stored."
                    " Ask for the current one."
                )
            links = [card.id for card in inputs]
            outputs = []
            for number, memory in enumerate(memories):
                request = NewKnowledge(**dict(memory))
                try:
                    card = knowledge.compose(self._cards, work.role, request, origin, policy)
                except InvalidError as error:
                    raise InvalidError(f"memories.{number}.{error}") from None
                outputs.append((card, links))
            return self._store(work, inputs, outputs)

    def finish_if_unattended(self, work: Consolidation, policy: RolePolicy) -> None:
        """Finish work that nobody took up in time, carrying its inputs over word for word."""
        waited = self._cards.clock() - work.requested_at
        if not policy.unattended_hours or waited < timedelta(hours=policy.unattended_hours):
            return
        with self._cards.database.write():
            if work == self._records.get(work.id) and (inputs := self.unchanged_inputs(work)):
                self._store(work, inputs, merged(inputs, policy.limits, self._cards.clock()))

    def dissolve_copies_of(self, memory: Card) -> list[Card]:
        """Return the consolidated memories that quote `memory`.

        Their other inputs are made recent memories again.
        """
        texts = {old.detail for old in (memory, *self._cards.history(memory.id)) if old.detail}
        works = [work for work in self._records.of(memory.role or "") if memory.id in work.inputs]
        outputs = self._cards.get_many(card_id for work in works for card_id in work.outputs)
        copies = [
            card
            for card in outputs.values()
            if card.memory and memory.id in card.memory.inputs
            if any(text in card.detail for text in texts)
        ]
        others = {i for card in copies if card.memory for i in card.memory.inputs} - {memory.id}
        with self._cards.database.write():
            for card in self._cards.get_many(others).values():
                if card.status == "archived":
                    self._cards.revise(card.id, {"status": "active", "memory": Memory()})
        return copies

    def unchanged_inputs(self, work: Consolidation) -> list[Card]:
        found = self._cards.get_many(work.inputs)
        return [
            card
            for card in filter(None, map(found.get, work.inputs))
            if card.revision == work.revisions.get(card.id, 1) and card.role == work.role
            if card.status == "active" and clocks.is_recent_memory(card)
        ]

    def _open(self, role: str) -> Consolidation | None:
        return next(filter(self.unchanged_inputs, self._records.requested(role)), None)

    def _cohort(self, role: str, policy: RolePolicy, force: bool = False) -> list[Listing]:
        now, due = self._cards.clock(), timedelta(hours=policy.due_hours)
        if not force and not self._catalog.unused_since(role, "recent", now - due):
            return []
        recent = self._catalog.listings(role, "recent")
        oldest = min((each.last_used for each in recent), default=now)
        # Fixed by when the work fell due, however late it is opened.
        start = now if force else oldest + due
        eligible = timedelta(hours=policy.eligible_hours)
        idle = [
            each
            for each in recent
            if start - each.last_used > eligible or (not force and each.last_used == oldest)
        ]
        return sorted(idle, key=lambda each: (each.last_used, each.id))[:_MOST_INPUTS]

    def _store(
        self, work: Consolidation, inputs: list[Card], outputs: list[tuple[Card, list[str]]]
    ) -> Consolidation:
        now = self._cards.clock()
        for card, links in outputs:
            memory = Memory(tier="consolidated", inputs=links, consolidation=work.id)
            self._cards.put(card.model_copy(update={"memory": memory}))
        for card in inputs:
            memory = Memory(consolidation=work.id, consolidated_at=now)
            self._cards.revise(card.id, {"status": "archived", "memory": memory})
        marked = {card.id for card in inputs}
        result = {
            "status": "completed",
            "completed_at": now,
            "outputs": [card.id for card, _ in outputs],
            "skipped": [card_id for card_id in work.inputs if card_id not in marked],
        }
        return self._records.put(work.model_copy(update=result))
