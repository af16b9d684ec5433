"""Saves a card's form on top of what others have changed since it was opened."""

from typing import Any

from cuecard.cards.merging import merge
from cuecard.cards.store import validated
from cuecard.console.differences import Difference, differences
from cuecard.console.view import View
from cuecard.editing import api as editing
from cuecard.errors import ConflictError


class PostedEdit:
    def __init__(self, view: View, card_id: str) -> None:
        *earlier, self.card = editing.history(view.user, view.card(card_id).id).revisions
        opened = (old for old in earlier if str(old.revision) == view.form.get("opened"))
        self.opened = next(opened, self.card)
        """The revision that the form was filled from."""
        self._has_seen_all = view.form.get("revision") in (None, str(self.card.revision))
        self.conflicts: list[Difference] = []
        """What others changed in the very places that the user changed too."""

    def merged(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Return the changes to the card as it is now. Raise for a conflict not yet shown."""
        edited = validated(dict(self.opened) | changes)
        merged = merge(self.opened, {name: getattr(edited, name) for name in changes}, self.card)
        if merged.conflicts and not self._has_seen_all:
            meanwhile = differences(self.opened, self.card)
            self.conflicts = [each for each in meanwhile if each.field in merged.conflicts]
            raise ConflictError("This card changed while you were editing it.")
        return merged.changes

    @property
    def saved(self) -> str:
        """Return what to say once the edit is stored."""
        if self.opened is self.card:
            return "Saved."
        return "Saved, together with the changes that were made meanwhile."
