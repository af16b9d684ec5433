"""The answer to a marker, and the persona whenever the context lacks its present version."""

from dataclasses import dataclass
from functools import partial

from cuecard.context.blocks import Block, Gathering, Item
from cuecard.context.policies import BRIEFING_BYTES
from cuecard.context.role_cues import is_entry, served
from cuecard.context.role_text import PERSONA_KEY, drop_persona, persona_revision, persona_text
from cuecard.roles.announcements import Announcements
from cuecard.schema.roles import Role


@dataclass(frozen=True)
class Persona:
    announcements: Announcements

    def __call__(self, gathering: Gathering) -> Block | None:
        cue = gathering.cue
        is_main = cue.context is not None and not cue.context.agent
        waiting = self.announcements.waiting(cue.session) if is_main and cue.session else {}
        items = [
            Item([f"Cuecard: {text}"], on_delivered=partial(self.announcements.remove, number))
            for number, text in waiting.items()
        ]
        entry = gathering.seen.get(PERSONA_KEY)
        earlier = entry.revision.partition(":")[0] if entry else ""
        # No marker or command announces a role whose folder was taken away.
        if earlier and earlier != (cue.role and cue.role.id):
            items.append(Item([f"Cuecard: {drop_persona(earlier)}"], PERSONA_KEY))
        # A marker is served whatever the policy says.
        if not cue.role or not (waiting or served(gathering)) or not lacks_persona(gathering):
            return Block("", items, kept=True) if items else None
        items.append(_persona(gathering, cue.role, is_update=earlier == cue.role.id))
        return Block("", items, kept=True, budget=BRIEFING_BYTES)


def lacks_persona(gathering: Gathering) -> bool:
    cue = gathering.cue
    # The preview of a tool call stands for a session that has had its persona.
    if cue.role is None or (cue.context is None and not is_entry(cue)):
        return False
    chars = gathering.settings.roles.of(cue.role.id).persona_chars
    return not gathering.has_seen(PERSONA_KEY, persona_revision(cue.role, chars))


def _persona(gathering: Gathering, role: Role, *, is_update: bool) -> Item:
    chars = gathering.settings.roles.of(role.id).persona_chars
    text = persona_text(role, chars, is_update=is_update)
    return Item([text], PERSONA_KEY, persona_revision(role, chars))
