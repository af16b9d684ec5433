"""Tells a second arrival of one event from a new event."""

import hashlib
from dataclasses import replace

from cuecard.schema.events import Event


def keyed(event: Event, stamp: str = "") -> Event:
    """`stamp` is the host's time of the event, for hosts that give turns and calls no id.

    The names of events and tools are left out, because they differ between a host's two shapes.
    """
    parts = [event.host, event.session, event.agent, event.moment, event.source, event.turn]
    parts += [stamp, event.prompt, event.answer]
    if call := event.tool:
        parts += [call.kind, call.id, call.command, *call.paths, call.output]
        if call.kind == "cuecard":
            parts += [call.name, *(v for v in call.arguments.values() if isinstance(v, str))]
    digest = hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=16)
    is_unique = event.key_is_unique or bool(call and call.id)
    return replace(event, key=digest.hexdigest(), key_is_unique=is_unique)
