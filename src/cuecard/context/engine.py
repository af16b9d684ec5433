"""One call from a cue to text: gather sections, fit the budget, and note what was delivered."""

import time
from dataclasses import dataclass
from functools import partial

from cuecard.activity.deliveries import Deliveries
from cuecard.cards.checks import Checker
from cuecard.cards.matches import Matcher
from cuecard.cards.store import CardStore
from cuecard.context.additions import Additions
from cuecard.context.cued import Cued
from cuecard.context.cues import Cue
from cuecard.context.derived import DerivedCards
from cuecard.context.eligibility import Eligibility
from cuecard.context.fitting import ApiLine, Fitted, fit
from cuecard.context.ledger import Entry, Ledger
from cuecard.context.policies import Policy, SectionName
from cuecard.context.receipts import receipt
from cuecard.context.sections import Block, Item, Section, SectionInput
from cuecard.context.similar import Similar
from cuecard.context.steps import Steps
from cuecard.context.text import size, tokens
from cuecard.masking import excerpt, mask_repeated
from cuecard.recall import Recall
from cuecard.schema.activity import Choice, Delivery
from cuecard.settings import SettingsFile
from cuecard.storage.database import Database

_API_BASE_KEY = "cuecard:api-base"
_TIME_TO_REPLY_S = 0.02
_NEAR_MISSES = 3


@dataclass(frozen=True, slots=True)
class Composed:
    text: str
    items: dict[str, list[Item]]
    """By section."""
    omitted: dict[str, int]
    near_misses: list[Choice]
    advisories: list[str]
    steps: Steps
    notice: str = ""
    """A line for the user."""

    @property
    def cards(self) -> list[Choice]:
        return [item.choice for items in self.items.values() for item in items if item.choice]


class Engine:
    """Turns cues into text. It has one section of its own, and capabilities add the others."""

    def __init__(
        self,
        cards: CardStore,
        recall: Recall,
        deliveries: Deliveries,
        activity: Database,
        settings: SettingsFile,
    ) -> None:
        self.ledger = Ledger(activity, cards.clock)
        self.matcher = Matcher(cards)
        self.checker = Checker()
        self.eligibility = Eligibility(self.checker, cards)
        self.similar = Similar(cards, recall, self.eligibility)
        self.additions = Additions()
        derived = DerivedCards(cards, self.additions, self.eligibility)
        self.cued = Cued(
            cards, self.matcher, self.additions, derived, self.similar, self.eligibility
        )
        self.sections: dict[SectionName, Section] = {"cued": self.cued}
        self._deliveries = deliveries
        self._activity = activity
        self._settings = settings
        self._clock = cards.clock

    def compose(self, cue: Cue, policy: Policy, limit: int | None = None) -> Composed:
        """Return the text and cards for a cue, and record their delivery.

        `limit` is the host's own, in bytes. The text is empty if it could not be delivered.
        """
        steps = Steps()
        context = cue.context if policy.skips_seen else None
        inputs = SectionInput(
            cue,
            policy,
            self._settings.get(cue.workspace.project),
            seen=self.ledger.seen(context) if context else {},
            waiting=self.ledger.waiting(context) if context else [],
        )
        blocks = self._gather(inputs, steps)
        budget = max([policy.budget, *(block.budget for block in blocks.values())])
        known = inputs.has_seen(_API_BASE_KEY, _port_of(cue.api_base))
        wanted = not known or any(block.repeats_api_base for block in blocks.values())
        api_line = f"API base: {cue.api_base}" if wanted and cue.api_base else ""
        # A required read that is already in the history would otherwise keep a dead address.
        has_moved = not known and _API_BASE_KEY in inputs.seen
        fitted = fit(blocks, cue.lead, ApiLine(api_line, has_moved), min(budget, limit or budget))
        notices = [
            blocks[name].notice.format(count=count)
            for name, count in fitted.omitted.items()
            if count and blocks[name].notice
        ]
        composed = Composed(
            fitted.text,
            fitted.items,
            fitted.omitted,
            inputs.near_misses[:_NEAR_MISSES],
            inputs.advisories + notices,
            steps,
            " ".join(filter(None, [receipt(inputs, fitted), *notices])),
        )
        if not policy.records or (policy.stops and not composed.text):
            return composed
        carries = cue.event is None or cue.event.carries_context
        is_in_time = time.monotonic() + _TIME_TO_REPLY_S < cue.deadline
        if policy.stops or (carries and is_in_time):
            steps.run("record", lambda: self._delivered(inputs, fitted, composed))
            return composed
        if cue.context:
            items = [item for block in fitted.items.values() for item in block if item.waits]
            self.ledger.set_waiting(cue.context, [item.choice for item in items if item.choice])
        return Composed("", {}, {}, [], [], steps)

    def _gather(self, inputs: SectionInput, steps: Steps) -> dict[str, Block]:
        blocks: dict[str, Block] = {}
        for name in inputs.policy.sections:
            if block := steps.run(name, partial(self.sections[name], inputs)):
                blocks[name] = block
                inputs.chosen |= {item.card.id for item in block.items if item.card}
        return blocks

    def _delivered(self, inputs: SectionInput, fitted: Fitted, composed: Composed) -> None:
        cue = inputs.cue
        items = [item for block in fitted.items.values() for item in block]
        entries = [
            Entry(item.key, item.revision, item.choice.reason if item.choice else "")
            for item in items
            if item.key
        ]
        if fitted.has_api_base:
            entries.append(Entry(_API_BASE_KEY, _port_of(cue.api_base), ""))
        with self._activity.write():
            if cue.context and (entries or inputs.policy.briefs):
                self.ledger.add(cue.context, entries, briefed=inputs.policy.briefs)
            if cue.context and inputs.waiting:
                self.ledger.set_waiting(cue.context, [])
            self._deliveries.record(self._delivery(inputs, composed))
        for item in items:
            if item.on_delivered:
                item.on_delivered()

    def _delivery(self, inputs: SectionInput, composed: Composed) -> Delivery:
        cue = inputs.cue
        keeps = inputs.settings.activity.days > 0 and bool(composed.text or composed.near_misses)
        said = cue.text or "\n".join(filter(None, [cue.command, *cue.paths, cue.output[:2000]]))
        return Delivery(
            at=self._clock(),
            project=cue.workspace.project,
            session=cue.context.session if cue.context else None,
            agent=cue.context.agent if cue.context else "",
            host=cue.event.host if cue.event else "",
            cue=cue.kind,
            excerpt=excerpt(said) if keeps else "",
            text=mask_repeated(composed.text) if keeps else "",
            cards=composed.cards,
            near_misses=composed.near_misses if keeps else [],
            omitted=sum(composed.omitted.values()),
            bytes=size(composed.text),
            tokens=tokens(composed.text),
            took_ms=composed.steps.total_ms,
        )


def _port_of(api_base: str) -> str:
    """Return the part of an API base that can change. The ledger need not hold the token."""
    return api_base.partition("/t/")[0]
