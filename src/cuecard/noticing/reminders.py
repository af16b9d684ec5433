"""Reminds the agent to save a rule, a few times at most."""

import os
import re
from difflib import get_close_matches
from pathlib import Path

from cuecard.cards.globs import Glob
from cuecard.context.ledger import Entry, Ledger
from cuecard.core import HookCall
from cuecard.noticing.signs import signs_in
from cuecard.schema.events import Edit, Event

_MATCHES = "on_command, on_edit or on_file for the moment when it applies"
REMINDERS = {
    "rule": (
        "Cuecard: this prompt may hold a rule for later sessions too. If so, call the cuecard"
        " `learn` tool once: summary is the rule in a line that stands alone, said is the user's"
        f" whole sentence, word for word, and {_MATCHES}. If it concerns only this task, save"
        " nothing."
    ),
    "request": (
        "Cuecard: the user may want something remembered. Do what they ask, and also call the"
        " cuecard `learn` tool: summary is the lesson in a line that stands alone, said is the"
        f" user's whole sentence that states it, if there is one, and {_MATCHES}."
    ),
    "edit": (
        "Cuecard: that edit seems to add a rule to an instruction file. If the rule concerns a"
        " command or a kind of edit and you have not saved it yet, call the cuecard `learn` tool"
        f" with the rule's line as summary, word for word, and {_MATCHES}."
    ),
}

# Files that instruct some host, whichever one is editing them.
_INSTRUCTION_FILES = ("**/AGENTS.md", "**/CLAUDE.md", "**/GEMINI.md", "**/.*/**/memory/*.md")
_PROSE = re.compile(r"(?:[-*+]\s+|\d+[.)]\s+)?([^#|<`\s].{11,400})")
_MOST_LINES = 60


def reminder(ledger: Ledger, hook: HookCall, kind: str) -> str:
    """Return the reminder of this kind, or "" if the context has had its share."""
    key = f"cuecard:save-{kind}"
    given = ledger.seen(hook.context).get(key)
    count = int(given.revision) if given else 0
    if count >= hook.settings.capture.reminders or not hook.event.carries_context:
        return ""
    ledger.add(hook.context, [Entry(key, str(count + 1), "reminder")], briefed=False)
    return REMINDERS[kind]


def added_rules(event: Event) -> dict[str, str]:
    """Return, by path, the lines like rules that a finished edit has put in instruction files."""
    tool = event.tool
    if not tool or event.moment != "after_tool" or tool.outcome == "failed":
        return {}
    found: dict[str, str] = {}
    for edit in tool.edits:
        if _is_instruction_file(edit.path, event) and (lines := _new_rules(edit)):
            found[edit.path] = "\n".join([found.get(edit.path, ""), *lines])
    return found


def _is_instruction_file(path: str, event: Event) -> bool:
    if os.path.splitext(path)[1] not in (".md", ".mdc", ""):
        return False
    posix = Path(path).as_posix().lstrip("/")
    return any(Glob(glob).matches(posix) for glob in (*_INSTRUCTION_FILES, *event.traits.loads))


def _new_rules(edit: Edit) -> list[str]:
    """Return the added lines that read like rules and are more than an old line touched up."""
    old, new = (
        [found[1] for line in text.splitlines() if (found := _PROSE.match(line.strip()))]
        for text in (edit.old, edit.new)
    )
    added, removed = set(new) - set(old), list(set(old) - set(new))[:_MOST_LINES]
    return [
        line
        for line in [line for line in new if line in added][-_MOST_LINES:]
        if any(sign.orders or sign.points > 1 for sign in signs_in(line))
        and not get_close_matches(line, removed, 1, 0.9)
    ]
