"""Finds out what a Copilot CLI user typed to run a skill. Its hooks get the skill's whole text."""

import os
import re
from dataclasses import replace

from cuecard.hosts import logs
from cuecard.hosts.slash_commands import SKILLS
from cuecard.schema.events import Event

_SKILL_BYTES = 64 * 1024
_EXPANDED = re.compile(r'The user explicitly invoked the "(/[^"\n]{1,200})" skill\.')
_FOLDER = re.compile(r"^Base directory for this skill: (.+)$", re.M)


def with_author(event: Event) -> Event:
    """Return a prompt's event, marked as a template if it is a skill's text.

    Only in an unchanged skill of ours is it certain that the arguments are not part of the file.
    """
    invoked = _EXPANDED.match(event.prompt)
    if not invoked:
        return event
    folder = _FOLDER.search(event.prompt)
    skill = logs.head(os.path.join(folder[1].strip(), "SKILL.md"), _SKILL_BYTES) if folder else b""
    if skill.decode(errors="replace").replace("\r\n", "\n") not in SKILLS.all_files().values():
        return replace(event, is_template=True)
    arguments = event.prompt.rpartition("</skill-context>")[0].partition("\nARGUMENTS: ")[2]
    return replace(event, prompt=f"{invoked[1]} {arguments}".strip())
