"""The line that tells the user which cards a hook gave the model."""

from cuecard.context.fitting import Fitted
from cuecard.context.sections import SectionInput
from cuecard.context.text import one_line

_SUMMARY_BYTES = 120
"""For all the summaries together."""
_MOST_NAMED = 3


def receipt(inputs: SectionInput, fitted: Fitted) -> str:
    """Return the line, or "" for a briefing, and for a guard, whose reason the host shows."""
    policy, event = inputs.policy, inputs.cue.event
    if not event or policy.briefs or policy.stops or not inputs.settings.recall.receipts:
        return ""
    cards = [item.card for items in fitted.items.values() for item in items if item.card]
    if not cards:
        return ""
    named, rest = cards[:_MOST_NAMED], len(cards[_MOST_NAMED:])
    parts = [f"[{c.id}] {one_line(c.summary, _SUMMARY_BYTES // len(named))}" for c in named]
    more = f"; and {rest} more" if rest else ""
    return f"Cuecard gave the agent {'; '.join(parts)}{more}"
