"""The role's cards that a cue makes newly relevant, and one reminder of those left unread."""

from dataclasses import dataclass
from functools import partial

from cuecard.cards.store import CardStore
from cuecard.context.blocks import Block, Gathering, Item
from cuecard.context.offers import Offers, choose
from cuecard.context.policies import BRIEFING_BYTES, CUE_BYTES
from cuecard.context.relevance import COMMON_KEYWORD, Relevance
from cuecard.context.role_cues import served
from cuecard.context.role_text import line_form, pointer_forms, whole_form
from cuecard.context.sections.cued import Cued
from cuecard.roles.catalog import Catalog
from cuecard.roles.reads import RequiredReads
from cuecard.schema.cards import Card

UNREAD = "unread"
_HEADING = (
    "Required reads\nCuecard: read these cards before you reply or act, with the `read` tool or"
    " else by GET under the API base. One marked whole counts as read. Change role knowledge only"
    " through the API (Cuecard's tools). If a read fails, say so."
)
_BYTES_PER_EXTRA_CARD = 500


@dataclass(frozen=True)
class Required:
    cards: CardStore
    catalog: Catalog
    relevance: Relevance
    reads: RequiredReads
    offers: Offers
    cued: Cued

    def __call__(self, gathering: Gathering) -> Block | None:
        if not (serving := served(gathering)):
            return None
        role, policy = serving
        limit = policy.required_reads
        relevant = self.relevance.find(gathering, role.id, policy)
        items = [self._new(gathering, item) for item in relevant.new]
        again = {card.id: (card, choice) for card, choice in relevant.again}
        unread = self._unread(gathering, role.id, {item.key for item in items})
        for card in unread[: limit - len(items)]:
            is_named = again.pop(card.id, None) is not None
            choice = choose(card, UNREAD, "was a required read, and has not been read")
            item = Item(
                [line_form(card, "still unread")], card.id, str(card.revision), card, choice
            )
            item.on_delivered = partial(self._reminded, gathering, card, is_named)
            items.append(item)
        for card, choice in list(again.values())[: limit - len(items)]:
            item = Item([line_form(card, "as given before")], card.id, str(card.revision), card)
            item.choice, item.on_delivered = choice, partial(self._touch, gathering, card, True)
            items.append(item)
        if not items:
            return None
        # A learning that matches this very call has no later chance, and a role's card has.
        matches = self.cued.count_new_matches(gathering) if len(items) > 1 else 0
        room = max(gathering.policy.cards - matches, 1) if matches else limit
        extra = max(limit - gathering.policy.cards, 0) * _BYTES_PER_EXTRA_CARD
        return Block(
            _HEADING if relevant.new or unread else "",
            items[:room],
            relevant.omitted + len(relevant.new[room:]),
            "({count} more left out; the `recall` tool finds them.)",
            budget=min(CUE_BYTES + extra, BRIEFING_BYTES),
            repeats_api_base=bool(relevant.new or unread),
        )

    def _new(self, gathering: Gathering, item: Item) -> Item:
        if item.card and item.choice:
            card, outdated, now = item.card, item.choice.outdated, self.cards.clock()
            is_required = item.choice.reason != COMMON_KEYWORD
            whole = whole_form(card, now, outdated)
            pointers = pointer_forms(card, now, outdated, "to read" if is_required else "optional")
            item.forms = [whole, pointers[-1]] if whole else pointers
            item.waits = True
            item.on_delivered = partial(self._listed, gathering, item, bool(whole), is_required)
        return item

    def _unread(self, gathering: Gathering, role: str, listed: set[str]) -> list[Card]:
        context = gathering.cue.context
        overdue = self.reads.overdue(context) if context else []
        found = self.cards.get_many(overdue) if overdue else {}
        return [
            card
            for card in filter(None, map(found.get, overdue))
            if card.role == role and card.status == "active" and card.id not in listed
            if self.offers.allows(card, gathering)
        ]

    def _listed(self, gathering: Gathering, item: Item, is_short: bool, is_required: bool) -> None:
        if gathering.cue.context and is_required:
            whole = is_short and not item.shortened
            self.reads.note_listed(gathering.cue.context, item.key, whole=whole)
        if item.card:
            self._touch(gathering, item.card, is_required)

    def _reminded(self, gathering: Gathering, card: Card, is_named: bool) -> None:
        if gathering.cue.context:
            self.reads.note_reminded(gathering.cue.context, card.id)
        if is_named:
            self._touch(gathering, card, True)

    def _touch(self, gathering: Gathering, card: Card, recalled: bool) -> None:
        if gathering.policy.touches:
            self.catalog.touch(card, recalled=recalled)
