"""A role's sections: its persona, required reads, an overview, and consolidation that is due."""

import hashlib
import heapq
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

from cuecard.cards.store import CardStore
from cuecard.context.cued import Cued
from cuecard.context.eligibility import Eligibility, choose
from cuecard.context.policies import BRIEFING_BYTES, CUE_BYTES
from cuecard.context.sections import Block, Item, SectionInput
from cuecard.edge.markers import find_markers
from cuecard.roles.bindings import Announcements, RequiredReads
from cuecard.roles.catalog import Catalog, Listing
from cuecard.roles.consolidation import Lifecycle
from cuecard.roles.cues import is_entry, role_and_policy
from cuecard.roles.directions import Directions, directions
from cuecard.roles.relevance import COMMON_KEYWORD, Relevance
from cuecard.roles.text import (
    PERSONA_KEY,
    drop_persona,
    line_form,
    persona_revision,
    persona_text,
    pointer_forms,
    whole_form,
)
from cuecard.schema.cards import Card
from cuecard.schema.roles import Role

UNREAD = "unread"
_HEADING = (
    "Required reads\nCuecard: read these cards before you reply or act, {how} If a read fails,"
    " say so."
)
_BYTES_PER_EXTRA_CARD = 500

_GROUPS = (("in_progress", "paused", "not_started"), ("recent", "consolidated"), ("active",))
_PER_GROUP = 3


@dataclass(frozen=True)
class Persona:
    """Gives the answer to a marker, and the persona if the context lacks its present version."""

    announcements: Announcements

    def __call__(self, inputs: SectionInput) -> Block | None:
        cue = inputs.cue
        is_main = cue.context is not None and not cue.context.agent
        waiting = self.announcements.waiting(cue.session) if is_main and cue.session else {}
        items = [
            Item([f"Cuecard: {text}"], on_delivered=partial(self.announcements.remove, number))
            for number, text in waiting.items()
        ]
        entry = inputs.seen.get(PERSONA_KEY)
        earlier = entry.revision.partition(":")[0] if entry else ""
        # No marker or command announces a role whose folder was taken away.
        if earlier and earlier != (cue.role and cue.role.id):
            items.append(Item([f"Cuecard: {drop_persona(earlier)}"], PERSONA_KEY))
        # A marker is served whatever the policy says.
        if not cue.role or not (waiting or role_and_policy(inputs)) or not lacks_persona(inputs):
            return Block("", items, kept=True) if items else None
        items.append(_persona(inputs, cue.role, is_update=earlier == cue.role.id))
        return Block(
            "", items, kept=True, budget=BRIEFING_BYTES, repeats_api_base=not _has_tools(inputs)
        )


def _has_tools(inputs: SectionInput) -> bool:
    return inputs.cue.event is None or inputs.cue.event.traits.has_our_tools


def _how(inputs: SectionInput, role: Role) -> Directions:
    return directions(role.id, has_tools=_has_tools(inputs))


def lacks_persona(inputs: SectionInput) -> bool:
    cue = inputs.cue
    # The preview of a tool call stands for a session that has had its persona.
    if cue.role is None or (cue.context is None and not is_entry(cue)):
        return False
    chars = inputs.settings.roles.of(cue.role.id).persona_chars
    return not inputs.has_seen(PERSONA_KEY, persona_revision(cue.role, chars))


def _persona(inputs: SectionInput, role: Role, *, is_update: bool) -> Item:
    chars = inputs.settings.roles.of(role.id).persona_chars
    text = persona_text(role, chars, _how(inputs, role), is_update=is_update)
    return Item([text], PERSONA_KEY, persona_revision(role, chars))


@dataclass(frozen=True)
class Required:
    """Gives the cards that a cue makes newly relevant, and one reminder of those left unread."""

    cards: CardStore
    catalog: Catalog
    relevance: Relevance
    reads: RequiredReads
    eligibility: Eligibility
    cued: Cued

    def __call__(self, inputs: SectionInput) -> Block | None:
        if not (serving := role_and_policy(inputs)):
            return None
        role, policy = serving
        limit = policy.required_reads
        relevant = self.relevance.find(inputs, role.id, policy)
        items = [self._new(inputs, item) for item in relevant.new]
        again = {card.id: (card, choice) for card, choice in relevant.again}
        unread = self._unread(inputs, role.id, {item.key for item in items})
        for card in unread[: limit - len(items)]:
            is_named = again.pop(card.id, None) is not None
            choice = choose(card, UNREAD, "was a required read, and has not been read")
            item = Item(
                [line_form(card, "still unread")], card.id, str(card.revision), card, choice
            )
            item.on_delivered = partial(self._reminded, inputs, card, is_named)
            items.append(item)
        for card, choice in list(again.values())[: limit - len(items)]:
            item = Item([line_form(card, "as given before")], card.id, str(card.revision), card)
            item.choice, item.on_delivered = choice, partial(self._touch, inputs, card, True)
            items.append(item)
        if not items:
            return None
        # A learning that matches this very call has no later chance, and a role's card has.
        matches = self.cued.count_new_matches(inputs) if len(items) > 1 else 0
        room = max(inputs.policy.cards - matches, 1) if matches else limit
        extra = max(limit - inputs.policy.cards, 0) * _BYTES_PER_EXTRA_CARD
        how = _how(inputs, role)
        return Block(
            _HEADING.format(how=how.required_reads) if relevant.new or unread else "",
            items[:room],
            relevant.omitted + len(relevant.new[room:]),
            f"({{count}} more left out; {how.search} finds them.)",
            budget=min(CUE_BYTES + extra, BRIEFING_BYTES),
            repeats_api_base=bool(relevant.new or unread),
        )

    def _new(self, inputs: SectionInput, item: Item) -> Item:
        if item.card and item.choice:
            card, outdated, now = item.card, item.choice.outdated, self.cards.clock()
            is_required = item.choice.reason != COMMON_KEYWORD
            whole = whole_form(card, now, outdated)
            pointers = pointer_forms(card, now, outdated, "to read" if is_required else "optional")
            item.forms = [whole, pointers[-1]] if whole else pointers
            item.waits = True
            item.on_delivered = partial(self._listed, inputs, item, bool(whole), is_required)
        return item

    def _unread(self, inputs: SectionInput, role: str, listed: set[str]) -> list[Card]:
        context = inputs.cue.context
        overdue = self.reads.overdue(context) if context else []
        found = self.cards.get_many(overdue) if overdue else {}
        return [
            card
            for card in filter(None, map(found.get, overdue))
            if card.role == role and card.status == "active" and card.id not in listed
            if self.eligibility.allows(card, inputs)
        ]

    def _listed(self, inputs: SectionInput, item: Item, is_short: bool, is_required: bool) -> None:
        if inputs.cue.context and is_required:
            whole = is_short and not item.shortened
            self.reads.note_listed(inputs.cue.context, item.key, whole=whole)
        if item.card:
            self._touch(inputs, item.card, is_required)

    def _reminded(self, inputs: SectionInput, card: Card, is_named: bool) -> None:
        if inputs.cue.context:
            self.reads.note_reminded(inputs.cue.context, card.id)
        if is_named:
            self._touch(inputs, card, True)

    def _touch(self, inputs: SectionInput, card: Card, recalled: bool) -> None:
        if inputs.policy.touches:
            self.catalog.touch(card, recalled=recalled)


@dataclass(frozen=True)
class RoleState:
    """Tells where a role stands: its open plans, latest cards and consolidation work."""

    cards: CardStore
    catalog: Catalog
    lifecycle: Lifecycle
    eligibility: Eligibility

    def overview(self, inputs: SectionInput) -> Block | None:
        """List the role's latest titles; in mid-session, only the plans under way."""
        serving = role_and_policy(inputs)
        if not serving or not lacks_persona(inputs):
            return None
        is_start = inputs.policy.briefs and not find_markers(inputs.cue.text)
        items, total = [], 0
        for states in _GROUPS if is_start else (("in_progress",),):
            group: list[Listing] = []
            for state in states:
                listings = self.catalog.listings(serving[0].id, state)
                total += len(listings)
                most = _PER_GROUP + len(inputs.chosen)
                group += heapq.nlargest(most, listings, key=attrgetter("last_used"))
            total -= sum(each.id in inputs.chosen for each in group)
            for each in [each for each in group if each.id not in inputs.chosen][:_PER_GROUP]:
                if (card := self.cards.get(each.id)) and self.eligibility.allows(card, inputs):
                    line = line_form(card, each.state.replace("_", " "), with_path=False)
                    choice = choose(card, "role", "is among the role's latest")
                    items.append(Item([line], choice=choice))
        left_out = f"({{count}} more; {_how(inputs, serving[0]).listing} lists them.)"
        return Block("The role's cards", items, total - len(items), left_out) if items else None

    def consolidation(self, inputs: SectionInput) -> Block | None:
        if not (serving := role_and_policy(inputs)):
            return None
        role, policy = serving
        if inputs.policy.maintains:
            self.lifecycle.advance(role.id, policy)
        # The text names no id, so that a preview can give it without opening the work.
        waiting = self.lifecycle.consolidator.waiting(role.id, policy)
        if not waiting:
            return None
        text = (
            f"Cuecard: consolidation is due for {len(waiting)} of this role's memories. Once the"
            f" user's request is done, {_how(inputs, role).consolidation}"
        )
        revision = hashlib.blake2b(" ".join(waiting).encode(), digest_size=8).hexdigest()
        items = inputs.unseen([Item([text], "role:consolidation", revision)])
        return Block("", items, repeats_api_base=not _has_tools(inputs)) if items else None
