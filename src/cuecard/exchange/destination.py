"""Where an import goes: its batched writes, and the ids that its projects and cards get here."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from cuecard.cards import authoring
from cuecard.cards.identity import derived_id
from cuecard.cards.store import CardStore, validated
from cuecard.errors import ConflictError, RefusedError
from cuecard.exchange.journal import ImportChange, Journal
from cuecard.exchange.source_items import SourceItem, SourceItems
from cuecard.exchange.values import is_id
from cuecard.projects.identity import Projects
from cuecard.roles.consolidation import ConsolidationStore
from cuecard.schema.cards import USER_SHELF, Card, Origin
from cuecard.schema.exchange import ExportedProject
from cuecard.schema.projects import Workspace

_BATCH_CARDS = 500
_BATCH_CHARS = 200_000


class BatchWriter:
    """Writes an import's cards in short transactions, or not at all in a dry run."""

    def __init__(
        self, cards: CardStore, journal: Journal, give_way: Callable[[], None], *, dry_run: bool
    ) -> None:
        self.cards = cards
        self.journal = journal
        self.items = SourceItems(cards.database)
        self._give_way = give_way
        self.dry_run = dry_run
        self._pending: dict[str, Card] = {}
        self._revisions: list[Card] = []
        self._items: list[SourceItem] = []
        self._chars = 0

    def get(self, card_id: str) -> Card | None:
        """Return a card that is stored or waiting to be."""
        return self._pending.get(card_id) or self.cards.get(card_id)

    def add(self, card: Card, revisions: list[Card]) -> None:
        if not self.dry_run:
            self._pending[card.id] = card
            self._revisions += revisions
            self._chars += sum(len(each.detail) for each in (card, *revisions))

    def remember(self, item: SourceItem) -> None:
        if not self.dry_run:
            self._items.append(item)

    def forget(self, item: SourceItem) -> None:
        if not self.dry_run:
            self.items.remove(item.shelf, item.source, item.card)

    def replace(self, stored: Card, changes: dict[str, Any], source: str) -> None:
        """Store a new revision of a card, unless someone has changed it since it was read."""
        changed = validated(dict(stored) | changes)
        authoring.validate(changed)
        if self.dry_run:
            return
        self.commit()
        with self.cards.database.write():
            if self.cards.revisions([stored.id]) != {stored.id: stored.revision}:
                raise ConflictError("The card was changed during the import. Run it again.")
            self._record(stored, self.cards.put(changed), source)

    def propose(self, stored: Card, changes: dict[str, Any], editor: Origin, source: str) -> bool:
        """Change a card under the rules for agents. Return True if the change waits as a draft."""
        if self.dry_run:
            return authoring.needs_the_user(stored)
        self.commit()
        with self.cards.database.write():
            changed = authoring.change(self.cards, stored.id, changes, editor)
            self._record(stored, changed if changed.id == stored.id else stored, source)
            if changed.id != stored.id:
                self.journal.record([ImportChange("card", changed.id, 0, changed.revision)])
        return changed.id != stored.id

    def withdraw_proposals(self, stored: Card) -> None:
        """Remove the drafts in which an earlier import proposed a change to this card."""
        for draft in [] if self.dry_run else self.cards.proposals_for(stored.shelf, [stored.id]):
            if (draft.status, draft.origin, draft.revision) == ("draft", "import", 1):
                self.cards.purge(draft.id)

    def commit_if_full(self) -> None:
        if max(len(self._pending), len(self._items)) >= _BATCH_CARDS or self._chars >= _BATCH_CHARS:
            self.commit()

    def commit_items(self) -> None:
        if self._items:
            self.items.save(self._items)
            self._items = []

    def commit(self) -> None:
        """Store the waiting cards with their revisions, together, so that none is half stored."""
        self.commit_items()
        if not self._pending:
            return
        # First, so that a crash leaves no card that an undo would miss.
        added = self._pending.values()
        self.journal.record(ImportChange("card", card.id, 0, card.revision) for card in added)
        if self._revisions:
            with self.cards.database.write():
                self.cards.put_many(self._pending.values())
                self.cards.put_history(self._revisions)
        else:
            self.cards.put_many(self._paced())
        self._pending, self._revisions, self._chars = {}, [], 0

    def _record(self, stored: Card, changed: Card, source: str) -> None:
        key = (stored.shelf, source, stored.id)
        earlier = json.dumps(self.items.get(*key) or key)
        revisions = (stored.revision, changed.revision)
        self.journal.record([ImportChange("card", stored.id, *revisions, earlier)])

    def _paced(self) -> Iterator[Card]:
        """Yield the waiting cards, pausing for hooks. The store holds no lock meanwhile."""
        for card in self._pending.values():
            self._give_way()
            yield card


@dataclass(frozen=True, slots=True)
class Destination:
    """Maps the ids of a source's projects, cards and consolidations to ids in this store."""

    workspace: Workspace
    writer: BatchWriter
    consolidations: ConsolidationStore
    projects: dict[str, str] = field(default_factory=dict)
    """For an export of several projects: the id that each of them has here."""
    refused_projects: set[str] = field(default_factory=set)

    def project_for(self, given: str | None) -> str:
        if given in self.refused_projects:
            raise RefusedError("It belongs to another project. Import it there.")
        return self.projects.get(given or "", self.workspace.project)

    def card_id(self, given: str, shelf: str) -> str:
        """Return a card's id here: the given one, unless another project or role has that."""
        card_id = given if is_id(given) else derived_id(given)
        existing = self.writer.get(card_id)
        return derived_id(shelf, card_id) if existing and existing.shelf != shelf else card_id

    def consolidation_id(self, given: str, role: str) -> str:
        consolidation_id = given if is_id(given) else derived_id(given)
        existing = self.consolidations.get(consolidation_id)
        return (
            derived_id(role, consolidation_id)
            if existing and existing.role != role
            else consolidation_id
        )

    def with_local_links(self, card: Card, *, to_user_cards: bool) -> Card:
        """Return the card with links to the ids here, so that none reaches another project."""

        def target(given: str) -> str:
            existing = self.writer.get(given) if to_user_cards else None
            shared = existing and existing.shelf == USER_SHELF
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
            consolidation = memory.consolidation and self.consolidation_id(
                memory.consolidation, card.role or ""
            )
            inputs = [self.card_id(given, card.shelf) for given in memory.inputs]
            links["memory"] = memory.model_copy(
                update={"inputs": inputs, "consolidation": consolidation}
            )
        return card.model_copy(update=links) if links else card


def match_projects(
    projects: Projects, workspace: Workspace, exported: Sequence[ExportedProject], *, dry_run: bool
) -> dict[str, str]:
    """Return the id here of each exported project.

    An unknown one is registered, to be found later by its origin URL or its old path.
    """
    known = [projects.describe(project) for project in projects.ids()]
    local: dict[str, str] = {}
    for theirs in exported:
        same = [ours for ours in known if ours.project == theirs.id]
        same += [ours for ours in known if theirs.origin and ours.origin == theirs.origin]
        same += [
            ours
            for ours in known
            if {*ours.places} & {*theirs.places} and not (ours.origin and theirs.origin)
        ]
        if same:
            local[theirs.id] = same[0].project
    is_taken = workspace.project in local.values()
    origin = projects.describe(workspace.project).origin
    for theirs in exported:
        if theirs.id in local:
            continue
        is_another = theirs.origin and (origin or not workspace.git_dir)
        if theirs.here and not is_taken and not is_another:
            local[theirs.id] = workspace.project
            continue
        local[theirs.id] = theirs.id
        if not dry_run:
            projects.expect(theirs.id, theirs.name, theirs.origin, theirs.places)
    return local
