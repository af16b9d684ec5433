"""Settles which words of a prompt the user typed, once for each event."""

import re
from dataclasses import replace

from cuecard.activity.pastes import without_pastes
from cuecard.edge.envelopes import unwrapped
from cuecard.schema.events import Event

# A host starts the work on a plan by sending it, in the agent's own words, as a prompt.
_PLAN = re.compile(
    r"(?:(?:Implement the following|PLEASE IMPLEMENT THIS) plan:"
    r"|A previous agent produced the plan below.*)\s*\n[#\s]*(?:Plan: *)?(.*)",
    re.I,
)
_PASTE_TAGS = re.compile(r"</?pasted_content\b[^<>]{0,200}>")


def with_typed(event: Event, *, follows_stop: bool = False) -> Event:
    """Return the event with `typed` set, and its prompt free of what was put around it."""
    if event.moment != "prompt":
        return event
    message = unwrapped(event.prompt)
    from_user = event.from_user and bool(message)
    is_unsure = event.is_template or (event.may_continue and follows_stop)
    is_typed = from_user and not (event.agent or is_unsure or _PLAN.match(message))
    typed = without_pastes(message) if is_typed else ""
    message = _PASTE_TAGS.sub("", message).strip()
    return replace(event, prompt=message, from_user=from_user, typed=typed)


def approved_plan(event: Event) -> str:
    """Return the title of the plan that this prompt sets the agent to work on, or ""."""
    found = _PLAN.match(event.prompt) if event.from_user and not event.is_template else None
    return found[1].strip() if found else ""
