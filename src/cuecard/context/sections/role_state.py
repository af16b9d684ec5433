"""Where a role stands: its open plans and latest cards, and consolidation work for its agent."""

import hashlib
import heapq
from dataclasses import dataclass

from cuecard.cards.store import CardStore
from cuecard.context.blocks import Block, Gathering, Item
from cuecard.context.offers import Offers, choose
from cuecard.context.role_cues import served
from cuecard.context.role_text import line_form
from cuecard.context.sections.persona import lacks_persona
from cuecard.edge.markers import find_markers
from cuecard.roles.catalog import Catalog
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
        listings = [e for e in self.catalog.listings(serving[0].id) if e.id not in gathering.chosen]
        items, total = [], 0
        for states in _GROUPS if is_start else (("in_progress",),):
            group = [each for each in listings if each.state in states]
            total += len(group)
            ranks = {state: -place for place, state in enumerate(states)}
            ranked = [(ranks[each.state], each.last_used, each.id, each.state) for each in group]
            for *_, card_id, state in heapq.nlargest(_PER_GROUP, ranked):
                if (card := self.cards.get(card_id)) and self.offers.allows(card, gathering):
                    line = line_form(card, state.replace("_", " "), with_path=False)
                    items.append(
                        Item([line], choice=choose(card, "role", "is among the role's latest"))
                    )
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
