"""What each kind of request gets, and what it changes. A policy is a row of data."""

from dataclasses import dataclass, replace
from typing import Literal

BRIEFING_BYTES = 6000
CUE_BYTES = 2000

SectionName = Literal[
    "guards",
    "stops",
    "persona",
    "rules",
    "matched_rules",
    "run",
    "required_reads",
    "fix",
    "commands",
    "cued",
    "reactions",
    "role_overview",
    "consolidation",
    "recall",
    "learnings",
    "auto_recall",
    "molecule",
    "commits",
    "github",
    "reminder",
]


@dataclass(frozen=True, slots=True)
class Policy:
    sections: tuple[SectionName, ...]
    """In the order in which they fill the budget."""
    budget: int
    cards: int = 3
    """How many cards the cue itself may call up."""
    learnings: int = 0
    """How many cards there may be in all, once the baseline has been added."""
    least_notes: int = 0
    """How many places the baseline keeps, however many rules there are."""
    rules: int = 100
    rule_bytes: int = 5200
    """The most that the rules for every task may take, in number and in size."""
    briefs: bool = False
    """Delivering it settles a briefing that the context is owed."""
    skips_seen: bool = True
    records: bool = True
    """Writes the ledger and the record of deliveries."""
    touches: bool = True
    """Sets `viewed_at` and `recalled_at`."""
    maintains: bool = False
    """Archives plans and opens consolidation work."""
    stops: bool = False
    """Its text is the reason for stopping a tool call. Without any, nothing is recorded."""


GUARD = Policy(("guards", "stops"), BRIEFING_BYTES, skips_seen=False, stops=True)
TOOL = Policy(("persona", "required_reads", "fix", "cued", "reactions", "role_overview"), CUE_BYTES)
PROMPT = Policy((*TOOL.sections, "consolidation"), CUE_BYTES, maintains=True)
MESSAGE = replace(PROMPT, skips_seen=False)
BRIEFING = Policy(
    (
        "persona",
        "rules",
        "run",
        "required_reads",
        "fix",
        "cued",
        "reactions",
        "role_overview",
        "consolidation",
        "matched_rules",
        "commands",
        "learnings",
        "molecule",
        "commits",
        "github",
        "reminder",
    ),
    BRIEFING_BYTES,
    learnings=10,
    least_notes=5,
    briefs=True,
    maintains=True,
)
SUBAGENT = Policy(
    ("persona", "rules", "required_reads", "fix", "cued", "matched_rules", "learnings"),
    CUE_BYTES,
    learnings=5,
    briefs=True,
)
SESSION_START = Policy(
    ("recall", "rules", "matched_rules", "commands", "learnings", "auto_recall"),
    4000,
    learnings=8,
    rules=12,
    rule_bytes=1700,
    skips_seen=False,
)
SESSION_START_VERBOSE = replace(
    SESSION_START, budget=24_000, learnings=25, rules=200, rule_bytes=20_000
)


def for_hook(owed: str, is_prompt: bool) -> Policy:
    """Return the policy for a hook event, given the briefing that its context is owed, if any."""
    if owed:
        return SUBAGENT if owed == "subagent" else BRIEFING
    return PROMPT if is_prompt else TOOL


def preview_of(policy: Policy) -> Policy:
    """Return the same policy without side effects."""
    return replace(policy, skips_seen=False, records=False, touches=False, maintains=False)
