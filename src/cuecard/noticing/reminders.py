"""Reminds the agent to save a rule, a few times at most."""

import os
import re
from difflib import get_close_matches
from pathlib import Path

from cuecard.cards.globs import Glob
from cuecard.context.additions import Additions
from cuecard.context.cues import Cue
from cuecard.context.ledger import Entry, Ledger
from cuecard.core import HookCall
from cuecard.noticing.signs import signs_in

_MATCHES = (
    "on_command or on_edit names the command or edit at which the rule would be broken or is due"
    " (with guard=true if that act must not run)"
)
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
_INSTRUCTION_FILES = (
    *("**/AGENTS.md", "**/AGENTS.override.md", "**/CLAUDE.md", "**/CLAUDE.local.md"),
    *("**/GEMINI.md", "**/.cursorrules", "**/.cursor/rules/**", "**/.claude/rules/**"),
    *("**/.github/copilot-instructions.md", "**/.github/instructions/**", "**/.*/**/memory/*.md"),
)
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


def added_rules(additions: Additions, hook: HookCall) -> dict[str, str]:
    """Return, by path, the lines like rules that a finished call has put in instruction files."""
    event, tool = hook.event, hook.event.tool
    if not tool or event.moment != "after_tool" or tool.outcome == "failed":
        return {}
    if ".md" not in tool.command and not any(_is_instruction_file(e.path) for e in tool.edits):
        return {}
    cue = Cue.of_event("file", event, hook.workspace, hook.context, hook.deadline)
    old = "\n".join(edit.old for edit in tool.edits)
    return {
        added.path: "\n".join(lines)
        for added in additions.of(cue, forgets=False)
        if _is_instruction_file(added.path) and (lines := _new_rules(old, added.text))
    }


def _is_instruction_file(path: str) -> bool:
    if os.path.splitext(path)[1] not in (".md", ".mdc", ""):
        return False
    posix = Path(path).as_posix().lstrip("/")
    return any(Glob(glob).matches(posix) for glob in _INSTRUCTION_FILES)


def _new_rules(old: str, added: str) -> list[str]:
    """Return the added lines that read like rules and are more than an old line touched up."""
    before = _prose(old)
    return [
        line
        for line in _prose(added)
        if any(sign.orders or sign.points > 1 for sign in signs_in(line))
        and not get_close_matches(line, before, 1, 0.9)
    ]


def _prose(text: str) -> list[str]:
    lines = text.splitlines()[-_MOST_LINES:]
    return [found[1] for line in lines if (found := _PROSE.match(line.strip()))]
