"""Limits what an import may store, by who runs it and who could have written the file."""

from dataclasses import dataclass, field
from pathlib import Path

from cuecard.errors import RefusedError
from cuecard.projects.programs import output_of
from cuecard.schema.cards import Card, Origin
from cuecard.schema.projects import Workspace

_GIT_TIMEOUT_S = 20


def is_committed(path: Path, workspace: Workspace) -> bool:
    """Return True if git tracks the file or any file in the folder, or if git cannot be asked."""
    if not workspace.git_dir or not path.is_relative_to(workspace.root):
        return False
    command = ["git", "--literal-pathspecs", "ls-files", "--recurse-submodules", "--", str(path)]
    return output_of(command, workspace.root, _GIT_TIMEOUT_S) != ""


@dataclass(frozen=True, slots=True)
class Trust:
    by_agent: bool = False
    committed: bool = False
    """The source is in the project's repository, where anyone with a commit could write it."""
    unattended: bool = False
    """A followed file has changed. Nobody asked for the import, and an agent may be behind it."""
    roles: set[str] = field(default_factory=set)
    """The roles that this source itself defines."""

    @property
    def is_full(self) -> bool:
        return not (self.by_agent or self.committed)

    def require_user_for_roles(self) -> None:
        if self.by_agent:
            raise RefusedError("Only the user imports a role. Ask them to, in their own terminal.")

    def restrict(self, card: Card) -> Card:
        """Return the card as it may be stored.

        Without full trust, a guard or a card for more than this project becomes a draft.
        """
        if self.is_full:
            return card
        if card.scope == "role":
            self.require_user_for_roles()
        if card.proposal:
            raise RefusedError("It is a draft's change to another card. Make it with `edit`.")
        # A captured fix becomes active by itself, so a file must not be able to pose as one.
        changes: dict[str, object] = {"origin": "agent" if self.by_agent else "import", "fix": None}
        changes |= {"said": "", "accepted": False}
        if self.by_agent:
            changes["author"] = None
        replaces = self.by_agent and card.supersedes
        if card.status == "active" and (replaces or self._needs_review(card)):
            changes["status"] = "draft"
        return card.model_copy(update=changes)

    def editor_of(self, stored: Card, wanted: Card) -> Origin:
        """Return the origin in whose name a stored card is changed. Only "user" never waits."""
        if self.by_agent and not (self.unattended and stored.origin == "agent"):
            return "agent"
        if self.unattended:
            return "import" if stored.guard or stored.speaks_for_user else "user"
        rewords = (stored.summary, stored.detail) != (wanted.summary, wanted.detail)
        needs_review = self._needs_review(stored) or self._needs_review(wanted)
        waits = self.committed and (needs_review or (rewords and stored.is_rule))
        return "import" if waits else "user"

    def _needs_review(self, card: Card) -> bool:
        foreign_role = card.scope == "role" and card.role not in self.roles
        return card.guard or card.scope == "user" or foreign_role
