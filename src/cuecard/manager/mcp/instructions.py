"""The server's instructions, which urge only the calls that would be of use to this client."""

from cuecard.context.text import RULES_IN_JSON

# Codex shows only the first 250 characters, so the first paragraph stands alone.
_OPENING = (
    "Cuecard is this project's memory. {start}Call recall before solving something that may be"
    " known, and learn when the user sets a rule or you find what a later session should know."
)
_START = "Unless a Cuecard hook has briefed you, call session_start first. "
_RUNS_AND_CARDS = (
    "Begin a long task with run_start and call checkpoint at each milestone, so that it survives"
    " compaction and can move to another agent. If a card is wrong or outdated, fix it with update,"
    f" or learn a new one that supersedes it. {RULES_IN_JSON}"
)
_ASK = (
    " Before you finish text that people will read (interface copy, docs, error messages, a pull"
    " request), call ask for a simulated audience's reaction, unless one has already arrived."
)


def instructions(*, hooks_brief: bool, has_reactions: bool) -> str:
    opening = _OPENING.format(start="" if hooks_brief else _START)
    return f"{opening}\n\n{_RUNS_AND_CARDS}{_ASK if has_reactions else ''}"
