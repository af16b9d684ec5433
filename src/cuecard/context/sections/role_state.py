"""Where a role stands: its open plans and latest cards, and consolidation work for its agent."""

import hashlib
import heapq
from dataclasses import dataclass
from operator import attrgetter

from cuecard.cards.store import CardStore
from cuecard.context.blocks import Block, Gathering, Item
from cuecard.context.offers import Offers, choose
from cuecard.context.role_cues import served
from cuecard.context.role_text import line_form
from cuecard.context.sections.persona import lacks_persona
from cuecard.edge.markers import find_markers
from cuecard.roles.catalog import Catalog, Listing
from cuecard.roles.lifecycle import Lifecycle

_GROUPS = (("in_progress", "paused", "not_started"), ("recent", "consolidated"), ("active",))
_PER_GROUP = 3


@dataclass(frozen=True)
class RoleState:
    cards: CardStore
    catalog: Catalog
    lifecycle: Lifecycle
    offers: Offers

    def overview(self, gathering: Gathering) -> Block | None:
        """Titles only. A persona that comes in mid-session brings just the plans under way."""
        serving = served(gathering)
        if not serving or not lacks_persona(gathering):
            return None
        is_start = gathering.policy.briefs and not find_markers(gathering.cue.text)
        items, total = [], 0
        for states in _GROUPS if is_start else (("in_progress",),):
            group: list[Listing] = []
            for state in states:
                listings = self.catalog.listings(serving[0].id, state)
                total += len(listings)
                most = _PER_GROUP + len(gathering.chosen)
                group += heapq.nlargest(most, listings, key=attrgetter("last_used"))
            total -= sum(each.id in gathering.chosen for each in group)
            for each in [each for each in group if each.id not in gathering.chosen][:_PER_GROUP]:
                if (card := self.cards.get(each.id)) and self.offers.allows(card, gathering):
                    line = line_form(card, each.state.replace("_", " "), with_path=False)
                    choice = choose(card, "role", "is among the role's latest")
                    items.append(Item([line], choice=choice))
        left_out = "({count} more; the `role` tool lists them.)"
        return Block("The role's cards", items, total - len(items), left_out) if items else None

    def consolidation(self, gathering: Gathering) -> Block | None:
        if not (serving := served(gathering)):
            return None
        role, policy = serving
        if gathering.policy.maintains:
            self.lifecycle.advance(role.id, policy)
        # The text names no id, so that a preview can give it without opening the work.
        waiting = self.lifecycle.consolidator.waiting(role.id, policy)
        if not waiting:
            return None
        text = (
            f"Cuecard: consolidation is due for {len(waiting)} of this role's memories. Once the"
            " user's request is done, call the `consolidate` tool with no arguments to get them"
            f" (or else `cuecard memory consolidate --role {role.id}`)."
        )
        revision = hashlib.blake2b(" ".join(waiting).encode(), digest_size=8).hexdigest()
        items = gathering.unseen([Item([text], "role:consolidation", revision)])
        return Block("", items) if items else None
