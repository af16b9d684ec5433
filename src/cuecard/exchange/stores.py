"""Everything that an import writes to and an export reads from."""

from dataclasses import dataclass

from cuecard.cards.store import CardStore
from cuecard.projects.identity import Projects
from cuecard.roles.consolidation_store import ConsolidationStore
from cuecard.roles.registry import Roles
from cuecard.runs.store import RunStore


@dataclass(frozen=True, slots=True)
class Stores:
    cards: CardStore
    runs: RunStore
    roles: Roles
    consolidations: ConsolidationStore
    projects: Projects
