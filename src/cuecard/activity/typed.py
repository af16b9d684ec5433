"""Settles which words of a prompt the user typed, once for each event."""

from dataclasses import replace

from cuecard.edge.envelopes import unwrapped
from cuecard.schema.events import Event


def with_typed(event: Event) -> Event:
    """Return the event with `typed` set, and its prompt free of what was put around it."""
    if event.moment != "prompt":
        return event
    message = unwrapped(event.prompt)
    from_user = event.from_user and not event.agent and bool(message)
    return replace(event, prompt=message, from_user=from_user, typed=message if from_user else "")
