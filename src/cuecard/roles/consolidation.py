"""Sums up a role's idle memories, and archives its finished plans."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from cuecard.cards.identity import fold, new_id
from cuecard.cards.store import CardStore
from cuecard.errors import ConflictError, InvalidError
from cuecard.roles import knowledge
from cuecard.roles.catalog import Catalog, Listing
from cuecard.roles.validation import normalise_keywords, validate
from cuecard.schema.cards import Card, Origin
from cuecard.schema.knowledge import Consolidation, Memory, NewKnowledge, NewMemory
from cuecard.schema.roles import Limits, RolePolicy
from cuecard.storage.database import Database

# As many as an agent can read in one reply. The others go into the next piece of work.
_MOST_INPUTS = 20

_PLANS_AT_ONCE = 50


class ConsolidationStore:
    """The records of consolidation work. They hold ids, and no card's text."""

    def __init__(self, store: Database) -> None:
        self._store = store

    def get(self, work_id: str) -> Consolidation | None:
        return next(iter(self._select("id = ?", work_id)), None)

    def of(self, role: str) -> list[Consolidation]:
        """Return the role's consolidations, newest first."""
        return self._select("role = ?", role)

    def requested(self, role: str) -> list[Consolidation]:
        return self._select("role = ? AND status = 'requested'", role)

    def put(self, work: Consolidation) -> Consolidation:
        self._store.execute(
            "INSERT OR REPLACE INTO consolidations VALUES (?, ?, ?, ?, ?)",
            (
                work.id,
                work.role,
                work.status,
                work.requested_at.timestamp(),
                work.model_dump_json(),
            ),
        )
        return work

    def forget_role(self, role: str) -> None:
        self._store.execute("DELETE FROM consolidations WHERE role = ?", (role,))

    def _select(self, condition: str, value: str) -> list[Consolidation]:
        order = "requested_at DESC, rowid DESC"
        sql = f"SELECT body FROM consolidations WHERE {condition} ORDER BY {order}"
        return [Consolidation.model_validate_json(r[0]) for r in self._store.rows(sql, (value,))]


class Consolidator:
    """Opens the work of summing up a role's idle memories, and stores its result once."""

    def __init__(self, cards: CardStore, catalog: Catalog, records: ConsolidationStore) -> None:
        self._cards = cards
        self._catalog = catalog
        self._records = records

    def waiting(self, role: str, policy: RolePolicy) -> list[str]:
        """Return the memories of the open work, or of the work that is due, changing nothing."""
        work = self._open(role)
        return work.inputs if work else [listing.id for listing in self._due_memories(role, policy)]

    def open(self, role: str, policy: RolePolicy, *, force: bool = False) -> Consolidation | None:
        """Return the role's one piece of open work, opening it if it is due.

        `force` takes the eligible memories without waiting for any to be due.
        """
        requested, work = self._records.requested(role), self._open(role)
        has_stale = len(requested) > bool(work)
        if not (force or has_stale) and (work or not self._due_memories(role, policy)):
            return work
        reopen = partial(self._open_due, role, policy, force)
        return self._cards.database.write_or_defer(reopen, key=("consolidation", role))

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
            if card.status == "active" and knowledge.is_recent_memory(card)
        ]

    def _open_due(self, role: str, policy: RolePolicy, force: bool) -> Consolidation | None:
        """Open the work that is due, and supersede any other. Call it in a transaction."""
        work = self._open(role)
        due = self._due_memories(role, policy, force) if force or not work else []
        revisions = {listing.id: listing.revision for listing in due}
        if due and not (work and work.revisions == revisions):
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

    def _open(self, role: str) -> Consolidation | None:
        return next(filter(self.unchanged_inputs, self._records.requested(role)), None)

    def _due_memories(self, role: str, policy: RolePolicy, force: bool = False) -> list[Listing]:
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
            archive = partial(self._archive, done[:_PLANS_AT_ONCE], now)
            self.cards.database.write_or_defer(archive, key=("archive plans", role))
        self.consolidator.open(role, policy)

    def run_upkeep(self, role: str, policy: RolePolicy) -> None:
        """Do what `advance` does, and finish unattended work. The hourly upkeep calls this."""
        self.advance(role, policy)
        if work := self.consolidator.open(role, policy):
            self.consolidator.finish_if_unattended(work, policy)

    def _archive(self, done: list[Listing], now: datetime) -> None:
        for listing in done:
            card = self.cards.get(listing.id)
            if card and card.plan and card.revision == listing.revision:
                plan = card.plan.model_copy(update={"archived_at": now})
                self.cards.revise(card.id, {"status": "archived", "plan": plan})


def merged(memories: Sequence[Card], limits: Limits, now: datetime) -> list[tuple[Card, list[str]]]:
    """Join memories of one focus without a model, keeping every word.

    Returns the new cards, each with the ids of the memories that it holds.
    """
    groups: list[tuple[Card, list[str]]] = []
    for memory in memories:
        for place, (card, links) in enumerate(groups):
            if joined := _joined(card, memory, limits):
                groups[place] = (joined, [*links, memory.id])
                break
        else:
            fresh = {"id": new_id(), "revision": 1, "created_at": now, "updated_at": now}
            groups.append((memory.model_copy(update=fresh), [memory.id]))
    return groups


def _joined(card: Card, memory: Card, limits: Limits) -> Card | None:
    if _subject(card) != _subject(memory):
        return None
    detail = f"{card.detail}\n\n{memory.summary}\n{memory.detail}".strip()
    keywords = normalise_keywords(card.keywords + memory.keywords)
    joined = card.model_copy(update={"detail": detail, "keywords": keywords})
    try:
        validate(joined, limits, card)
    except InvalidError:
        return None
    return joined


def _subject(card: Card) -> tuple[object, ...]:
    return fold(card.focus or card.summary), card.origin, card.author, card.expires_at
