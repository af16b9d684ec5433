"""Takes an import back, apart from what has been changed or put to use since."""

import json
from collections.abc import Callable

from cuecard.core import Call
from cuecard.exchange.journal import ImportChange, PastImport, PastImports
from cuecard.exchange.running import runs_of
from cuecard.exchange.source_items import IMPORTED, SourceItem, SourceItems, digests_of
from cuecard.roles.access import roles_of
from cuecard.roles.api import remove_role
from cuecard.schema.cards import Card, role_shelf
from cuecard.schema.exchange import ImportUndone, Remark

_BATCH = 200


class Undo:
    def __init__(
        self,
        call: Call,
        has_team: Callable[[str], bool],
        give_way: Callable[[], None],
        *,
        dry_run: bool,
    ) -> None:
        self._call, self._cards = call, call.core.cards
        self._has_team, self._give_way = has_team, give_way
        self._items = SourceItems(call.core.store)
        self._totals = ImportUndone(path="", dry_run=dry_run)
        self._removed: set[str] = set()

    def run(self, last: PastImport) -> ImportUndone:
        store, totals = self._call.core.store, self._totals
        changes = PastImports(store).changes(last.id)
        cards = [change for change in changes if change.kind == "card"]
        for start in range(0, len(cards), _BATCH):
            self._give_way()
            with store.write():
                for change in cards[start : start + _BATCH]:
                    self._card(change)
        for change in changes[len(cards) :]:
            (self._role if change.kind == "role" else self._run)(change)
        if not totals.dry_run:
            PastImports(store).remove(last.id, list(self._removed))
        return totals.model_copy(update={"path": last.path})

    def _card(self, change: ImportChange) -> None:
        if (card := self._cards.get(change.id)) is None:
            return
        versions = {each.revision: each for each in (*self._cards.history(card.id), card)}
        imported, before = versions.get(change.last_revision), versions.get(change.first_revision)
        is_as_imported = imported is not None and _state(imported) == _state(card)
        if not is_as_imported or (change.first_revision and not before):
            if card.status in ("active", "draft") or before:
                self._keep(card.id, "It was changed after the import.")
        elif before:
            self._restore(card, before, change)
        else:
            self._remove(card)

    def _restore(self, card: Card, before: Card, change: ImportChange) -> None:
        self._totals.restored += _state(card) != _state(before)
        if self._totals.dry_run:
            return
        self._cards.revise(card.id, {name: getattr(before, name) for name in IMPORTED})
        item = json.loads(change.earlier_item or "[]")
        if len(item) == len(SourceItem._fields):
            self._items.save([SourceItem(*item)])
        elif item:
            self._items.remove(*item)

    def _remove(self, card: Card) -> None:
        # A team takes a purge as final, and would erase its own copy of an exported card.
        if self._has_team(card.shelf) and card.status != "draft":
            self._totals.retired += card.status == "active"
            if card.status == "active" and not self._totals.dry_run:
                self._cards.revise(card.id, {"status": "retired"})
                self._items.mark_gone(card.shelf, card.source or "", card.id)
            return
        self._totals.removed += 1
        self._removed.add(card.id)
        if not self._totals.dry_run:
            self._cards.purge(card.id)

    def _role(self, change: ImportChange) -> None:
        roles, shelf = roles_of(self._call), role_shelf(change.id)
        if (role := roles.registry.get(change.id)) is None:
            return
        has_cards = any(card.id not in self._removed for card in self._cards.each(shelf))
        if has_cards or role.revision != change.last_revision or roles.bindings.all(role.id):
            self._keep(role.id, "The role is in use, or was changed after the import.")
            return
        self._totals.roles += 1
        if not self._totals.dry_run:
            roles.consolidations.forget_role(role.id)
            remove_role(self._call, role.id)

    def _run(self, change: ImportChange) -> None:
        runs = runs_of(self._call)
        if (run := runs.get(change.id)) is None:
            return
        if change.first_revision:
            self._keep(run.id, "The run was here before, and keeps its new checkpoints.")
        elif run.session or len(runs.checkpoints(run.id)) != change.last_revision:
            self._keep(run.id, "The run has gone on since the import.")
        else:
            self._totals.runs += 1
            if not self._totals.dry_run:
                runs.remove(run.id)

    def _keep(self, name: str, reason: str) -> None:
        self._totals.kept.append(Remark(where=name, reason=reason))


def _state(card: Card) -> object:
    return digests_of(card), card.scope, card.speaks_for_user
