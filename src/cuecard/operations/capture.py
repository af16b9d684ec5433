"""Capture's part in a hook: guards before a tool, fixes after it, and the user's own words."""

import time
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING

from cuecard.activity.deliveries import Deliveries
from cuecard.capture import notes
from cuecard.capture.counts import Counts
from cuecard.capture.guards import Guards
from cuecard.capture.prompts import corrections, remembered
from cuecard.cards.matches import Matcher
from cuecard.cards.store import CardStore
from cuecard.context.blocks import Block, Gathering, Section
from cuecard.context.ledger import Entry, Ledger
from cuecard.context.offers import CHECK_TIME_S, Offers, choose
from cuecard.context.text import PREAMBLE, card_forms, one_line, size, tokens
from cuecard.errors import CuecardError
from cuecard.masking import excerpt
from cuecard.operations.visits import Visit
from cuecard.schema.activity import Delivery
from cuecard.schema.cards import USER_SHELF, Card, project_shelf
from cuecard.schema.events import Reply, ToolCall

if TYPE_CHECKING:
    from cuecard.capture.watcher import Watcher

_MOST_GUARDS = 3
_STOPPED = (
    "Cuecard: the user's guard stopped this call before it ran. If the call is still right after"
    " you have read the reason, repeat it unchanged and it will go through."
)


@dataclass
class Capture:
    cards: CardStore
    matcher: Matcher
    offers: Offers
    ledger: Ledger
    deliveries: Deliveries
    counts: Counts
    _guards: Guards = field(init=False)

    def __post_init__(self) -> None:
        self._guards = Guards(self.matcher)

    @cached_property
    def _watcher(self) -> "Watcher":
        # Its many patterns take a while to compile, and the first briefing needs none of them.
        from cuecard.capture.watcher import Watcher

        return Watcher(self.cards, self.matcher, self.counts)

    def observe(self, visit: Visit) -> Reply | None:
        event, settings = visit.event, visit.settings.capture
        if not settings.enabled:
            return None
        if event.moment == "before_tool" and event.tool and event.can_deny:
            return self._guard(visit, event.tool)
        notice = ""
        if event.moment == "after_tool" and event.tool:
            changed = self._watcher.after_tool(event, event.tool, visit.workspace, settings)
            notice = _news(changed[-1]) if changed else ""
        elif event.moment == "prompt" and event.from_user and not event.agent:
            if (text := remembered(event.prompt)) is not None:
                return self._remember(visit, text)
            notice = self._correct(visit)
        elif event.moment == "session_start" and event.source == "startup":
            notice = self._waiting(visit)
        return Reply(notice=notice) if notice and settings.notices else None

    def counting(self, section: Section) -> Section:
        """`section`, with each fix that it delivers counted, or left out if capture is off."""

        def counted(gathering: Gathering) -> Block | None:
            if not (block := section(gathering)):
                return None
            for item in list(block.items):
                if not (item.card and item.card.fix):
                    continue
                if not (gathering.settings.capture.enabled or item.card.fix.accepted):
                    block.items.remove(item)
                elif item.on_delivered is None:
                    project = gathering.cue.workspace.project
                    item.on_delivered = partial(self._delivered, project, item.forms[0])
            return block if block.items else None

        return counted

    def _delivered(self, project: str, text: str) -> None:
        self.counts.add(project, "fixes_delivered")
        self.counts.add(project, "tokens", tokens(f"{PREAMBLE}\n{text}"))

    def _guard(self, visit: Visit, call: ToolCall) -> Reply | None:
        context, workspace = visit.context, visit.workspace
        turn = (context.session, context.agent, context.turn)
        guards = self._guards.stopping(call, workspace, turn)[:_MOST_GUARDS]
        if not guards:
            return None
        now, deadline = self.cards.clock(), time.monotonic() + CHECK_TIME_S
        reasons = [
            card_forms(card, now, self.offers.outdated(card, workspace.root, deadline))[0]
            for card in guards
        ]
        denial = "\n".join([_STOPPED, PREAMBLE, *reasons])
        keeps = visit.settings.activity.days > 0
        self._mark_seen(visit, guards, "guard")
        self.counts.add(workspace.project, "guards_fired")
        self.deliveries.record(
            Delivery(
                at=now,
                project=workspace.project,
                session=context.session,
                agent=context.agent,
                host=visit.event.host,
                cue="command" if call.kind == "shell" else "file",
                excerpt=excerpt(call.command or "\n".join(call.paths)) if keeps else "",
                text=denial if keeps else "",
                cards=[choose(card, "guard", "stopped the call") for card in guards],
                bytes=size(denial),
                tokens=tokens(denial),
            )
        )
        return Reply(denial=denial)

    def _remember(self, visit: Visit, text: str) -> Reply:
        try:
            card = notes.remember(self.cards, text, visit.workspace.project)
        except CuecardError as error:
            refusal = f"Cuecard: the note was not saved. {error}"
            return Reply(context=refusal, notice=refusal)
        # The model has just read it in the prompt.
        self._mark_seen(visit, [card], "remembered")
        notice = f"Cuecard saved [{card.id}]: {one_line(card.summary, 80)}"
        return Reply(
            context=f"Cuecard: the user's note is saved as [{card.id}]. Do not save it again.",
            notice=notice if visit.settings.capture.notices else "",
        )

    def _correct(self, visit: Visit) -> str:
        project, settings = visit.workspace.project, visit.settings.capture
        rules = corrections(visit.event.prompt)
        drafts = [
            card for rule in rules if (card := notes.draft(self.cards, rule, project, settings))
        ]
        if not drafts:
            return ""
        return (
            f"Cuecard drafted a rule from your prompt [{drafts[0].id}]; `cuecard review` keeps it."
        )

    def _waiting(self, visit: Visit) -> str:
        shelves = [project_shelf(visit.workspace.project), USER_SHELF]
        count = self.cards.count(shelves, status="draft")
        drafts = "1 draft is" if count == 1 else f"{count} drafts are"
        return f"Cuecard: {drafts} waiting; run `cuecard review`." if count else ""

    def _mark_seen(self, visit: Visit, cards: list[Card], reason: str) -> None:
        entries = [Entry(card.id, str(card.revision), reason) for card in cards]
        self.ledger.add(visit.context, entries, briefed=False)


def _news(card: Card) -> str:
    worked = one_line(card.fix.worked, 80) if card.fix else ""
    if card.status == "retired":
        return f"Cuecard retired the fix [{card.id}], which kept failing: {worked}"
    if card.status == "active":
        return f"Cuecard's fix [{card.id}] worked again: {worked}"
    if card.fix and card.fix.held_because:
        return f"Cuecard holds a fix [{card.id}] for `cuecard review`, as {card.fix.held_because}."
    return f"Cuecard learned a fix [{card.id}]: {worked}"
